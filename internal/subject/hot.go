package subject

import (
	"sync/atomic"
	"time"
)

// A hotThread runs one job after another, and spins in between. Waking a thread takes
// longer than a whole execution, so without one, goroutines would seldom overlap.
type hotThread struct {
	// job is waiting while it spins, and nil while it works or after it has gone.
	job atomic.Pointer[func()]
}

var waiting = func() {}

// hotWait is how long it spins for a next job.
const hotWait = 200 * time.Microsecond

func (h *hotThread) run(job func()) {
	if !h.job.CompareAndSwap(&waiting, &job) {
		go h.work(job)
	}
}

func (h *hotThread) work(job func()) {
	for {
		// Another may have taken its place while this job was blocked.
		if job(); !h.job.CompareAndSwap(nil, &waiting) {
			return
		}
		for start := time.Now(); h.job.Load() == &waiting; {
			if time.Since(start) > hotWait && h.job.CompareAndSwap(&waiting, nil) {
				return
			}
		}
		job = *h.job.Swap(nil)
	}
}
