package sim

import (
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// Limits, in steps.
const (
	slice     = 2000   // between forced changes of turn
	glance    = 256    // watched at the end of a slice that was skipped
	spinLimit = 1000   // of spinning by all, before the root takes it for quiet
	busyLimit = 20_000 // of work, before the root may move the clock
	hastyMax  = 2_000_000
	// stepTime is what a step is taken to last, in deciding whether a timer is
	// due by the end of a slice.
	stepTime = 10 * time.Nanosecond
	// longTurn is how many slices a goroutine runs for with Config.LongTurns.
	longTurn = 512
)

// fairness makes sure that every runnable goroutine runs, and that the root gets
// the turn back even if they never stop.
type fairness struct {
	writes     int // changes whenever anything is written
	sliceStart int
	slices     int
	granted    int32 // the last value of link.Skip
	spun       int   // steps in a row with all goroutines spinning
	progressed int   // Steps at the last start or return of a call
	busyUntil  int
}

// fair counts the step e of g, and returns who is to run by default.
func (r *Run) fair(g *goroutine, e *Event) *goroutine {
	r.Steps++
	r.Watched++
	if r.granted != 0 {
		r.countSkipped()
	}
	g.spin.observe(uint64(e.Site^e.Addr<<7), r.writes)
	// The length varies, lest it fall in step with a loop that holds a lock.
	if r.Steps-r.sliceStart > slice+r.slices%97 {
		return r.endSlice(g)
	}
	spinning := g.spin.repeats >= spinRepeats
	if spinning || e.Kind == hook.Yield {
		for _, id := range r.ready {
			if other := r.goroutines[id]; !r.spinning(other) {
				r.spun = 0
				return other
			}
		}
	}
	if !spinning {
		r.spun = 0
		if r.hidden() {
			r.skip()
		}
	} else if r.spun++; r.spun > spinLimit && (!r.config.Patient || r.serial && r.allWaiting(e)) {
		return r.goroutines[Root]
	}
	return g
}

func (r *Run) endSlice(g *goroutine) *goroutine {
	r.endSkip()
	r.sliceStart = r.Steps
	r.slices++
	limit := max(hastyMax, 4*slice*r.turnLength())
	if r.config.Patient {
		limit = r.config.MaxSteps
	}
	if r.Steps-r.progressed > limit {
		r.Livelock, r.stopped = true, true
		r.Impatient = r.Impatient || !r.config.Patient
	}
	if r.stopped || r.Steps > r.busyUntil {
		return r.goroutines[Root]
	}
	if r.canStall() && r.untilDeadline() <= slice*stepTime {
		r.stall = r.untilDeadline()
		return r.goroutines[Root]
	}
	if r.slices%r.turnLength() != 0 {
		return g
	}
	next := g
	for _, id := range r.ready {
		if other := r.goroutines[id]; next == g || other.since < next.since {
			next = other
		}
	}
	return next
}

func (r *Run) turnLength() int {
	if r.config.LongTurns {
		return longTurn
	}
	return 1
}

func (r *Run) progress() {
	r.endSkip()
	r.progressed, r.sliceStart, r.ticks = r.Steps, r.Steps, 0
	r.writes++
	r.busyUntil = r.Steps + r.busyLimit()
}

// busyLimit is how long goroutines may run before time has to pass. A patient
// execution grants a long stretch first, so that a long computation does not run
// into a generous timeout.
func (r *Run) busyLimit() int {
	if r.config.Patient {
		return max(r.config.MaxSteps/4-(r.Steps-r.progressed), slice)
	}
	return max(busyLimit, slice*r.turnLength())
}

// skip tells the runtime not to show the steps of most of this slice. The rest of
// it is enough to see whether the goroutine spins.
func (r *Run) skip() {
	if n := slice - glance - (r.Steps - r.sliceStart); n <= 0 {
		r.endSkip() // steps that are never skipped have used up the slice too
	} else if link.Skip == 0 && len(r.paused) == 0 {
		link.Skip, r.granted = int32(n), int32(n)
	}
}

func (r *Run) countSkipped() {
	if link.Skip != r.granted {
		r.Steps += int(r.granted - link.Skip)
		r.granted = link.Skip
		r.writes++ // for all we know
	}
}

func (r *Run) endSkip() {
	r.countSkipped()
	link.Skip, r.granted = 0, 0
}

// StepsSoFar is Steps, for use while the execution runs.
func (r *Run) StepsSoFar() int {
	r.countSkipped()
	return r.Steps
}
