package sim

import (
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// Epoch is when the first execution of this process starts, and each that has a model. It is a
// whole second, just after the midnight UTC that follows the real time.
var Epoch int64

const year = 365 * 24 * int64(time.Hour)

// never is later than any timer that is meant to go off.
func never() int64 { return Epoch + 100*year }

// A Move is a move of the clock, or several with no stamp taken between them.
type Move struct {
	To int64
	// Stamp is when it happened, and Quiet when the goroutines that it woke
	// had all come to rest.
	Stamp, Quiet int64
	// Stalled says that goroutines were runnable. Otherwise all that was due
	// before To had been done.
	Stalled bool
	// Leap says that a patient execution made it to reach far timers. It counts as stalled.
	Leap bool
	// Woken counts the subject's own goroutines that it woke.
	Woken int
}

// During reports whether a stamp fell while the subject was at the work that the move set off.
func (m *Move) During(stamp int64) bool {
	return m.Woken > 0 && m.Stamp < stamp && (m.Quiet == 0 || stamp < m.Quiet)
}

// A Clock says how time passed in an execution.
type Clock struct {
	Start int64
	Moves []Move
	// Ticks counts the moves since the last progress, or the start of the last wait.
	Ticks int
	// AllTicks counts them all. Leapt is when a patient wait first leapt, or 0.
	AllTicks int
	Leapt    int64
	// Drifted says that a steady clock had to move while goroutines were busy.
	Drifted bool
	// Held says that a choice held a goroutine. Stalled is the time that choices have let pass,
	// and Overstalled says that this is more than they may. Only a data race then counts.
	Held, Overstalled bool
	Stalled           time.Duration
	// ReadClock says that the subject looked at the time, and Timers has the
	// first few lengths of its timers.
	ReadClock bool
	Timers    []time.Duration
	// Timed says that the subject did more with the clock than sleep within calls.
	Timed bool
	// StalledMidway says that a stall fell within a call that had used the clock, or within the work of
	// one of the subject's goroutines. In a model's run, no time passes in the middle of such work.
	StalledMidway bool
	// SeveralInstants says that a model cannot imitate that stall by making a call at the earlier time.
	// That is so if the call had set a timer, used the clock again or met a second stall, and if the
	// work was a goroutine's of the subject.
	SeveralInstants bool

	// deadlines has the times of the next few timers, in order. Stopping a timer does not remove its time.
	deadlines  []int64
	stall      time.Duration // asked for, and not yet granted
	slept      int           // Ticks, when a goroutine last went to sleep
	sleepUntil int64         // when the last [Run.Sleep] ends
	// timerPassed says that Config.ClockTick has taken the clock past a timer, which is to go off when a
	// goroutine blocks.
	timerPassed bool
	hurried     bool  // see [Run.Hurry]
	polled      bool  // the clock was read since it last moved
	latestTimer int64 // the latest time for which any but a lasting goroutine has set a timer
}

// Now returns the virtual time, in nanoseconds since 1970.
func (r *Run) Now() int64 { return *link.Now }

// Sleep puts the calling goroutine to sleep, which is no use of the clock by the
// subject. However many timers go off meanwhile, [Run.Await] waits for it.
func (r *Run) Sleep(d time.Duration) {
	when := r.Now() + int64(d)
	r.running = link.Turn
	r.sleepUntil = max(r.sleepUntil, when)
	r.expect(when)
	time.Sleep(d)
}

// expect notes a timer that no step shows.
func (r *Run) expect(when int64) {
	if r.addDeadline(when) {
		link.Frame = 0
		r.record(&Event{Kind: hook.Timer, G: r.current.id, Arg: when})
	}
}

func (r *Run) usesClock(g *goroutine, e *Event) {
	g.readClockAgain = g.readClock
	r.ReadClock, g.readClock = true, true
	r.SeveralInstants = r.SeveralInstants || g.calling && g.stalled
	r.Timed = r.Timed || e.Kind == hook.Clock || !g.ours
	if e.Kind == hook.Clock {
		r.polled = true
		if r.config.ClockTick > 0 && link.Bubbles == 0 {
			*link.Now += int64(r.config.ClockTick)
			r.timerPassed = r.dropPassedDeadlines() || r.timerPassed
		}
		return
	}
	g.setTimer = true
	if d := time.Duration(e.Arg - r.Now()); d > 0 && e.Arg < never() {
		if len(r.Timers) < 8 && !slices.Contains(r.Timers, d) {
			r.Timers = append(r.Timers, d)
		}
		if !g.lasting {
			r.latestTimer = max(r.latestTimer, e.Arg)
		}
		r.addDeadline(e.Arg)
		r.notAlone()
	}
}

func (r *Run) addDeadline(when int64) bool {
	at, known := slices.BinarySearch(r.deadlines, when)
	if !known && at < 64 {
		r.deadlines = slices.Insert(r.deadlines[:min(len(r.deadlines), 64)], at, when)
	}
	return !known
}

// UntilDeadline returns the time until a timer is next due, or 0.
func (r *Run) UntilDeadline() time.Duration {
	if len(r.deadlines) == 0 {
		return 0
	}
	return time.Duration(r.deadlines[0] - r.Now())
}

func (r *Run) canStall() bool {
	return len(r.deadlines) > 0 && r.UntilDeadline() <= r.StallLeft()
}

// StallLeft returns how much more time may pass while a goroutine is runnable. None may in a
// bubble of synctest, which promises that.
func (r *Run) StallLeft() time.Duration {
	if link.Bubbles > 0 {
		return 0
	}
	return r.config.Stall - r.Stalled
}

// move moves the clock and runs the timers that are then due.
func (r *Run) move(to int64, stalled bool) {
	// This move replaces the last, if the only stamp since that was the one for its coming to rest.
	if last := len(r.Moves) - 1; last >= 0 && !stalled {
		if m := &r.Moves[last]; m.Quiet == r.stamp && m.Stamp+1 == r.stamp {
			r.Moves = r.Moves[:last]
		}
	}
	r.Moves = append(r.Moves, Move{To: to, Stamp: r.Stamp(), Stalled: stalled})
	r.show(&Event{Kind: Advance, Arg: to})
	r.SetClock(to)
	before := r.readyOfSubject()
	link.Fire()
	r.Moves[len(r.Moves)-1].Woken = r.readyOfSubject() - before
	if next := link.Next(); next != 0 && next < never() && r.config.Stall > 0 {
		r.expect(next) // a ticker sets itself again
	}
}

func (r *Run) readyOfSubject() (n int) {
	for _, id := range r.ready.ids {
		if !r.goroutines[id].ours {
			n++
		}
	}
	return n
}

// SetClock moves the clock and runs no timer.
func (r *Run) SetClock(to int64) {
	*link.Now = to
	r.dropPassedDeadlines()
	r.polled = false
	r.fairness.writes++
}

// dropPassedDeadlines reports whether there were any.
func (r *Run) dropPassedDeadlines() bool {
	passed, _ := slices.BinarySearch(r.deadlines, r.Now()+1)
	r.deadlines = slices.Delete(r.deadlines, 0, passed)
	return passed > 0
}

// RunTimers runs the timers that are due by the given time, in order, and lets the
// goroutines come to rest after each.
//
// A patient execution leaps through years, and a ticker from init would go off all the way. So when only
// timers of lasting goroutines are left, and they would go off very often, the clock goes straight to the
// given time. Their first few ticks are on time, as in an ordinary execution.
func (r *Run) RunTimers(by int64) {
	const fewTicks, manyTicks = 2 * FewTicks, 1000
	isOwn := func(id ID) bool { return !r.goroutines[id].lasting }
	from, lastOwn, ticks := r.Now(), r.Now(), int64(0)
	for next := link.Next(); next != 0 && next <= by && !r.stopped; next = link.Next() {
		r.AllTicks++
		ticks++
		// A ticker of this execution has at most this period, so after a longer silence there is none.
		longestPeriod := max(r.latestTimer-r.Start, 0)
		ownAreOver := next-max(lastOwn, r.latestTimer) > longestPeriod
		meanPeriod := (next - from) / ticks
		veryMany := r.AllTicks > manyTicks || ticks > fewTicks && meanPeriod < (by-from)/manyTicks
		if r.config.Patient && ownAreOver && veryMany {
			next = by
		}
		r.SetClock(max(next, r.Now()))
		link.Fire()
		if slices.ContainsFunc(r.ready.ids, isOwn) {
			lastOwn = r.Now()
		}
		r.Settle()
	}
}

// grantStall lets the time pass that a stall asked for, and notes whose work it interrupts.
func (r *Run) grantStall() {
	for _, g := range r.goroutines[1:] {
		working := g.state == runnable || g.state == held || g.state == blocked && r.Describe(g.id).OnMutex()
		inSubjectsWork := working && !g.ours
		inTimedCall := g.calling && g.readClock
		if inSubjectsWork || inTimedCall {
			r.StalledMidway = true
		}
		// A reading is noted before its step, so the stall may lie between the two.
		betweenReadings := g.readClockAgain && g.next.Kind == hook.Clock
		if inSubjectsWork || g.calling && (g.stalled || g.setTimer || betweenReadings) {
			r.SeveralInstants = true
		}
		g.stalled = inTimedCall
	}
	stall := r.stall
	r.stall, r.Stalled = 0, r.Stalled+stall
	r.move(r.Now()+int64(stall), true)
}

// cameToRest closes the moves whose effects were still under way.
func (r *Run) cameToRest() {
	for i := len(r.Moves) - 1; i >= 0 && r.Moves[i].Quiet == 0; i-- {
		r.Moves[i].Quiet = r.Stamp()
	}
}

// Hurry has sleeps within calls end as soon as nothing else can run, with no step
// of the root's. It is for a subject that cannot tell the time.
func (r *Run) Hurry() { r.hurried = true }

// hurry ends the next sleep, and reports whether it did. It stops at a limit, since a call that
// polls would sleep again and again.
func (r *Run) hurry() bool {
	limit := 200
	if r.config.Patient {
		limit = sleepTicks
	}
	next := link.Next()
	if next == 0 || next >= never() || r.Ticks >= limit {
		r.Impatient = r.Impatient || next != 0
		return false
	}
	r.Ticks++
	r.SetClock(max(next, r.Now()))
	link.Fire()
	return true
}
