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
	spec *ir.Spec
	// reached and declined are by command. The latter holds the outcomes that
	// the model expected where the target declined.
	reached, declined []interp.Outcomes
	answered          map[string]bool
	refusals          map[[2]string]*Refusal
	unarrangeable     map[string]string
}

func newCoverage(s *ir.Spec) *coverage {
	n := len(s.Commands)
	return &coverage{s, make([]interp.Outcomes, n), make([]interp.Outcomes, n), map[string]bool{}, map[[2]string]*Refusal{}, map[string]string{}}
}

func (c *coverage) add(st *gen.Step, r *result, before interp.State) {
	if st.Restart {
		return
	}
	name, cmd := st.Command+st.View+st.Establish, r.call.Command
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
	for _, key := range slices.SortedFunc(maps.Keys(c.refusals), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		if r := c.refusals[key]; c.answered[r.Command] {
			result.Refused = append(result.Refused, *r)
		} else {
			excluded[r.Command] = r.Reason
		}
	}
	for _, cmd := range c.spec.Commands {
		for _, o := range cmd.Outcomes {
			list, reach := &result.Unreached, "unreached"
			if c.reached[cmd.Index].Has(o) {
				list, reach = &result.Reached, "reached"
			} else if reason := gen.Excluded(o); reason != "" || c.declined[cmd.Index].Has(o) || excluded[cmd.Name] != "" {
				list, reach = &result.ExcludedOutcomes, "excluded"
				if reason != "" && !c.answered[cmd.Name] && excluded[cmd.Name] == "" {
					excluded[cmd.Name] = reason
				}
			}
			*list = append(*list, o.String())
			if reason := c.unarrangeable[o.String()]; reason != "" && reach != "reached" {
				result.External = append(result.External, ExternalReach{o.String(), o.External, "unarrangeable", reason})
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
}
