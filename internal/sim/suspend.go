package sim

// This file lets a model's run keep goroutines back, so that it can be made to follow the
// order of timers and calls that an execution had.

import "slices"

// FireAndHold runs the timers that are due, and keeps the goroutines of the subject
// that they wake from running until Release. It reports whether there are any.
func (r *Run) FireAndHold() bool {
	link.Fire()
	r.fired = nil
	for _, id := range r.ready.ids {
		if !r.goroutines[id].ours {
			r.fired = append(r.fired, id)
		}
	}
	for _, id := range r.fired {
		r.ready.remove(id)
		r.goroutines[id].state = suspended
	}
	return slices.ContainsFunc(r.goroutines, func(g *goroutine) bool { return g.state == suspended && !g.ours })
}

// Release undoes FireAndHold.
func (r *Run) Release() {
	for _, g := range r.goroutines {
		if g.state == suspended {
			r.enqueue(g)
		}
	}
}

// ReleaseOne does so for the n-th goroutine that it held, if there is one.
func (r *Run) ReleaseOne(n int) {
	if n < len(r.fired) && r.goroutines[r.fired[n]].state == suspended {
		r.enqueue(r.goroutines[r.fired[n]])
	}
}

// Hold says whether a goroutine that is blocked stays put when it is woken.
func (r *Run) Hold(id ID, on bool) {
	g := r.goroutines[id]
	g.suspendWhenWoken = on
	if g.state == suspended {
		r.enqueue(g)
	}
}
