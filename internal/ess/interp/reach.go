package interp

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// Reachable returns, by command, the outcomes that may ever answer. One that is
// left out is proven not to: earlier guards take all that it would, or a type, an
// invariant or the lifecycle rules its guard out. Where the proof cannot tell, the
// outcome stays in. Established says of which entities a test may store any row.
func Reachable(s *ir.Spec, established func(*ir.Entity) bool) []Outcomes {
	states := make([][]string, len(s.Entities))
	for _, e := range s.Entities {
		if established(e) {
			states[e.Index] = e.States
		}
	}
	grown := true
	enter := func(e *ir.Entity, state string) {
		if !slices.Contains(states[e.Index], state) {
			states[e.Index], grown = append(states[e.Index], state), true
		}
	}
	reached := make([]Outcomes, len(s.Commands))
	proofs := make([]*proof, len(s.Commands))
	for _, cmd := range s.Commands {
		proofs[cmd.Index] = newProof(s, cmd, established)
		reached[cmd.Index] = proofs[cmd.Index].outcomesIn("") | Only(cmd.InputAbsent)
	}
	for grown {
		grown = false
		for _, cmd := range s.Commands {
			if cmd.Subject != nil {
				for _, state := range states[cmd.Subject.Entity.Index] {
					reached[cmd.Index] |= proofs[cmd.Index].outcomesIn(state)
				}
			}
			for _, o := range reached[cmd.Index].Of(cmd) {
				for _, ch := range o.Changes() {
					switch {
					case ch.Effect == ir.Creates:
						enter(ch.Entity, o.Into)
					case ch.Each != nil:
						enter(ch.Entity, ch.Entity.Initial)
					case ch.Move != nil && slices.ContainsFunc(states[ch.Entity.Index], ch.Move.StartsIn):
						enter(ch.Entity, ch.Move.To)
					}
				}
			}
		}
	}
	return reached
}

// assumptions give the results of some tests, in place of the values that they read.
type assumptions struct {
	tests   map[*ir.Predicate]ir.Truth
	related map[*ir.Related]ir.Truth
}

// A proof asks the interpreter itself which outcomes one command allows, while
// every value is unknown but for assumptions. It tries each case of each variable.
type proof struct {
	spec      *ir.Spec
	cmd       *ir.Command
	variables []*variable
	guards    assumptions
	// invariants rule some cases out.
	invariants []*invariant

	known map[string]Outcomes // by state
	// These are of the search in one state.
	world *World
	call  *Call
	found Outcomes
	tried int
}

// maxCases bounds the search in one state. Past it, the rest count as reachable.
const maxCases = 20_000

// outcomesIn returns what may answer for a row in this state, or with "" for no row.
func (p *proof) outcomesIn(state string) Outcomes {
	if found, ok := p.known[state]; ok {
		return found
	}
	unknown := value.OfUnknown()
	p.world, p.found, p.tried = openWorld(p.spec), 0, 0
	p.call = &Call{Command: p.cmd, Input: Unknowns(len(p.cmd.Input)), Caller: unknown, Now: unknown, Until: unknown,
		assumed: &p.guards}
	if s := p.cmd.Subject; s != nil && s.Key.Root == ir.Input && s.Key.Whole() {
		identity, subject := value.OfRef(1), &row{}
		if state != "" {
			subject.facts = Unknowns(len(s.Entity.Facts))
			subject.facts[0], subject.facts[s.Entity.State().Index] = identity, value.OfText(state)
		}
		p.call.Input[s.Key.Index] = identity
		p.world.write(s.Entity, identity, subject)
	}
	p.search(p.variables)
	p.known[state] = p.found
	return p.found
}

func (p *proof) search(free []*variable) {
	p.tried++
	if slices.ContainsFunc(p.invariants, (*invariant).broken) {
		return
	}
	allowed := p.world.Allowed(p.call) &^ Undeclared
	if allowed&^p.found == 0 || len(free) == 0 || p.tried > maxCases {
		p.found |= allowed
		return
	}
	for _, results := range free[0].cases {
		free[0].assume(results)
		p.search(free[1:])
	}
	free[0].assume(make([]ir.Truth, len(free[0].tests)))
}

// An invariant is one of an entity or a type, at one place in the input or the row.
type invariant struct {
	predicate *ir.Predicate
	env       ir.Env
}

func (i *invariant) broken() bool { return i.predicate.Eval(&i.env) == ir.False }
