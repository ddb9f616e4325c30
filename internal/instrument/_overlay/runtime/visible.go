package runtime

// This file says which goroutines an execution can see, and which of its own can never be woken.

func init() {
	unravel.FindLeaks = goroutineLeakGC
	unravel.Leaked = func(h unravelG) bool { return readgstatus(unravelGoroutine(h))&^_Gscan == _Gleaked }
}

// unravelInExecution leaves out the root, a worker's own goroutines, and those that earlier executions left.
func unravelInExecution(gp *g) bool {
	controlled := gp.bubble == &unravelBubble || gp.unravel.Name != 0 && gp.waitreason == waitReasonIOWait
	return unravel.Executing && controlled && (gp.unravel.Lasting || gp.unravel.Execution == unravel.Execution)
}

func unravelCountGoroutines() (n int) {
	forEachGRace(func(gp *g) {
		if unravelInExecution(gp) {
			n++
		}
	})
	return n
}
