package runtime

// This file puts a worker under the scheduler before its first package is initialized,
// and lets controlled goroutines deal with what is outside the process.

import (
	"internal/runtime/atomic"
	_ "unsafe"
)

// unravelStart is the scheduler's main loop. The linker fills it in from package sim,
// if the program has that, so that it is there before any init has run.
//
//go:linkname unravelStart
var unravelStart func(*unravelLink)

// unravelTakeOver makes the main goroutine the first controlled one. It is called before
// the runtime's own init, which finds out whether this is a worker, and before the rest.
func unravelTakeOver() {
	if unravelWorker && unravelStart != nil && unravel.Step == nil {
		go unravelRoot() // by its name a system goroutine, which no traceback shows
		getg().unravel.Lasting = true
		unravelReturn(true)
	}
}

func unravelRoot() { unravelStart(&unravel) }

// unravelControl takes the caller into the bubble or out of it, and leaves the turn
// as it is. So a goroutine that steps out holds up all others, even while it blocks.
//
//go:linkname unravelControl
func unravelControl(on bool) (was bool) {
	gp := getg()
	was = unravelInside()
	if on == was {
		return was
	}
	gp.bubble, gp.timer = nil, nil // the timer of time.Sleep is either real or virtual
	if on {
		gp.bubble = &unravelBubble
	}
	return was
}

// unravelLeave gives up the turn and control, for a wait that the kernel ends. It
// reports whether there was any to give up, for unravelReturn.
//
//go:linkname unravelLeave
func unravelLeave() bool {
	if !unravelInside() {
		return false
	}
	gp := getg()
	systemstack(func() {
		unravel.Blocked(unravelOutside)
		gp.bubble, gp.timer = nil, nil
		runqput(gp.m.p.ptr(), unravelGoroutine(unravel.Turn), true)
	})
	return true
}

// unravelReturn waits until the scheduler has time for the caller again.
//
//go:linkname unravelReturn
func unravelReturn(left bool) {
	if left {
		unravelControl(true)
		mcall(unravelBecomeStray)
	}
}

func unravelBecomeStray(gp *g) {
	casgstatus(gp, _Grunning, _Grunnable)
	dropg()
	unravelStrays.pushBack(gp)
	schedule()
}

func unravelPoll() {
	if netpollinited() {
		systemstack(func() {
			ready, delta := netpoll(0)
			injectglist(&ready)
			netpollAdjustWaiters(delta)
		})
	}
	Gosched()
}

// unravelSignals counts the signals that have arrived.
var unravelSignals atomic.Uint32

// unravelSignalsSoFar returns a number for unravelAwaitSignal.
//
//go:linkname unravelSignalsSoFar
func unravelSignalsSoFar() uint32 { return unravelSignals.Load() }

// unravelAwaitSignal waits until a signal that the process has sent to itself has gone
// to its channels. Otherwise the virtual clock would run on before it came.
//
//go:linkname unravelAwaitSignal
func unravelAwaitSignal(before uint32) {
	if !unravelInside() || !sig.inuse {
		return
	}
	defer unravelControl(unravelControl(false))
	for waited := 0; waited < 1000 && unravelSignals.Load() == before; waited++ {
		usleep(100)
	}
	usleep(100) // the handler counts a signal before it queues it
	signalWaitUntilIdle()
}

// unravelGoControlled is set by package sync to a function that starts a goroutine. One that the
// runtime starts is a system goroutine, and joins no bubble.
//
//go:linkname unravelGoControlled
var unravelGoControlled func(f func())
