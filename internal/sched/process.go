package sched

import (
	"runtime"
	"runtime/debug"
)

// garbage is how much a small heap may grow between collections.
const garbage = 12 << 20

// maxKept is how many goroutines executions may leave between collections.
const maxKept = 512

var (
	kept      int
	collectAt uint64
	ballast   []byte
)

// collect collects garbage now, if it is due, so that none is collected within
// an execution, where an address used twice would look like a conflict. The
// ballast, which is never touched, keeps the runtime's own trigger far ahead.
func collect() {
	if link.Heap() < collectAt && kept < maxKept {
		return
	}
	if ballast == nil {
		debug.SetGCPercent(-1)
		ballast = make([]byte, 128<<20)
		debug.SetGCPercent(200)
	}
	if kept > 0 {
		link.Collect()
	} else {
		runtime.GC()
	}
	kept = 0
	collectAt = link.Heap() + max(Heap(), garbage)
}

// Heap returns the bytes in use.
func Heap() uint64 { return link.Heap() - uint64(len(ballast)) }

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
