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

// lane is the body of a goroutine: lane i of the scenario, or after those the close.
func (x *execution) lane(i int) {
	returned := false
	defer func() {
		if !returned {
			sim.Mute()                  // it is leaving the subject's code
			x.mistake.Store(&errGoexit) // if it is a panic, that is reported first
		}
		x.running.Add(-1)
	}()
	switch i {
	case 0:
		x.construct()
	case x.lanes.suffix():
		if x.running.Load() == 1 {
			x.checkInvariant()
		}
	case x.lanes.suffix() + 1:
		x.cleanUp()
	}
	if i <= x.lanes.suffix() {
		for n := x.lanes.bounds[i]; n < x.lanes.bounds[i+1] && !x.closing.Load() && !x.failed(); n++ {
			x.call(n)
		}
	}
	// The clean-up follows the last call at once if it can, so that it meets
	// whatever the subject's own goroutines are still doing.
	isLast := i == x.lanes.suffix() || i == 0 && x.lanes.bounds[1] == len(x.lanes.calls)
	if isLast && x.world.Exact() && x.traits.Cleanup && x.running.Load() == 1 && !x.closing.Load() && !x.failed() {
		x.closing.Store(true)
		x.snapshot()
		x.cleanUp()
	}
	returned = true
}

func (x *execution) construct() {
	x.inside.Store(&theConstructor)
	inst, err := x.script.New(x.world)
	x.inside.Store(nil)
	if err != nil {
		x.mistake.Store(&err)
		return
	}
	x.instance = inst
	x.made.Store(true)
}

func (x *execution) call(n int) {
	call, record := &x.lanes.calls[n], &x.records[n]
	if x.instance.Skip(n) {
		return
	}
	sleeps := call.Method == scenario.Sleep
	if !sleeps {
		x.world.Call(n, sim.Mix(x.seed, uint64(call.Salt)))
	}
	record.start = x.world.Mark()
	atomic.StoreInt64(&record.Start, x.world.Stamp())
	var err error
	if sleeps {
		x.world.Sleep(time.Duration(call.Args[0].N))
	} else {
		err = x.instance.Do(n)
		x.world.Returned(n)
	}
	if err != nil {
		x.fail(report.Assertion, n, fmt.Sprintf("%s failed: %v", x.script.Describe(n), err))
	}
	record.end = x.world.Mark()
	record.Spawned = record.end.Spawned
	atomic.StoreInt64(&record.End, x.world.Stamp())
	x.instance.Returned(n)
}

func (x *execution) checkInvariant() {
	if !x.traits.Invariant {
		return
	}
	sim.EndFaults()
	x.world.WaitQuiet()
	x.inside.Store(&theInvariant)
	if err := x.instance.Invariant(); err != nil {
		x.fail(report.Invariant, -1, err.Error())
	}
	x.inside.Store(nil)
}

func (x *execution) cleanUp() {
	sim.EndFaults()
	x.checkInvariant()
	if x.world.Exact() { // on real threads the root may be reading it
		x.cleanup = x.world.Mark()
	}
	x.instance.Unblock()
	x.inside.Store(&theCleanup)
	err := x.instance.Cleanup()
	if violation, ok := errors.AsType[Violation](err); ok {
		x.fail(report.Invariant, -1, violation.Error())
	} else if err != nil {
		x.fail(report.Assertion, -1, "Cleanup failed: "+err.Error())
	}
	x.inside.Store(nil)
}
