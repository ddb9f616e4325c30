package sim

// This file lets a model's run keep a goroutine back, so that it can be made to follow the
// order of calls that an execution had.

// SuspendWhenWoken says whether a blocked goroutine is kept from running when it is woken. Turning
// that off lets it go on, if it has been woken meanwhile.
func (r *Run) SuspendWhenWoken(id ID, on bool) {
	g := r.goroutines[id]
	g.suspendWhenWoken = on
	if g.state == suspended {
		r.enqueue(g)
	}
}
