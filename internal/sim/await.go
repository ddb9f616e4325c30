package sim

import (
	"runtime"
	"time"
)

// How many times the clock may move without progress before Await gives up. A
// ticker would move it for ever.
const (
	FewTicks  = 32
	ManyTicks = 2000
	// A patient execution waits for more, and for most if a goroutine sleeps,
	// since that may be a long loop. Then the clock leaps, to reach far timers.
	patientTicks = 20_000
	sleepTicks   = 500_000
	leaps        = 36
)

// Settle runs the goroutines until none can run, all are spinning, or they have
// been busy for long. It moves the clock only for a stall. Only the root may call
// it.
func (r *Run) Settle() {
	for !r.stopped {
		r.busyUntil, r.sliceStart, r.spun = r.Steps+r.busyLimit(), r.Steps, 0
		if len(r.ready) > 0 {
			r.choose()
			link.Switch()
		}
		switch {
		case r.stopped:
		case r.stall > 0:
			r.grantStall()
		case r.meetOutsiders(0), r.hurried && r.hurry(), r.resumeQuiet():
		default:
			r.Impatient = r.Impatient || r.serial && len(r.ready) > 0
			r.cameToRest()
			return
		}
	}
}

func (r *Run) resumeQuiet() (resumed bool) {
	for _, g := range r.goroutines[1:] {
		if g.state == quiet {
			r.Impatient = r.Impatient || len(r.ready) > 0
			r.enqueue(g)
			resumed = true
		}
	}
	return resumed
}

// Await runs the goroutines and the clock until all is quiet and done reports
// true, or until nothing more is going to happen. Only the root may call it.
func (r *Run) Await(ticks int, done func() bool) {
	final := r.config.Patient && ticks == ManyTicks
	r.ticks = 0
	for leapt := 0; ; {
		r.Settle()
		busy := len(r.ready) > 0
		if r.stopped || done() {
			r.Impatient = r.Impatient || busy
			return
		}
		if r.Outsider != 0 && r.meetOutsiders(r.outsiderWait()) {
			continue
		}
		next := r.nextInstant(busy)
		switch {
		case next != 0 && (r.ticks < ticks || next <= r.sleepUntil || final && r.ticks < r.patience()):
			r.Impatient = r.Impatient || busy
			r.ticks++
			r.move(next, false)
		case next != 0 && final && leapt < leaps:
			r.move(min(max(next, r.Now()+int64(time.Millisecond)<<leapt), never), true)
			leapt++
		case busy && !r.allSpinning(): // until it ends, or is a livelock
		case final && r.meetOutsiders(100*time.Millisecond):
		default:
			r.Impatient = r.Impatient || busy || next != 0
			return
		}
	}
}

func (r *Run) patience() int {
	if r.ticks >= patientTicks && r.ticks-r.slept < 100 {
		return sleepTicks
	}
	return patientTicks
}

// nextInstant returns when something can next happen, or 0.
func (r *Run) nextInstant(busy bool) int64 {
	next := link.Next()
	if next == 0 {
		next = never
	}
	if busy && len(r.deadlines) > 0 { // a timer that is polled is in no heap
		next = min(next, r.deadlines[0])
	}
	if busy && r.polled {
		next = min(next, r.Now()+int64(time.Millisecond)<<min(r.ticks, 20))
	}
	if next >= never {
		return 0
	}
	return max(next, r.Now())
}

func (r *Run) outsiderWait() time.Duration {
	if r.config.Patient && r.Outsider != 0 {
		return time.Second
	}
	return 10 * time.Millisecond
}

// meetOutsiders lets goroutines that are not controlled run, for up to wait in
// real time, and reports whether they woke any that are.
func (r *Run) meetOutsiders(wait time.Duration) bool {
	if link.Outsider != 0 {
		r.Outsider, link.Outsider = link.Outsider, 0
		runtime.Gosched()
	}
	before := len(r.ready)
	link.Strays()
	for pause := 50 * time.Microsecond; wait > 0 && len(r.ready) == before; pause, wait = pause*2, wait-pause {
		time.Sleep(min(pause, wait))
		link.Strays()
	}
	if len(r.ready) == before {
		return false
	}
	r.Outsider = max(r.Outsider, 1)
	return true
}
