package sim

import (
	"slices"
	"time"
)

// A hold keeps a goroutine back until no other can run, and a time has come.
type hold struct {
	g     *goroutine
	until int64
	// since is Run.Steps when it began.
	since int
}

// holdSteps ends a hold although others can still run, since they may be polling for the held one.
const holdSteps = 400_000

func (r *Run) hold(g *goroutine, d time.Duration) {
	r.leave(g, held)
	r.holds = append(r.holds, hold{g: g, until: r.Now() + int64(d), since: r.Steps})
	r.Held = true
	if d == 0 {
		return
	}
	// A model could not follow the clock while one goroutine stands still.
	if d > r.StallLeft() || !r.config.Function {
		r.Overstalled = true
	}
	r.Stalled += d
}

// releaseHold ends the oldest hold whose time has come, and reports whether there was one.
func (r *Run) releaseHold() bool {
	at := slices.IndexFunc(r.holds, func(h hold) bool { return h.until <= r.Now() })
	if at >= 0 {
		r.release(at)
	}
	return at >= 0
}

// releaseLongHolds ends the holds that have lasted for holdSteps. One that waits for a time ends
// early, since a busy machine would let that time pass.
func (r *Run) releaseLongHolds() {
	for len(r.holds) > 0 && r.Steps-r.holds[0].since > holdSteps && !r.Overstalled {
		r.release(0)
	}
}

func (r *Run) release(at int) {
	g := r.holds[at].g
	r.holds = slices.Delete(r.holds, at, at+1)
	r.enqueue(g)
}

// nextRelease returns when the next hold can end, or 0.
func (r *Run) nextRelease() (when int64) {
	for _, h := range r.holds {
		if when == 0 || h.until < when {
			when = h.until
		}
	}
	return when
}
