package methods

import (
	"unsafe"

	"github.com/unravel-go/unravel/model"
)

// An op is a step as the linearizability checker sees it. Its output is the result
// of its call, or nil if there is none to match.
type op struct {
	step step
	// mustReturn says, for begin and end, that the call must have returned after this op.
	mustReturn bool
	// toReturned says that a signal is for calls that had returned before it was given.
	toReturned bool
	// late says that a signal is given even if its call has returned in the model. See reading.lateSignals.
	late bool
}

// A state is a node, with the calls that will have had a signal when they begin.
type state struct {
	node              *node
	cancelled, opened callSet
	// reached says that the goal of the question has been reached, after which any op is legal.
	reached bool
}

func (j *judge) asModel() model.Model[state, op, *result] {
	return model.Model[state, op, *result]{
		Init: func() state { return state{node: &j.model.root} },
		Step: j.step,
		Hash: func(s state) uint64 {
			return uint64(uintptr(unsafe.Pointer(s.node))) + uint64(s.cancelled) + uint64(s.opened)<<32
		},
		Allowed: j.allowed,
	}
}

// stepCost is what the checker spends on trying an op.
const stepCost = 5

// step is the model's Step for package linearize: it reports whether an op is legal in a state.
func (j *judge) step(before state, o op, want *result) (state, bool) {
	j.script.env.Cost += stepCost
	if j.model.spent() || before.reached {
		return before, before.reached
	}
	call, q := int(o.step.call), &j.question
	// On real threads nothing can make a select heed its context, so a call that is
	// cancelled before it begins is taken to fail and do nothing.
	if j.script.env.Stress && o.step.kind.isCall() && before.cancelled.has(call) {
		return before, !j.pending.has(call) && (want == nil || want.refused())
	}
	s, ok := j.after(before, o)
	if !ok {
		return s, false
	}
	switch n := s.node; {
	case n.effect.dead:
		return state{reached: true}, q.panic != nil && explainsPanic(n, q.panic)
	case !q.mayReturn && j.pending&n.begun&^n.effect.parked != 0: // a pending call has returned
		return s, false
	case o.step.kind == rest && q.pooled != 0 && !j.handedOverTheSame(n, q.pooled):
		return s, false
	case o.step.kind == rest && q.someStuck:
		return s, n.effect.stuck != 0 && j.mayStayStuck(n)
	case o.step.kind == rest:
		return s, q.panic == nil && (q.mayReturn || j.mayStayStuck(n))
	case !o.step.kind.isCall():
		return s, true
	}
	got := s.node.result(call)
	switch {
	case got == nil: // it is parked
		return s, !o.mustReturn
	case want == nil:
		return s, true
	case !j.script.calls[call].same(got, want) || !j.identitiesAgree(s.node, call):
		return s, false
	case q.alone.has(call):
		return state{reached: true}, true
	}
	return s, true
}

// after returns the state after an op, or false if it is too early for it. An op
// that can do nothing makes no new state, or states would multiply.
func (j *judge) after(s state, o op) (state, bool) {
	n, call := s.node, only(int(o.step.call))
	// A signal is a step of the model only if something can hear it now. Otherwise it is saved for a call
	// that has yet to begin, and dropped for one that has returned.
	heard := o.toReturned || n.effect.parked&call != 0 || o.late && n.begun&call != 0
	switch kind := o.step.kind; {
	case kind == begin:
		o.step.cancelledEarly, o.step.openedEarly = s.cancelled&call != 0, s.opened&call != 0
		s.cancelled, s.opened = s.cancelled&^call, s.opened&^call
	case kind == end:
		return s, n.begun&call != 0
	case kind == rest:
		return s, true
	case kind == cancel && !heard:
		s.cancelled |= call &^ n.begun
		return s, true
	case kind == open && !heard:
		s.opened |= call &^ n.begun
		return s, true
	}
	s.node = j.model.next(n, o.step)
	return s, true
}

func (j *judge) allowed(s state, o op) []*result {
	if got := j.resultAfter(s, o); got != nil {
		return []*result{got}
	}
	return nil
}

// resultAfter returns what the call of an op has returned after it, or nil.
func (j *judge) resultAfter(s state, o op) *result {
	s, ok := j.after(s, o)
	if !ok || s.node.effect.dead || !o.step.kind.isCall() {
		return nil
	}
	return s.node.result(int(o.step.call))
}
