package runtime

// This file says which goroutines a test can see and how, and which of an execution's can never be woken.

import "internal/stringslite"

func init() {
	unravel.FindLeaks = goroutineLeakGC
	unravel.Leaked = func(h unravelG) bool { return readgstatus(unravelGoroutine(h))&^_Gscan == _Gleaked }
}

// unravelVisible leaves out the root and a worker's own goroutines. Within an execution it also leaves
// out those that earlier ones left, which are for TestMain to find.
func unravelVisible(gp *g) bool {
	if !unravel.Executing {
		return gp.bubble == &unravelBubble || gp.unravel.Name != 0 && !isSystemGoroutine(gp, false)
	}
	controlled := gp.bubble == &unravelBubble || gp.unravel.Name != 0 && gp.waitreason == waitReasonIOWait
	return controlled && (gp.unravel.Lasting || gp.unravel.Execution == unravel.Execution)
}

func unravelCountGoroutines() (n int) {
	forEachGRace(func(gp *g) {
		if unravelVisible(gp) {
			n++
		}
	})
	return n
}

// unravelOwnBubble stands in a traceback for a bubble that the test itself has started.
var unravelOwnBubble synctestBubble

// unravelShownBubble returns the bubble that a traceback names for gp, which is never the scheduler's.
func unravelShownBubble(gp *g) *synctestBubble {
	switch {
	case gp.bubble != &unravelBubble:
		return gp.bubble
	case gp.unravel.Lineage.Bubble == 0:
		return nil
	}
	unravelOwnBubble.id = uint64(gp.unravel.Lineage.Bubble)
	return &unravelOwnBubble
}

// unravelShownReason returns what gp waits for, in the words of plain Go.
func unravelShownReason(gp *g) string {
	if unravelShownBubble(gp) == nil {
		return stringslite.TrimSuffix(gp.waitreason.String(), " (durable)")
	}
	return gp.waitreason.String()
}
