package ess

import (
	"cmp"
	"maps"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
)

// coverage counts what the steps of a run came to.
type coverage struct {
	gen *gen.Generator
	// holdsNow says that the target has let the test choose the time.
	holdsNow bool
	// reached and declined are by command. The latter holds the outcomes that
	// the model expected where the target declined.
	reached, declined []interp.Outcomes
	answered          map[string]bool
	refusals          map[[2]string]*Refusal
	unarrangeable     map[string]string
}

func newCoverage(g *gen.Generator) *coverage {
	n := len(g.Spec.Commands)
	return &coverage{
		gen: g, reached: make([]interp.Outcomes, n), declined: make([]interp.Outcomes, n),
		answered: map[string]bool{}, refusals: map[[2]string]*Refusal{}, unarrangeable: map[string]string{},
	}
}

func (c *coverage) add(st *gen.Step, r *result, before interp.State) {
	if st.Restart {
		return
	}
	name, cmd := st.Name(), r.call.Command
	switch {
	case r.status == answered:
		if !c.answered[name] {
			c.answered[name] = true
		}
		if cmd != nil {
			c.reached[cmd.Index] |= interp.Only(cmd.Outcome(r.answer.Outcome))
		}
	case r.status == declined && r.unforced:
		c.unarrangeable[name+"/"+st.Force] = r.gap
		c.declined[cmd.Index] |= interp.Only(cmd.Outcome(st.Force))
	case r.status == declined || r.status == indeterminate:
		state := "(no row)"
		if cmd != nil {
			c.declined[cmd.Index] |= before.Allowed(r.call)
			state = cmp.Or(before[0].StateOf(r.call), state)
		}
		key := [2]string{name, state}
		if c.refusals[key] == nil {
			c.refusals[key] = &Refusal{Command: name, State: state, Reason: r.gap}
		}
		c.refusals[key].Count++
	}
}

func (c *coverage) fill(result *ExploreResult) {
	excluded := map[string]string{}
	for _, key := range slices.SortedFunc(maps.Keys(c.refusals), func(a, b [2]string) int {
		return slices.Compare(a[:], b[:])
	}) {
		if r := c.refusals[key]; c.answered[r.Command] {
			result.Refused = append(result.Refused, *r)
		} else {
			excluded[r.Command] = r.Reason
		}
	}
	for _, cmd := range c.gen.Spec.Commands {
		for _, o := range cmd.Outcomes {
			list, reach := &result.Unreached, "unreached"
			if c.reached[cmd.Index].Has(o) {
				list, reach = &result.Reached, "reached"
			} else if c.gen.Unreachable(o) {
				list, reach = &result.Unreachable, "unreachable"
			} else if !c.holdsNow && readsCalendar(cmd) {
				list, reach = &result.ExcludedOutcomes, "excluded"
				excluded[o.String()] = "it depends on the day and the hour, which only a NowHolder lets a test choose"
			} else if reason := gen.Excluded(o); reason != "" || c.declined[cmd.Index].Has(o) ||
				excluded[cmd.Name] != "" {
				list, reach = &result.ExcludedOutcomes, "excluded"
				if reason != "" && !c.answered[cmd.Name] && excluded[cmd.Name] == "" {
					excluded[cmd.Name] = reason
				}
			}
			*list = append(*list, o.String())
			if reason := c.unarrangeable[o.String()]; reason != "" && reach != "reached" && reach != "unreachable" {
				result.External = append(result.External,
					ExternalReach{o.String(), o.External, "unarrangeable", reason})
			} else if o.External != "" {
				result.External = append(result.External, ExternalReach{o.String(), o.External, reach, ""})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(excluded)) {
		result.Excluded = append(result.Excluded, Exclusion{name, excluded[name]})
	}
	slices.Sort(result.Reached)
	slices.Sort(result.Unreached)
	slices.Sort(result.ExcludedOutcomes)
	slices.Sort(result.Unreachable)
}

// readsCalendar reports whether a guard of cmd holds the present instant to a window.
func readsCalendar(cmd *ir.Command) (reads bool) {
	visit := func(p *ir.Predicate) { reads = reads || p.Op == ir.InWindow && p.Left.Root == ir.Now }
	for _, o := range cmd.Outcomes {
		o.When.Walk(visit)
		o.WhenSubject.Walk(visit)
		for r := o.Related; r != nil; r = r.And {
			r.Holds.Walk(visit)
		}
	}
	return reads
}
