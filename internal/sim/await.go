package sim

import (
	"cmp"
	"time"
)

// How many times the clock may move without progress before Await gives up. A
// ticker would move it for ever.
const (
	FewTicks  = 32
	ManyTicks = 2000
)

// These extend a wait for ManyTicks in a patient execution.
const (
	// patientFactor multiplies the moves of the clock.
	patientFactor = 10
	// sleepTicks is the limit while some goroutine has slept within the last recentTicks moves, since
	// that may be a long loop.
	sleepTicks  = 500_000
	recentTicks = 100
	// leaps is how often the clock then leaps, each time twice as far, to reach timers beyond any ticker.
	leaps = 36
)

// busy reports whether any goroutine waits for the turn.
func (r *Run) busy() bool { return len(r.ready.ids) > 0 }

// Settle runs the goroutines until none can run, all are spinning, or they have
// been busy for long. It moves the clock only for a stall. Only the root may call
// it.
func (r *Run) Settle() {
	f := &r.fairness
	sameStretch := false
	for !r.stopped {
		if !sameStretch { // the goroutines may be busy for a new stretch of steps
			f.busyUntil, f.sliceStart, f.spunBefore = r.Steps+r.busyLimit(), r.Steps, f.spun
		}
		sameStretch = false
		if r.busy() {
			r.passOn()
			link.Switch()
		}
		// The root has the turn again. It does the first of these that applies, and hands the turn out anew.
		switch {
		case r.stopped:
		case r.stall > 0:
			r.grantStall()
		case r.actOnFaults(r.Now()):
		case r.timerPassed:
			r.timerPassed = false
			link.Fire()
			// With a new stretch each time, goroutines that keep setting short timers would run for ever.
			sameStretch = r.Steps <= f.busyUntil
		case r.admitStrays(), r.releaseHold(), r.hurried && r.hurry(), r.resumeQuiet():
		default:
			r.Impatient = r.Impatient || r.serial && r.busy()
			r.cameToRest()
			return
		}
	}
}

// admitStrays puts the strays in the ready queue, and reports whether there were any. It is called
// only when the others are at rest, so that real time has little say in the order.
func (r *Run) admitStrays() bool {
	before := len(r.ready.ids)
	link.Strays()
	if r.outside.fileUsed && len(r.ready.ids) == before {
		r.awaitPipes()
	}
	return len(r.ready.ids) > before
}

// WaitQuiet holds the calling goroutine until no other can run, and no timer is due.
func (r *Run) WaitQuiet() {
	g := r.current
	r.running = link.Turn
	if r.busy() || len(r.holds) > 0 || r.hurried && r.live > 1 || r.timerIsDue() {
		r.leave(g, quiet)
		r.quiet = append(r.quiet, g)
		r.passOn()
		link.Switch()
	}
	r.maySynchronize(g)
	r.observe(&Event{Kind: Rested, G: g.id})
}

// timerIsDue reports whether a function has a timer that is to go off at this instant. A scenario
// leaves those to its next wait, as its model does.
func (r *Run) timerIsDue() bool {
	if !r.config.Function && link.Executing {
		return false
	}
	next := link.Next()
	return next != 0 && next <= r.Now()
}

// resumeQuiet lets those go on that wait for the others to come to rest, and reports whether
// anything can run as a result.
func (r *Run) resumeQuiet() bool {
	switch {
	case len(r.quiet) == 0 || len(r.holds) > 0:
		return false
	case r.timerIsDue():
		link.Fire()
		return true
	case r.busy() && link.Bubbles > 0: // synctest.Wait waits however long they work
		return true
	}
	r.Impatient = r.Impatient || r.busy()
	for _, g := range r.quiet {
		r.enqueue(g)
	}
	r.quiet = r.quiet[:0]
	return true
}

// Await runs the goroutines and the clock until all is quiet and done reports
// true, or until nothing more is going to happen. Ticks is how often the clock may move with no
// call starting or returning. Only the root may call it.
func (r *Run) Await(ticks int, done func() bool) {
	extended := r.config.Patient && ticks >= ManyTicks
	r.Ticks = 0
	for leapt := 0; ; {
		before := r.Steps
		r.Settle()
		busy := r.busy()
		if r.stopped || done() && len(r.holds) == 0 {
			r.Impatient = r.Impatient || busy
			return
		}
		next := r.nextInstant(busy)
		// Our own sleeps, holds and faults are sure to end, so no limit applies to waiting for them.
		mustWait := next <= r.sleepUntil || len(r.holds) > 0 || r.nextFaultEnd() != 0
		switch {
		case !busy && r.awaitOutside(next): // real I/O has woken a goroutine
		case r.pastTimeLimit(next):
			return
		case busy && r.keepsSteadyClock():
			r.drift(next, r.Steps-before)
		case next != 0 && (r.Ticks < ticks || mustWait || extended && r.Ticks < r.patience(ticks)):
			r.Impatient = r.Impatient || busy
			r.Ticks++
			r.AllTicks++
			r.move(next, false)
		case next != 0 && extended && leapt < leaps:
			r.Leapt = cmp.Or(r.Leapt, r.Now())
			r.move(min(max(next, r.Now()+int64(time.Millisecond)<<leapt), never()), true)
			r.Moves[len(r.Moves)-1].Leap = true
			leapt++
		case busy && r.mayFinish(): // until it ends, or is a livelock
		default:
			r.Impatient = r.Impatient || busy || next != 0
			return
		}
		if !busy {
			r.fairness.rested = r.Steps
		}
	}
}

// pastTimeLimit reports whether waiting for the next instant would go beyond the limit.
func (r *Run) pastTimeLimit(next int64) bool {
	if r.config.TimeLimit == 0 || next == 0 || len(r.holds) > 0 || r.busy() && !r.allSpinning() {
		return false
	}
	if link.Bubbles > 0 {
		r.config.TimeLimit += time.Duration(next - r.Now())
	}
	return time.Duration(next-r.Start) > r.config.TimeLimit
}

// keepsSteadyClock reports whether the goroutines that are busy must be left to work, where the
// clock could jump. Those that spin wait for time, or for nothing.
func (r *Run) keepsSteadyClock() bool {
	return (r.config.SteadyClock || link.Bubbles > 0) && !r.allSpinning()
}

// drift moves the clock by what the last steps took, but not past the next instant.
func (r *Run) drift(next int64, steps int) {
	if took := r.busyTime(steps); took > 0 && next != 0 && link.Bubbles == 0 {
		r.Drifted = true
		r.move(min(next, r.Now()+took), false)
	}
}

// patience returns how many moves of the clock a patient execution allows, when it is asked for ticks.
func (r *Run) patience(ticks int) int {
	limit := patientFactor * ticks
	if r.Ticks >= limit && r.Ticks-r.slept < recentTicks {
		return max(limit, sleepTicks)
	}
	return limit
}

// nextInstant returns when something can next happen, or 0.
func (r *Run) nextInstant(busy bool) int64 {
	next := never()
	for _, when := range [...]int64{link.Next(), r.nextRelease(), r.nextFaultEnd()} {
		if when != 0 {
			next = min(next, when)
		}
	}
	if busy && len(r.deadlines) > 0 { // a timer that is polled is in no heap
		next = min(next, r.deadlines[0])
	}
	if busy && r.polled {
		next = min(next, r.Now()+int64(time.Millisecond)<<min(r.Ticks, 20))
	}
	if next >= never() {
		return 0
	}
	return max(next, r.Now())
}
