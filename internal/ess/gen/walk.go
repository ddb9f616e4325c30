package gen

import (
	"maps"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Move is a step with what the model expects of it.
type Move struct {
	Step
	Call          *interp.Call
	Before, After *interp.World
	// Outcome is nil unless the step is a command. Certain says that no other
	// outcome may answer unforced.
	Outcome *ir.Outcome
	Certain bool
}

// A Walk draws steps one after another.
type Walk struct {
	*Generator
	src   Source
	world *interp.World
	label int
	// hot is, by entity, the identity last used. Most steps use it again.
	hot []value.Value
	// created holds the labels of the steps that created a row, and retained
	// the steps whose result a retry gets.
	created  map[int]bool
	retained []Step
	// wide is nil while values are to be plain.
	wide *palette
	// calendar is the instant at which the steps will run, or absent if that is not known.
	calendar value.Value

	last    Step
	repeats int
}

// Walk starts from a new system, and draws plain values.
func (g *Generator) Walk(src Source) *Walk {
	return &Walk{Generator: g, src: src, world: g.start, created: map[int]bool{},
		hot: make([]value.Value, len(g.Spec.Entities))}
}

// fork returns a walk that goes on from here without changing w.
func (w *Walk) fork() *Walk {
	f := *w
	f.hot, f.created, f.retained = slices.Clone(w.hot), maps.Clone(w.created), slices.Clip(w.retained)
	return &f
}

// anyRow returns the facts of a row of e, which must have one.
func (w *Walk) anyRow(e *ir.Entity) []value.Value {
	return w.world.Nth(e, w.src.IntN(w.world.Count(e)))
}

// predict returns what the model expects of a step. It reports false if the
// step refers to a row that no earlier step created, or has no declared answer.
func (w *Walk) predict(st Step) (Move, bool) {
	call, err := st.Call(w.Spec)
	if err != nil || st.Input.Contains(w.unbound) || st.Caller.Contains(w.unbound) || st.Context.Contains(w.unbound) {
		return Move{}, false
	}
	m := Move{Step: st, Call: call, Before: w.world, After: w.world}
	cmd := call.Command
	if cmd == nil {
		return m, call.Establish == nil || w.world.Facts(call.Establish, call.Input[0]) == nil
	}
	call.Now, call.Until = value.OfFromNow(-clockMargin/2), value.OfFromNow(clockMargin/2)
	call.Calendar = w.calendar
	allowed := w.world.Allowed(call)
	expected := allowed.Unforced(cmd)
	if st.Force != "" {
		expected = interp.Only(cmd.Outcome(st.Force))
		if allowed&expected == 0 {
			return m, false
		}
	}
	// A target may take the same input for the same request.
	m.RetryOf = 0
	if i := slices.IndexFunc(w.retained, func(other Step) bool {
		return other.Command == st.Command && value.Same(other.Input, st.Input)
	}); i >= 0 {
		first := w.retained[i]
		m.RetryOf, m.Actor, m.Caller, m.Force = first.Label, first.Actor, first.Caller, ""
		expected = interp.Only(cmd.Outcomes[slices.IndexFunc(cmd.Outcomes, func(o *ir.Outcome) bool {
			return o.Replays != nil
		})])
	}
	if expected == 0 || expected.Has(nil) {
		return m, false
	}
	m.Outcome = cmd.Outcomes[slices.IndexFunc(cmd.Outcomes, expected.Has)]
	m.Certain = expected == interp.Only(m.Outcome)
	return m, Excluded(m.Outcome) == ""
}

func (w *Walk) unbound(v value.Value) bool { return v.Kind() == value.Ref && !w.created[v.Label()] }

// commit goes on from a predicted move, unless it would break an invariant.
func (w *Walk) commit(m *Move) bool {
	if e := m.Call.Establish; e != nil {
		m.After, w.hot[e.Index] = w.world.Establish(m.Call), m.Call.Input[0]
	} else if m.Call.Deliver != nil {
		m.After = w.world.Deliver(m.Call).Settle()
	} else if o := m.Outcome; o != nil {
		var broken *interp.Fault
		if o.SetsOffWrites() {
			m.After, _, broken = w.world.Predict(m.Call, o, value.OfRef(m.Label))
			m.After = m.After.Settle()
		} else {
			m.After, broken = w.world.Advance(m.Call, o, value.OfRef(m.Label))
		}
		if broken != nil {
			return false
		}
		if e, identity := m.Subject(); e != nil && (o.Effect == ir.Creates || m.Before.Facts(e, identity) != nil) {
			w.hot[e.Index] = identity
		}
		if o.Effect == ir.Creates {
			w.created[m.Label] = true
		}
		if o.Retained {
			w.retained = append(w.retained, m.Step)
		}
	}
	w.world, w.label, w.last = m.After, max(w.label, m.Label), m.Step
	return true
}

// Subject returns the row that a command creates or addresses, or nil.
func (m *Move) Subject() (*ir.Entity, value.Value) {
	o, env := m.Outcome, &ir.Env{Input: m.Call.Input, Caller: m.Call.Caller}
	switch {
	case o == nil || m.NoInput:
	case o.Effect == ir.Creates:
		if key := o.SuppliedIdentity(); key != nil && !key.Eval(env).IsAbsent() {
			return o.Entity, key.Eval(env)
		}
		return o.Entity, value.OfRef(m.Label)
	case o.Subject != nil:
		return o.Subject.Entity, o.Subject.Key.Eval(env)
	}
	return nil, value.Value{}
}

// Row returns the facts of the row that a command addresses, or nil.
func (m *Move) Row() []value.Value {
	if e, identity := m.Subject(); e != nil {
		return m.Before.Facts(e, identity)
	}
	return nil
}

// State returns the state in which a command finds its row, or "".
func (m *Move) State() string {
	if facts := m.Row(); facts != nil {
		return facts[len(facts)-1].Text()
	}
	return ""
}

// Take goes on with a step that was drawn elsewhere, if it fits here.
func (w *Walk) Take(st Step) (Move, bool) {
	m, ok := w.predict(st)
	return m, ok && w.commit(&m)
}

// again returns st as a new step.
func (w *Walk) again(st Step) Step {
	st.Label, st.Lose, st.Redeliver = w.label+1, false, false
	return st
}
