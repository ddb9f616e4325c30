package engine

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/sched"
)

// A plan is a scenario laid out for running.
type plan struct {
	script Script
	traits Traits
	seed   uint64
	calls  []scenario.Call
	// Lane i has the calls from bounds[i] up to bounds[i+1]. The first lane is
	// the prefix and the last is the suffix.
	bounds []int
}

func newPlan(p Program, c scenario.Case, env *Env) (*plan, error) {
	script, err := p.Bind(c, env)
	if err != nil {
		return nil, err
	}
	pl := &plan{script: script, traits: script.Traits(), seed: c.Seed, calls: c.Scenario.Calls(), bounds: []int{0}}
	for i, lane := range c.Scenario.Lanes() {
		pl.bounds = append(pl.bounds, pl.bounds[i]+len(lane))
	}
	return pl, nil
}

func (p *plan) suffix() int { return len(p.bounds) - 2 }

// An execution is one run of a plan. On real threads its lanes may outlive it, so
// what they share with the root is atomic.
type execution struct {
	*plan
	env *Env
	w   World
	run *sched.Run // the same as w, or nil on real threads

	inst     Instance
	made     atomic.Bool // inst is set
	records  []Record
	lanes    []func()
	running  atomic.Int32 // lanes that have not ended
	closing  atomic.Bool  // no more calls start
	finding  atomic.Pointer[Finding]
	mistake  atomic.Pointer[error]
	inside   atomic.Pointer[string] // the part of the set-up that is running
	finished func() bool

	history History
	// cleaner is the goroutine of the clean-up, if that began, at cleanupEvent.
	cleaner      sched.ID
	cleanupEvent int
	// remaining has the goroutines that the finding is about.
	remaining []remnant
	tracing   bool
	patient   bool
}

func newExecution(p *plan, env *Env) *execution {
	x := &execution{plan: p, env: env, records: make([]Record, len(p.calls))}
	x.history.Calls = make([]Record, len(p.calls))
	x.finished = func() bool { return x.running.Load() == 0 || x.failed() }
	for i := range p.suffix() + 2 {
		x.lanes = append(x.lanes, func() { x.lane(i) })
	}
	return x
}

func (x *execution) failed() bool { return x.finding.Load() != nil || x.mistake.Load() != nil }

func (x *execution) fail(kind report.Kind, call int, message string) {
	x.finding.CompareAndSwap(nil, &Finding{Kind: kind, Call: call, Message: message})
}

// perform runs the phases in w: each starts when the one before has ended, or is
// blocked for good.
func (x *execution) perform(w World) {
	x.w = w
	x.run, _ = w.(*sched.Run)
	x.remaining, x.cleaner = nil, sched.Root
	clear(x.records)
	x.made.Store(false)
	x.closing.Store(false)
	x.running.Store(0)
	x.finding.Store(nil)
	x.inside.Store(nil)

	ticks := sched.ManyTicks
	if x.traits.MayBlock {
		ticks = sched.FewTicks
	}
	last := x.suffix()
	x.phase(ticks, 0, 1)
	if !x.made.Load() && !x.over() {
		w.Await(sched.ManyTicks, x.finished)
	}
	if x.made.Load() && !x.closing.Load() {
		x.phase(ticks, 1, last)
		if x.bounds[last] < x.bounds[last+1] {
			x.phase(ticks, last, last+1)
		}
	}
	if !x.over() && x.running.Load() > 0 && x.traits.MayBlock && !x.closing.Load() {
		x.waitLonger()
	}
	if x.closing.Load() { // the last lane has gone on to the clean-up
		w.Await(sched.ManyTicks, x.finished)
		x.afterClose(false)
		return
	}
	x.closing.Store(true)
	x.snapshot()
	if x.over() {
		return
	}
	if x.running.Load() > 0 {
		x.noteRemaining()
		x.hung()
	}
	if x.made.Load() && (x.traits.Invariant || x.traits.Cleanup || x.traits.MayBlock && x.run == nil) {
		x.close()
	}
}

func (x *execution) over() bool { return x.w.Over() || x.failed() }

func (x *execution) phase(ticks, from, to int) {
	if x.over() || from == to {
		return
	}
	if t, ok := x.w.(*threads); ok {
		t.together(to - from)
	}
	x.running.Add(int32(to - from))
	for _, lane := range x.lanes[from:to] {
		x.w.Go(lane)
	}
	x.w.Await(ticks, x.finished)
}

// waitLonger gives blocked calls more time before they are judged. Real threads
// get it only if they are about to be blamed, since real time is dear.
func (x *execution) waitLonger() {
	if x.run == nil {
		x.snapshot()
		if f, err := x.script.Judge(&x.history, x.inst); f == nil && err == nil {
			return
		}
	} else if !x.patient {
		return
	}
	x.w.Await(sched.ManyTicks, x.finished)
}

// hung fails the execution if it is the set-up that has not returned.
func (x *execution) hung() {
	if part := x.inside.Load(); part != nil {
		x.fail(report.Deadlock, -1, *part+" never returned")
	}
}

// close checks the invariant, cleans up and looks for leaks. Calls that are still
// blocked rule out all three: none is promised to work beside them.
func (x *execution) close() {
	if x.over() {
		return
	}
	blocked := x.running.Load() > 0
	if blocked {
		x.w.Go(x.inst.Unblock)
		if x.w.Settle(); x.running.Load() > 0 {
			return
		}
	}
	last := len(x.lanes) - 1
	x.phase(sched.ManyTicks, last, last+1)
	x.afterClose(blocked)
}

