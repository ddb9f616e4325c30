package sim

import (
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// Limits, in steps.
const (
	slice          = 2000   // between forced changes of turn
	glance         = 256    // watched at the end of a slice that was skipped
	spinLimit      = 1000   // of spinning by all, before the root takes it for quiet
	busyLimit      = 20_000 // of work, before the root may move the clock
	leastStepLimit = 2_000_000
	// stepTime is what a step is taken to last, in deciding whether a timer is
	// due by the end of a slice.
	stepTime = 10 * time.Nanosecond
	// longTurn is how many slices a goroutine runs for with Config.LongTurns.
	longTurn = 512
	// In a function with a steady clock, a goroutine loses the turn only after steadyTurn steps of
	// its own, or once another has waited for starvation. Set-up that a process does once moves
	// the ends of slices, and would otherwise change the order of a long execution.
	steadyTurn = 20_000
	starvation = 200_000
)

// fairness makes sure that every runnable goroutine runs, and that the root gets
// the turn back even if they never stop.
type fairness struct {
	writes int // changes whenever anything is written
	// These are values of Run.Steps: when the slice and the turn began, when a call last started
	// or returned, when all goroutines were last at rest, and when the root is due.
	sliceStart, turnStart, progressed, rested, busyUntil int

	// steadyTurns does not follow from patience, or a patient execution could not repeat the turns of another.
	steadyTurns bool

	slices  int
	granted int32 // the last value of link.Skip
	// spun counts the steps in a row with all goroutines spinning, and spunBefore is what it was when
	// the root last gave them the turn.
	spun, spunBefore int
}

// sliceLength varies, lest slices fall in step with a loop that holds a lock.
func (f *fairness) sliceLength() int { return slice + f.slices%97 }

// fair counts the step e of g, and returns who is to run by default.
func (r *Run) fair(g *goroutine, e *Event) *goroutine {
	f := &r.fairness
	r.Steps++
	r.Watched++
	if f.granted != 0 {
		r.countSkipped()
	}
	if !r.config.SyncOnly || !e.Plain() {
		g.spin.observe(uint64(e.Site^e.Addr<<7), f.writes)
	}
	if g.grace > 0 {
		r.useGrace(g)
	}
	if r.Steps-f.sliceStart > f.sliceLength() {
		return r.endSlice(g)
	}
	spinning := g.spin.repeats >= spinRepeats && g.grace == 0
	if spinning || e.Kind == hook.Yield {
		for _, id := range r.ready.ids {
			if other := r.goroutines[id]; !r.spinning(other) {
				f.spun, f.spunBefore = 0, 0
				return other
			}
		}
	}
	if !spinning {
		f.spun, f.spunBefore = 0, 0
		r.skipWhatIsUnseen()
		return g
	}
	f.spun++
	if f.spun-f.spunBefore > spinLimit && (!r.config.Patient || len(r.holds) > 0 || r.serial && r.allWaiting(e)) {
		return r.goroutines[Root]
	}
	return g
}

func (r *Run) endSlice(g *goroutine) *goroutine {
	f := &r.fairness
	r.endSkip()
	f.sliceStart = r.Steps
	f.slices++
	if r.Steps-f.progressed > r.stepLimit() {
		r.Livelock, r.stopped = true, true
		r.Impatient = r.Impatient || !r.config.Patient
	}
	if r.stopped || r.Steps > f.busyUntil {
		return r.goroutines[Root]
	}
	steady := f.steadyTurns
	if !steady && r.canStall() && r.UntilDeadline() <= slice*stepTime {
		r.stall = r.UntilDeadline()
		return r.goroutines[Root]
	}
	r.releaseLongHolds()
	if f.slices%r.turnLength() != 0 || len(r.ready.ids) == 0 {
		return g
	}
	// Each part of the queue is in the order of arrival, so one of their heads has waited longest.
	next := r.head()
	if r.ready.demoted > 0 {
		if other := r.goroutines[r.ready.ids[len(r.ready.ids)-r.ready.demoted]]; other.since < next.since {
			next = other
		}
	}
	if steady && r.Steps-f.turnStart < steadyTurn && r.Steps-next.since < starvation {
		return g
	}
	return next
}

// stepLimit is how many steps without progress end the execution.
func (r *Run) stepLimit() int {
	if r.config.Patient {
		return max(r.config.MaxSteps, r.config.PatientSteps)
	}
	return max(leastStepLimit, 4*slice*r.turnLength(), r.config.OrdinarySteps)
}

func (r *Run) turnLength() int {
	if r.config.LongTurns {
		return longTurn
	}
	return 1
}

func (r *Run) progress() {
	f := &r.fairness
	r.endSkip()
	f.progressed, f.rested, f.sliceStart, r.Ticks = r.Steps, r.Steps, r.Steps, 0
	f.writes++
	f.busyUntil = r.Steps + r.busyLimit()
}

// busyShares divides Config.MaxSteps into the stretches by which a steady clock goes. It stands
// still for the first, so that computing takes no time. In the second a step takes 2 ns, as on a
// fast machine. In each after that it takes twice as long, so that goroutines which work until a
// timer stops them come to an end.
const busyShares = 16

func (r *Run) busyShare() int { return max(r.config.MaxSteps/busyShares, slice) }

// busyLimit is how long goroutines may run before the root looks at the clock.
func (r *Run) busyLimit() int {
	limit := max(busyLimit, slice*r.turnLength())
	if r.config.SteadyClock {
		return max(limit, r.busyShare()-(r.Steps-r.fairness.rested))
	}
	return limit
}

// busyTime returns how long the last steps took by a steady clock.
func (r *Run) busyTime(steps int) int64 {
	const slowest = 30
	share := r.busyShare()
	busy := r.Steps - r.fairness.rested
	return int64(max(min(steps, busy-share), 0)) << min(busy/share, slowest)
}

// skipWhatIsUnseen tells the runtime not to show the steps that would only be counted. The glance at
// the end of a slice is enough to see whether a goroutine spins, and with SyncOnly needs no plain access.
func (r *Run) skipWhatIsUnseen() {
	f := &r.fairness
	used := r.Steps - f.sliceStart
	switch {
	case r.hidden() && used < slice-glance:
		r.skip(hook.Swap, slice-glance-used)
	case r.config.SyncOnly:
		r.skip(hook.Write, f.sliceLength()-used)
	case r.hidden():
		r.endSkip()
	}
}

// skip tells the runtime not to show the next n steps, up to a kind.
func (r *Run) skip(upTo hook.Kind, n int) {
	if link.Skip > int32(n) || link.SkipUpTo != upTo {
		r.endSkip() // steps that are never skipped use up the slice too
	}
	if link.Skip == 0 && len(r.races.paused) == 0 {
		link.Skip, link.SkipUpTo, r.fairness.granted = int32(n), upTo, int32(n)
	}
}

func (r *Run) countSkipped() {
	f := &r.fairness
	if link.Skip == f.granted {
		return
	}
	r.Steps += int(f.granted - link.Skip)
	f.granted = link.Skip
	if link.SkippedWrite || link.SkipUpTo != hook.Write { // a skipped atomic may have written
		f.writes++
	}
	link.SkippedWrite = false
}

func (r *Run) endSkip() {
	r.countSkipped()
	link.Skip, r.fairness.granted = 0, 0
}

// StepsSoFar is Steps, for use while the execution runs.
func (r *Run) StepsSoFar() int {
	r.countSkipped()
	return r.Steps
}
