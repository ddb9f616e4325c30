package methods

import (
	"unsafe"

	"github.com/unravel-go/unravel/model"
)

// An op is a step as the linearizability checker sees it. Its output is the result
// of its call, or nil if there is none to match.
type op struct {
	step
	// last says that the call must have returned after it, or for a signal that
	// the calls had returned before it.
	last bool
	// kept says that a signal is given even if its call has returned.
	kept bool
}

// A state is a node, and a bit for each call that will have had a signal when it begins.
type state struct {
	*node
	cancelled, opened uint64
}

func (j *judge) asModel() model.Model[state, op, *result] {
	return model.Model[state, op, *result]{
		Init:    func() state { return state{node: &j.root} },
		Step:    j.step,
		Hash:    func(s state) uint64 { return uint64(uintptr(unsafe.Pointer(s.node))) + s.cancelled + s.opened<<32 },
		Allowed: j.allowed,
	}
}

// stepCost is what the checker spends on trying an op.
const stepCost = 5

func (j *judge) step(s state, o op, want *result) (state, bool) {
	if j.env.Cost += stepCost; j.spent() {
		return s, false
	}
	// On real threads nothing can make a select heed its context, so a call that is
	// cancelled before it begins is taken to fail and do nothing.
	if bit := uint64(1) << o.call; j.env.Stress && o.kind <= end && s.cancelled&bit != 0 {
		return s, j.pending&bit == 0 && (want == nil || !want.succeeded)
	}
	s, ok := j.after(s, o)
	switch {
	case !ok || s.dead || !j.lenient && j.pending&s.begun&^s.parked != 0:
		return s, false
	case o.kind == rest:
		return s, j.lenient || j.mayStayStuck(s.node)
	case o.kind > end:
		return s, true
	}
	got := s.result(o.call)
	return s, got == nil && !o.last || got != nil && (want == nil || got.same(want) && j.twinsAgree(s.node, o.call))
}

// after returns the state after an op, or false if it is too early for it. An op
// that can do nothing makes no new state, or states would multiply.
func (j *judge) after(s state, o op) (state, bool) {
	bit := uint64(1) << o.call
	unheard := !o.last && s.parked&bit == 0 && (!o.kept || s.begun&bit == 0)
	switch {
	case o.kind == begin:
		o.early = signals(s.cancelled>>o.call&1<<cancel | s.opened>>o.call&1<<open)
		s.cancelled, s.opened = s.cancelled&^bit, s.opened&^bit
	case o.kind == end:
		return s, s.begun&bit != 0
	case !s.behind && (o.kind == rest || o.kind == catchUp || o.kind == catchUpOne):
		return s, true
	case o.kind == rest:
		o.step = step{kind: catchUp}
	case o.kind == cancel && unheard:
		s.cancelled |= bit &^ s.begun
		return s, true
	case o.kind == open && unheard:
		s.opened |= bit &^ s.begun
		return s, true
	}
	s.node = j.next(s.node, o.step)
	return s, true
}

func (j *judge) allowed(s state, o op) []*result {
	if s, ok := j.after(s, o); ok && !s.dead && o.kind <= end && s.result(o.call) != nil {
		return []*result{s.result(o.call)}
	}
	return nil
}
