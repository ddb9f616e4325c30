package run

import (
	"time"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/network"
)

// A World runs the goroutines of one execution. The methods are those of
// [sim.Run], which real threads imitate as far as they can.
type World interface {
	// Together says that the next n goroutines are to start at once.
	Together(n int)
	Go(f func()) sim.ID
	Settle()
	Await(ticks int, done func() bool)
	Over() bool
	// Exact reports whether a wait that ends has seen the goroutines blocked for good. Real
	// threads can only guess that, by waiting, and leave leaks to their runner.
	Exact() bool
	Left() int
	Remaining() []sim.Goroutine

	Self() sim.ID
	Mark() sim.Mark
	Stamp() int64
	Call(n int, seed uint64)
	Returned(n int)
	WaitQuiet()
	Sleep(d time.Duration)

	ModelControls
}

// ModelControls let a model's run follow the order of timers and calls that an execution had.
// On real threads they do nothing.
type ModelControls interface {
	Serial(on bool)
	SetClock(to int64)
	RunTimers(by int64)
	Describe(id sim.ID) sim.Goroutine
	Working(id sim.ID) bool
	SuspendWhenWoken(id sim.ID, on bool)
	Hurry()
}

// AwaitExits lets time run on until the goroutines that are left have gone, as far as gone cares.
// A connection that nothing refers to any more would be closed by its finalizer, and is here too.
func AwaitExits(w World, gone func() bool) {
	EndNodes(w)
	w.Await(sim.ManyTicks, gone)
	for !w.Over() && !gone() && network.CloseDropped() {
		w.Await(sim.ManyTicks, gone)
	}
}
