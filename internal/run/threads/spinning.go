package threads

import (
	"sync/atomic"
	"time"
)

// A spinningThread runs one job after another, and spins in between. Waking a thread takes
// longer than a whole execution, so without one, goroutines would seldom overlap.
type spinningThread struct {
	// job is waiting while it spins, and nil while it works or after it has gone.
	job atomic.Pointer[func()]
}

var waiting = func() {}

// spinTime is how long it spins for a next job.
const spinTime = 200 * time.Microsecond

func (s *spinningThread) run(job func()) {
	if !s.job.CompareAndSwap(&waiting, &job) {
		go s.work(job)
	}
}

func (s *spinningThread) work(job func()) {
	for {
		job()
		// Another may have taken its place while this job was blocked.
		if !s.job.CompareAndSwap(nil, &waiting) {
			return
		}
		for start := time.Now(); s.job.Load() == &waiting; {
			if time.Since(start) > spinTime && s.job.CompareAndSwap(&waiting, nil) {
				return
			}
		}
		job = *s.job.Swap(nil)
	}
}