func (x *execution) afterClose(blocked bool) {
	switch {
	case x.over():
	case x.running.Load() > 0:
		x.noteRemaining()
		x.hung()
	case x.traits.Cleanup && x.run != nil && x.run.Live() > 0:
		x.run.Await(sched.ManyTicks, func() bool { return len(x.run.Remaining()) == 0 })
		if left := len(x.run.Remaining()); left > 0 && !x.over() && !blocked {
			x.noteRemaining()
			x.fail(report.Leak, -1, report.Count(left, "goroutine")+x.leftAfter())
		}
	}
}

func (p *plan) leftAfter() string {
	if p.traits.Whole {
		return " left after the function returned"
	}
	return " left after Cleanup"
}

var (
	theConstructor = "the constructor"
	theInvariant   = "the invariant"
	theCleanup     = "Cleanup"

	errGoexit = errors.New("the subject called runtime.Goexit, as Fatal and Skip of the test's own *testing.T do")
)

// lane is the body of a goroutine: lane i of the plan, or after those the close.
func (x *execution) lane(i int) {
	returned := false
	defer func() {
		if !returned {
			sched.Mute() // it is leaving the subject's code
		}
		if !returned && !x.traits.Whole { // if it is a panic, that is reported first
			x.mistake.Store(&errGoexit)
		}
		x.running.Add(-1)
	}()
	switch i {
	case 0:
		x.construct()
	case x.suffix():
		if x.running.Load() == 1 {
			x.checkInvariant()
		}
	case x.suffix() + 1:
		x.cleanUp()
	}
	if i <= x.suffix() {
		for n := x.bounds[i]; n < x.bounds[i+1] && !x.closing.Load() && !x.failed(); n++ {
			x.call(n)
		}
	}
	// The clean-up follows the last call at once if it can, so that it meets
	// whatever the subject's own goroutines are still doing.
	isLast := i == x.suffix() || i == 0 && x.bounds[1] == len(x.calls)
	if isLast && x.run != nil && x.traits.Cleanup && !x.traits.Whole && x.running.Load() == 1 && !x.closing.Load() && !x.failed() {
		x.closing.Store(true)
		x.snapshot()
		x.cleanUp()
	}
	returned = true
}

func (x *execution) construct() {
	x.inside.Store(&theConstructor)
	inst, err := x.script.New(x.w)
	x.inside.Store(nil)
	if err != nil {
		x.mistake.Store(&err)
		return
	}
	x.inst = inst
	x.made.Store(true)
}

func (x *execution) call(n int) {
	call, record := &x.calls[n], &x.records[n]
	if x.inst.Skip(n) {
		return
	}
	sleeps := call.Method == scenario.Sleep
	if !sleeps {
		x.w.Call(n, sched.Mix(x.seed, uint64(call.Salt)))
	}
	if x.run != nil {
		record.g, record.startEvent = x.run.Self(), len(x.run.Events)
	}
	atomic.StoreInt64(&record.Start, x.w.Stamp())
	var err error
	if sleeps {
		x.w.Sleep(time.Duration(call.Args[0].N))
	} else {
		err = x.inst.Do(n)
		x.w.Returned(n)
	}
	if err != nil {
		x.fail(report.Assertion, n, fmt.Sprintf("%s failed: %v", x.script.Describe(n), err))
	}
	if x.run != nil {
		record.endEvent = len(x.run.Events)
	}
	atomic.StoreInt64(&record.End, x.w.Stamp())
	x.inst.Returned(n)
}

func (x *execution) checkInvariant() {
	if !x.traits.Invariant {
		return
	}
	x.w.WaitQuiet()
	x.inside.Store(&theInvariant)
	if err := x.inst.Invariant(); err != nil {
		x.fail(report.Invariant, -1, err.Error())
	}
	x.inside.Store(nil)
}

func (x *execution) cleanUp() {
	if x.checkInvariant(); x.run != nil {
		x.cleaner, x.cleanupEvent = x.run.Self(), len(x.run.Events)
	}
	x.inst.Unblock()
	x.inside.Store(&theCleanup)
	err := x.inst.Cleanup()
	if violation, ok := errors.AsType[Violation](err); ok {
		x.fail(report.Invariant, -1, violation.Error())
	} else if err != nil {
		x.fail(report.Assertion, -1, "Cleanup failed: "+err.Error())
	}
	x.inside.Store(nil)
}

// snapshot copies the history so far.
func (x *execution) snapshot() {
	h := &x.history
	if x.run == nil {
		// A call that ends during the copy may have been seen by one that has
		// been copied, so the history is cut at one instant.
		h.Last = x.w.Stamp()
		for n := range x.records {
			start, end := atomic.LoadInt64(&x.records[n].Start), atomic.LoadInt64(&x.records[n].End)
			h.Calls[n] = Record{Start: start, End: end}
			if end > h.Last {
				h.Calls[n].End = 0
			}
			if start > h.Last {
				h.Calls[n].Start = 0
			}
		}
		return
	}
	copy(h.Calls, x.records)
	h.Moves, h.Last = append(h.Moves[:0], x.run.Moves...), x.run.Stamp()
	h.Timeless = x.run.ReadClock && !x.run.Timed
	h.Torn, h.Preempted = x.run.Torn && x.run.Timed && !x.env.JudgeStalls, x.run.Preemptions > 0
	for n := range h.Calls {
		if c := &h.Calls[n]; c.End > c.Start+1 {
			c.Early = tookEffectEarly(x.run.Events[c.startEvent:c.endEvent], c.g)
		}
	}
}

// tookEffectEarly guesses from the events during a call of g that was interrupted:
// it did if it wrote nothing afterwards.
func tookEffectEarly(events []sched.Event, g sched.ID) bool {
	for i := len(events) - 1; i >= 0 && events[i].G == g; i-- {
		if events[i].Wrote || events[i].Kind == hook.Lock || events[i].Kind == hook.Acquired {
			return false
		}
	}
	return true
}
