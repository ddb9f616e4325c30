package sim

import (
	"runtime"
	"runtime/debug"
)

const (
	// garbage is how much a small heap may grow between collections.
	garbage = 8 << 20
	// maxKept is how many goroutines executions may leave between collections.
	maxKept = 512
)

var (
	collectAt uint64
	kept      int
)

// collect collects garbage now, if it is due, so that none is collected within
// an execution, where an address used twice would look like a conflict.
func collect() {
	switch {
	case collectAt == 0:
	case link.Heap() < collectAt && kept < maxKept:
		return
	case kept > 0:
		link.Collect()
	default:
		runtime.GC()
	}
	live := max(link.Heap(), 4<<20)
	collectAt, kept = link.Heap()+max(live, garbage), 0
	// Keep the runtime's own trigger far ahead.
	debug.SetGCPercent(200 + int(100*(256<<20)/live))
}

// Heap returns the bytes in use.
func Heap() uint64 { return link.Heap() }

// A Pulse is a glimpse of the scheduler from outside.
type Pulse struct {
	epoch uint64
	steps int
	skip  int32
	// Inside says that a controlled goroutine has the turn.
	Inside bool
	// Waiting is what it waits for, if it is not running.
	Waiting string
}

// TakePulse may be called from any goroutine. If two pulses are equal, no step
// was taken between them.
func TakePulse() Pulse {
	r := &theRun
	if r.current == nil || r.current.id == Root {
		return Pulse{epoch: link.Epoch}
	}
	return Pulse{epoch: link.Epoch, steps: r.Steps, skip: link.Skip, Inside: true, Waiting: link.Waiting()}
}

// Stuck returns the stack of the goroutine that has the turn. The caller is
// another, so that one is not running.
func Stuck() Stack {
	pcs := make([]uintptr, 48)
	return pcs[:link.Callers(link.Turn, pcs)]
}
