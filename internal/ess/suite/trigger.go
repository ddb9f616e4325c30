package suite

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A trigger is a move that publishes or delivers the event of a binding, once.
type trigger struct {
	binding *ir.Binding
	path    []gen.Move
	payload value.Value
	// holds is the result of the binding's condition, call what it then invokes,
	// and allowed what that may answer in world.
	holds   ir.Truth
	call    interp.Call
	allowed interp.Outcomes
	world   *interp.World
}

// triggerOf returns nil unless m is a trigger of b.
func triggerOf(b *ir.Binding, m *gen.Move) *trigger {
	t := &trigger{binding: b, payload: m.Input, world: m.Before}
	if m.Outcome != nil {
		var answer *interp.Answer
		t.world, answer, _ = m.Before.Predict(m.Call, m.Outcome, value.OfRef(m.Label))
		events := slices.DeleteFunc(answer.Events, func(e interp.Event) bool { return e.Name != b.Event.Name })
		if len(events) == 0 || len(events) > 1 && m.Outcome.EmitsEach() || answer.Uncertain {
			return nil
		}
		t.payload = events[0].Payload
	}
	t.call, t.holds = interp.Invocation(b, t.payload, m.Context)
	t.allowed = t.world.Allowed(&t.call)
	return t
}

// outcome returns that of the invoked command, if it is certain.
func (t *trigger) outcome() *ir.Outcome {
	unforced := t.allowed.Unforced(t.call.Command)
	if outcomes := unforced.Of(t.call.Command); t.holds == ir.True && len(outcomes) == 1 && !unforced.Has(nil) {
		return outcomes[0]
	}
	return nil
}

func (t *trigger) succeeds() bool { return t.outcome() != nil && !t.outcome().Refuses() }

// selects reports whether a target that picks nothing, or always the first element,
// would differ.
func (t *trigger) selects() bool {
	b, env := t.binding, &ir.Env{Input: t.binding.Event.Fields.Record(t.payload)}
	var lists []value.Value
	for _, list := range b.Lists {
		lists = append(lists, list.Operand.Eval(env))
	}
	for i, picked := range b.Select(lists) {
		if items := lists[b.Selections[i].List].Items(); !picked.IsAbsent() && len(items) > 0 &&
			!value.Same(picked, items[0]) {
			return true
		}
	}
	return false
}

// trigger finds calls that end in a trigger of b that is as wanted, or returns nil.
func (s *synthesis) trigger(b *ir.Binding, wanted func(*trigger) bool) *trigger {
	var goals []gen.Goal
	if b.Authority != "" {
		goals = append(goals, gen.Goal{Deliver: b})
	}
	for _, cmd := range s.Spec.Commands {
		for _, o := range cmd.Outcomes {
			if o.Emitted(b.Event) >= 0 && s.witness(o) != nil {
				goals = append(goals, gen.Goal{Outcome: o})
			}
		}
	}
	for _, goal := range goals {
		goal.Also, goal.Met = b.Command, func(m *gen.Move) bool {
			t := triggerOf(b, m)
			return t != nil && wanted(t)
		}
		// An earlier step must not have set the binding off already.
		path := s.Find(goal)
		if path != nil && !slices.ContainsFunc(path[:len(path)-1], func(m gen.Move) bool { return m.SetsOff(b) }) {
			t := triggerOf(b, &path[len(path)-1])
			t.path = path
			return t
		}
	}
	return nil
}
