package gen

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// pump reaches a threshold that takes many different rows, such as ten loans to
// one member, which no random walk would. After a witness it repeats the last
// step over and over, each time on new rows from some of the steps before it.
func (g *Generator) pump(goal Goal, witnesses [][]Move) []Move {
	const maxWitness = 6
	if len(g.hints.bursts) == 0 {
		return nil
	}
	rounds, commands := slices.Max(g.hints.bursts)+1, g.bearingOn(goal)
	for _, witness := range witnesses {
		last := len(witness) - 1
		if o := witness[last].Outcome; last >= maxWitness || o.Effect == ir.NoEffect ||
			!slices.Contains(commands, o.Command) {
			continue
		}
		for subset := range 1 << last {
			var cycle []Move
			for i, m := range witness {
				if i == last || subset>>i&1 == 1 {
					cycle = append(cycle, m)
				}
			}
			if path := g.loop(goal, witness, cycle, rounds); path != nil {
				return path
			}
		}
	}
	return nil
}

// loop takes the steps of start, and then those of cycle again and again until
// the goal is met or one of them has another outcome.
func (g *Generator) loop(goal Goal, start, cycle []Move, rounds int) []Move {
	w := g.Walk(Seeded(0))
	var path []Step
	for _, m := range start {
		w.Take(m.Step)
		path = append(path, m.Step)
	}
	for round := range rounds {
		var renewals []renewal
		for _, old := range cycle {
			var st Step
			st, renewals = w.renew(&old, renewals)
			m, ok := w.Take(st)
			path = append(path, st)
			if ok && m.Certain && goal.Outcome != nil && m.Outcome == goal.Outcome && goal.Met(&m) {
				return g.shorten(path, goal)
			} else if !ok || !m.certain() || m.Outcome != old.Outcome {
				return nil
			}
		}
		// With start, the cycle has been taken round+2 times.
		if len(path) > longPath && !slices.ContainsFunc(g.hints.bursts, func(n int) bool {
			return n-3 <= round && round < n
		}) {
			continue
		}
		if found := w.finish(path, goal); found != nil {
			return found
		}
	}
	return nil
}

// A renewal says that a new row stands for an old one.
type renewal struct {
	entity   *ir.Entity
	old, new value.Value
}

// renew returns the step of m again, with the renewals made. If the step creates
// a row, that is one more.
func (w *Walk) renew(m *Move, renewals []renewal) (Step, []renewal) {
	st := w.again(m.Step)
	if m.Outcome == nil {
		return st, renewals
	}
	if e, old := m.Subject(); m.Outcome.Effect == ir.Creates {
		identity := value.OfRef(st.Label)
		if old.Kind() != value.Ref {
			identity, _ = w.fresh(e.Identity().Type, st.Label+3)
		}
		renewals = append(renewals, renewal{e, old, identity})
	}
	for _, f := range m.Call.Command.Input {
		for _, r := range renewals {
			if w.Identified(f) == r.entity && value.Same(st.Input.Get(f.Name), r.old) {
				st.Input = with(st.Input, f.Name, r.new)
			}
		}
	}
	return st, renewals
}
