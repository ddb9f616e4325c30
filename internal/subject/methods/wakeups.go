package methods

import "slices"

// This file finds a lost wake-up that the model shares.
//
// If Discard frees a place in a pool and forgets to signal, a Get that is waiting stays blocked in the model
// just as it did in the execution. But the same Get returns at once if it comes after Discard. Such a
// wait is legal only if the callers could still do something to end it, as in stuck.go.

// needlessWaits returns the calls that are parked in the state n, and would have returned if they had come last.
func (j *judge) needlessWaits(n *node) (needless callSet) {
	if j.script.env.Stress { // where a call takes real time to be seen to block
		return 0
	}
	for call := range (n.effect.parked &^ n.effect.stuck).all {
		if j.returnsIfLast(n, call) {
			needless |= only(call)
		}
	}
	return needless
}

// returnsIfLast moves a parked call to the end of the steps that lead to n. It reports whether the
// call then returns, and all others come to the same as before.
func (j *judge) returnsIfLast(n *node, call int) bool {
	beginsIt := func(s step) bool { return s.kind == begin && int(s.call) == call }
	if beginsIt(n.step) {
		return false
	}
	without := &j.model.root
	for _, s := range slices.DeleteFunc(n.path(nil), beginsIt) {
		s.calls &^= only(call) // a call that heeds only an early signal has not lost a wake-up
		without = j.model.next(without, s)
	}
	if without.effect.dead || without.effect.parked != n.effect.parked&^only(call) {
		return false
	}
	for other := range (n.begun &^ n.effect.parked).all {
		if c := &j.script.calls[other]; j.script.compares(c) && !c.same(&n.results[other], &without.results[other]) {
			return false
		}
	}
	last := j.model.next(without, step{kind: begin, call: uint8(call)})
	return !last.effect.dead && last.effect.returned == only(call)
}
