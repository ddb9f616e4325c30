package sim

// This file lets a model's run keep a goroutine back, so that it can be made to follow the
// order of calls that an execution had.

// Hold says whether a goroutine that is blocked stays put when it is woken.
func (r *Run) Hold(id ID, on bool) {
	g := r.goroutines[id]
	g.suspendWhenWoken = on
	if g.state == suspended {
		r.enqueue(g)
	}
}
