package subject

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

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
			sim.Mute() // it is leaving the subject's code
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
		x.w.Call(n, sim.Mix(x.seed, uint64(call.Salt)))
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
		record.endEvent, record.Spawned = len(x.run.Events), x.run.Spawned()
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
