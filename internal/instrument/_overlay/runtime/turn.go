package runtime

// This file keeps controlled goroutines to one at a time. They are the members
// of one synctest bubble, which gives them a virtual clock, and they run in a
// process with a single P.

import (
	"internal/goarch"
	"unsafe"
)

// unravelState is the part of a g that belongs to the scheduler.
type unravelState struct {
	id    int32
	muted int32
	armed bool
}

var (
	//go:linkname unravel
	unravel       unravelLink
	unravelBubble synctestBubble
	unravelStrays gQueue // woken by goroutines that did not have the turn
	unravelWorker bool
)

func init() {
	if unravelWorker = gogetenv("UNRAVEL_WORKER") != ""; unravelWorker {
		// A held goroutine may be between taking the address of a local as a
		// uintptr and using it, so its stack has to stay where it is.
		debug.gcshrinkstackoff = 1
		// Growing a stack costs more than the rest of a short execution.
		startingStackSize = 16 << 10
	}
	u := &unravel
	u.Self = func() unravelG { return unravelHandle(getg()) }
	u.Go = func(f func()) {
		gp := getg()
		outer := gp.bubble
		systemstack(func() {
			gp.bubble = &unravelBubble
			newg := newproc1(*(**funcval)(unsafe.Pointer(&f)), gp, 0, false, waitReasonZero)
			gp.bubble = outer
			newg.unravel.muted = 1
			runqput(gp.m.p.ptr(), newg, true)
		})
	}
	u.Switch = func() { mcall(unravelSwitch) }
	u.Point, u.Mute = unravelPoint, unravelMute
	u.Arm = func() { getg().unravel.armed = true }
	u.Strays = func() {
		for gp := unravelStrays.pop(); gp != nil; gp = unravelStrays.pop() {
			gp.unravel.id = unravel.Ready(unravelHandle(gp), gp.unravel.id)
		}
	}
	u.Callers = func(g unravelG, pcs []uintptr) (n int) {
		systemstack(func() { n = gcallers(unravelGoroutine(g), 0, pcs) })
		return n
	}
	u.Origin = func(g unravelG) uintptr { return unravelGoroutine(g).gopc }
	u.Heap = func() uint64 { return gcController.heapLive.Load() }
	u.Waiting = func() string {
		if gp := unravelGoroutine(unravel.Turn); gp != nil {
			switch readgstatus(gp) &^ _Gscan {
			case _Gwaiting:
				return gp.waitreason.String()
			case _Gsyscall:
				return "system call"
			}
		}
		return ""
	}
	u.Dispose, u.Collect = unravelDispose, unravelCollect
	u.Now = &unravelBubble.now
	u.Fire, u.Next, u.Reset = unravelFire, unravelNext, unravelReset
}

//go:nosplit
func unravelHandle(gp *g) unravelG { return unravelG(unsafe.Pointer(gp)) }

//go:nosplit
func unravelGoroutine(h unravelG) *g { return guintptr(h).ptr() }

// unravelInside reports whether the caller is a controlled goroutine. The
// collector takes a goroutine out of its bubble while it works on its stack.
//
//go:nosplit
func unravelInside() bool { return getg().bubble == &unravelBubble }

// unravelLive reports whether the caller takes steps.
//
//go:linkname unravelLive
//go:nosplit
func unravelLive() bool {
	gp := getg()
	return gp.bubble == &unravelBubble && gp.unravel.muted == 0
}

//go:linkname unravelMute
//go:nosplit
func unravelMute(delta int32) { getg().unravel.muted += delta }

//go:linkname unravelDisarm
func unravelDisarm() (armed bool) {
	gp := getg()
	armed, gp.unravel.armed = gp.unravel.armed, false
	return armed
}

