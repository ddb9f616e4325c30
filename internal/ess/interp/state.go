package interp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/model"
)

// A State is the worlds that the system may be in. There is more than one only
// after a lost answer or while a binding owes a command. It never changes.
type State []*World

// maxWorlds bounds what one step may cost.
const maxWorlds = 2000

// ErrUndetermined is the result of a step that has too many possibilities to
// judge. It says nothing about the target.
var ErrUndetermined = fmt.Errorf("%w: too many commands are outstanding to follow every order that they may take",
	model.ErrCannotJudge)

// Verdict turns the result of a step into what a [model.Model] returns. For
// ErrUndetermined it panics, which ends a check without a verdict.
func Verdict(next State, err error) (State, bool) {
	if errors.Is(err, ErrUndetermined) {
		panic(err)
	}
	return next, err == nil
}

// Init returns the state after the specification's preconditions.
func Init(s *ir.Spec) State {
	w := NewWorld(s)
	for i := range s.Preconditions {
		call := Precondition(&s.Preconditions[i])
		if outcomes := w.Allowed(call).Unforced(call.Command).Of(call.Command); len(outcomes) > 0 {
			w, _, _ = w.Predict(call, outcomes[0], value.Value{})
		}
	}
	return State{w}
}

// Precondition returns the call that p makes.
func Precondition(p *ir.Precondition) *Call {
	unknown := value.OfUnknown()
	input := p.Command.Input.Record(p.Input)
	for i, v := range input {
		if v.Symbolic() { // a fixture, which differs from one target to the next
			input[i] = unknown
		}
	}
	return &Call{Command: p.Command, Actor: p.Actor, Caller: unknown, Input: input, Now: unknown, Until: unknown}
}

func (s State) has(w *World) bool {
	return slices.ContainsFunc(s, func(other *World) bool { return sameWorld(w, other) })
}

// add extends a state that is being built.
func (s State) add(worlds ...*World) State {
	for _, w := range worlds {
		if !s.has(w) {
			s = append(s, w)
		}
	}
	return s
}

// Equal reports whether two states hold the same worlds.
func (s State) Equal(t State) bool {
	return len(s) == len(t) && !slices.ContainsFunc(s, func(w *World) bool { return !t.has(w) })
}

// Hash is the same for equal states.
func (s State) Hash() (sum uint64) {
	for _, w := range s {
		sum += w.digest
	}
	return sum
}

// before returns the worlds that call may meet: those of s, after any number of
// the outstanding commands that bear on it.
func (s State) before(call *Call) (State, error) {
	if !slices.ContainsFunc(s, func(w *World) bool { return len(w.owed) > 0 }) {
		return s, nil
	}
	all := slices.Clone(s)
	var settled State
	for i := 0; i < len(all); i++ {
		w, owes := all[i], false
		bearing, only := w.bearingOn(call), -1
		if call.Fresh.Settled {
			only = w.independent(bearing) // one order of such invocations is enough
		}
		for j, bears := range bearing {
			if !bears || only >= 0 && j != only {
				continue
			}
			fired, idle := w.fire(j)
			if idle && j == only {
				fired = append(fired, w.excuse(j))
			} else if idle && !w.owed[j].optional {
				w = w.excuse(j)
				all[i] = w
			}
			all, owes = all.add(fired...), owes || !w.owed[j].optional
		}
		if !owes {
			settled = append(settled, w)
		}
		if len(all) > maxWorlds {
			return nil, ErrUndetermined
		}
	}
	if call.Fresh.Settled && len(settled) > 0 {
		return settled, nil
	}
	return all, nil
}

