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

var collectAt uint64

// collect collects garbage now, if it is due, so that none is collected within
// a short execution, where an address used twice would look like a conflict.
func collect() {
	switch {
	case collectAt == 0:
	case link.Heap() < collectAt && leftovers.blocked < maxKept:
		return
	case leftovers.blocked > 0:
		link.Collect()
	default:
		runtime.GC()
	}
	collectAt, leftovers.blocked = link.Heap()+max(link.Heap(), garbage), 0
	postponeCollection()
}

// postponeCollection keeps the runtime's own trigger far ahead.
func postponeCollection() {
	const ahead, leastHeap = 256 << 20, 4 << 20
	debug.SetGCPercent(200 + int(100*ahead/max(link.Heap(), leastHeap)))
}

// Heap returns the bytes in use.
func Heap() uint64 { return link.Heap() }

// Collections counts the garbage collections that have ended. After one, an address may be another object's.
func Collections() uint32 { return *link.Cycles }