// unravelPoint shows a step to the scheduler and waits for the turn to take
// it. It never moves the stack: a caller may hold a stack address in a uintptr.
//
//go:linkname unravelPoint
//go:nosplit
//go:noinline
func unravelPoint(kind unravelKind, addr uintptr, arg int64) {
	gp, u := getg(), &unravel
	if gp.bubble != &unravelBubble || gp.unravel.muted != 0 || addr-gp.stack.lo < gp.stack.hi-gp.stack.lo {
		return
	}
	if mp := gp.m; mp.locks != 0 || mp.curg != gp || mp.mallocing != 0 || mp.preemptoff != "" {
		return
	}
	if md := &firstmoduledata; addr-md.covctrs < md.ecovctrs-md.covctrs {
		return
	}
	if u.Skip > 0 && (kind <= unravelSwap || kind == unravelChanged && arg == 0 || kind == unravelAcquired) {
		u.Skip--
		return
	}
	// Library functions lie between the user's code and most hooks.
	depth := 5
	if kind <= unravelWrite {
		depth = 2
	}
	site := uintptr(0)
	for fp := getfp(); fp != 0 && depth > 0; fp, depth = *(*uintptr)(unsafe.Pointer(fp)), depth-1 {
		site = site*31 + *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize)) - firstmoduledata.text
	}
	u.Kind, u.Addr, u.Arg, u.Site = kind, addr, arg, site
	systemstack(unravelStep)
	if u.Turn != unravelHandle(gp) {
		mcall(unravelSwitch)
	}
}

func unravelStep() { unravel.Step() }

// unravelSwitch holds gp, runnable but on no queue, and runs unravel.Turn.
func unravelSwitch(gp *g) {
	next := unravelGoroutine(unravel.Turn)
	casgstatus(gp, _Grunning, _Grunnable)
	dropg()
	if gp.lockedm != 0 || next.lockedm != 0 {
		runqput(getg().m.p.ptr(), next, true)
		schedule()
	}
	execute(next, true)
}

// unravelHold reports whether gp, which has become runnable, must wait.
func unravelHold(gp *g) bool {
	u := &unravel
	if u.Turn == 0 || u.Turn == unravelHandle(gp) {
		return false
	}
	waker := getg().m.curg
	switch inTurn := u.Turn == unravelHandle(waker); {
	case gp.bubble != &unravelBubble:
		if inTurn && waker.bubble == &unravelBubble && waker.unravel.muted == 0 && !isSystemGoroutine(gp, false) {
			u.Outsider = gp.startpc
		}
		return false
	case inTurn:
		gp.unravel.id = u.Ready(unravelHandle(gp), gp.unravel.id)
	default:
		if unravelStrays.pushBack(gp); waker != nil {
			u.Outsider = waker.startpc
		}
	}
	return true
}

// unravelStatus passes the turn on when its holder blocks or exits. A wait for
// the collector, the network or a system call keeps the turn.
func unravelStatus(gp *g, oldval, newval uint32) {
	u := &unravel
	if newval == _Gdead {
		gp.unravel = unravelState{}
	}
	if oldval != _Grunning || u.Turn != unravelHandle(gp) {
		return
	}
	switch why := gp.waitreason; {
	case newval == _Gdead:
		u.Blocked("")
	case newval == _Gwaiting && (why.isIdleInSynctest() || why.isSyncWait() || why.isChanWait()):
		u.Blocked(why.String())
	default:
		return
	}
	runqput(getg().m.p.ptr(), unravelGoroutine(u.Turn), true)
}

// unravelCoroswitch makes a coroutine and its caller one goroutine to the scheduler.
func unravelCoroswitch(gp *g) {
	if next := gp.coroarg.gp.ptr(); next != nil && unravel.Turn == unravelHandle(gp) {
		next.unravel, next.bubble = gp.unravel, gp.bubble
		unravel.Turn = unravelHandle(next)
	}
}

// unravelFatal ends the execution, where the runtime would end the process.
func unravelFatal(value any) {
	if gp := getg(); unravelInside() && gp.m.locks == 0 {
		gp.unravel.muted = 1
		unravel.Panic(value)
	}
}

func unravelPreprintpanics(p *_panic) {
	if unravelInside() && getg().m.locks == 0 {
		runningPanicDefers.Add(-1)
		unravelFatal(p.arg)
	}
	preprintpanics(p)
}