// Step returns the state after a call with this answer. If there is none, the
// error is a *Fault or ErrUndetermined.
func (s State) Step(call *Call, got *Answer) (State, error) {
	if granted := call.Granted(); got.NotGranted || !granted {
		switch {
		case granted:
			return nil, faultf("the call was refused as not granted, although it is")
		case !got.NotGranted || got.Outcome != "" || len(got.Events) > 0 || len(got.Rows) > 0:
			return nil, faultf("%s has no grant for the call, and was not refused", call.Actor.Short())
		}
		return s, nil
	}
	if call.Command == nil && call.View == nil {
		return s.arrange(call, got)
	}
	if s.explainsLagging(call, got) {
		return s, nil
	}
	worlds, err := s.before(call)
	if err != nil {
		return nil, err
	}
	var next State
	var first *Fault
	for _, w := range worlds {
		var fault *Fault
		if call.Command != nil {
			w, fault = w.command(call, got)
		} else {
			fault = w.read(call, got)
		}
		switch {
		case fault == nil && len(worlds) == 1 && len(s) == 1 && w == s[0]:
			return s, nil
		case fault == nil:
			next = next.add(w)
		case first == nil:
			first = fault
		}
	}
	if len(next) == 0 {
		return nil, first
	}
	return next, nil
}

// arrange returns the state after a call that has no answer to judge.
func (s State) arrange(call *Call, got *Answer) (State, error) {
	if got.Failed != "" {
		return nil, faultf("the target failed: %s", got.Failed)
	}
	next := slices.Clone(s)
	for i, w := range s {
		if call.Establish != nil {
			next[i] = w.Establish(call)
		} else if call.Deliver != nil {
			next[i] = w.Deliver(call)
		}
	}
	return next, nil
}

// explainsLagging is a short cut for a read that may be stale. Once all that is
// owed has been done, each row has every version that the read could have seen,
// so there is no need to try each subset of it.
func (s State) explainsLagging(call *Call, got *Answer) bool {
	if call.View == nil || call.Fresh.Current || len(s[0].owed) == 0 || s[0].owed[0].call.By == (Writer{}) {
		return false
	}
	later := *call
	later.Fresh.Settled = true
	worlds, _ := s.before(&later)
	return slices.ContainsFunc(worlds, func(w *World) bool { return w.read(call, got) == nil })
}

// Effect returns the state after a command that ran, if at all, at this point,
// and whose answer nobody saw.
func (s State) Effect(call *Call) (State, error) {
	if call.Command == nil {
		return s, nil
	}
	worlds, err := s.before(call)
	if err != nil {
		return nil, err
	}
	next := slices.Clone(s)
	for _, w := range worlds {
		next = next.add(w.effects(call)...)
	}
	if len(next) > maxWorlds {
		return nil, ErrUndetermined
	}
	return next, nil
}

// Outstanding returns the state after a command that may take effect now, at
// any later time, or never.
func (s State) Outstanding(call *Call) State {
	inv := &invocation{call: *call, optional: true}
	if call.By != (Writer{}) {
		inv.call.By = Writer{Seq: Unordered}
	}
	return s.owing(func(*World) []*invocation { return []*invocation{inv} })
}

// Redeliver returns the state after any occurrence of an event may have been
// delivered once more.
func (s State) Redeliver(event *ir.Message) State {
	return s.owing(func(w *World) []*invocation {
		return slices.DeleteFunc(slices.Clone(w.delivered), func(inv *invocation) bool {
			return inv.binding.Event != event
		})
	})
}

func (s State) owing(more func(*World) []*invocation) State {
	next := make(State, len(s))
	for i, w := range s {
		next[i] = w.clone()
		next[i].owed = slices.Concat(w.owed, more(w))
	}
	return next
}

// Allowed returns the outcomes that may answer a command in s.
func (s State) Allowed(call *Call) (set Outcomes) {
	worlds, err := s.before(call)
	if err != nil {
		worlds = s
	}
	for _, w := range worlds {
		set |= w.Allowed(call)
	}
	return set
}

// Answers returns an answer for each outcome that s allows, with unknown values
// where the target chooses.
func (s State) Answers(call *Call) (answers []*Answer) {
	if !call.Granted() || call.Command == nil && call.View == nil {
		return []*Answer{{NotGranted: !call.Granted()}}
	}
	worlds, _ := s.before(call)
	for _, w := range worlds {
		if call.View != nil {
			if rows, exact := w.Show(call); exact {
				answers = append(answers, &Answer{Rows: rows})
			}
			continue
		}
		for _, o := range w.Allowed(call).Of(call.Command) {
			_, answer, _ := w.Predict(call, o, value.OfUnknown())
			answers = append(answers, answer)
		}
	}
	return answers
}
