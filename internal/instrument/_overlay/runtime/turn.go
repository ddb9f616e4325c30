package runtime

// This file keeps controlled goroutines to one at a time. They are the members
// of one synctest bubble, which gives them a virtual clock, and they run in a
// process with a single P.

import (
	"internal/goarch"
	"unsafe"
)

var (
	//go:linkname unravel
	unravel       unravelLink
	unravelBubble synctestBubble
	unravelStrays gQueue // woken by goroutines that did not have the turn
	unravelWorker bool
)

func init() {
	unravelWorker = gogetenv("UNRAVEL_WORKER") != ""
	if unravelWorker {
		// A held goroutine may be between taking the address of a local as a
		// uintptr and using it, so its stack has to stay where it is.
		debug.gcshrinkstackoff = 1
		// Growing a stack costs more than the rest of a short execution.
		startingStackSize = 16 << 10
	}
	u := &unravel
	u.Self = func() unravelG { return unravelHandle(getg()) }
	u.State = func(g unravelG) *unravelState { return &unravelGoroutine(g).unravel }
	u.Go = func(f func()) {
		gp := getg()
		outer := gp.bubble
		systemstack(func() {
			gp.bubble = &unravelBubble
			newg := newproc1(*(**funcval)(unsafe.Pointer(&f)), gp, 0, false, waitReasonZero)
			gp.bubble = outer
			newg.unravel = unravelState{Muted: 1}
			runqput(gp.m.p.ptr(), newg, true)
		})
	}
	u.Switch = func() { mcall(unravelSwitch) }
	u.Point, u.Mute = unravelPoint, unravelMute
	u.Arm = func() { getg().unravel.Armed = true }
	u.Strays = func() {
		for gp := unravelStrays.pop(); gp != nil; gp = unravelStrays.pop() {
			unravel.Firing = 0
			unravel.Ready(unravelHandle(gp), &gp.unravel)
		}
	}
	u.Stray = func(g unravelG) { unravelStrays.pushBack(unravelGoroutine(g)) }
	u.Control, u.Poll = unravelControl, unravelPoll
	u.Cycles = &memstats.numgc
	u.Locate = func(pc uintptr) (string, uintptr) {
		f := findfunc(pc - 1)
		if !f.valid() {
			return "", pc
		}
		return funcname(f), f.entry()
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

// unravelExecuting reports whether the caller takes part in an execution.
//
//go:nosplit
func unravelExecuting() bool { return unravelInside() && unravel.Executing }

// unravelLive reports whether the caller takes steps.
//
//go:linkname unravelLive
//go:nosplit
func unravelLive() bool {
	gp := getg()
	return gp.bubble == &unravelBubble && gp.unravel.Muted == 0
}

//go:linkname unravelMute
//go:nosplit
func unravelMute(delta int32) {
	gp := getg()
	gp.unravel.Muted += delta
	if gp.bubble == &unravelBubble {
		unravel.WasMuted = true
	}
}

//go:linkname unravelDisarm
func unravelDisarm() (armed bool) {
	gp := getg()
	armed, gp.unravel.Armed = gp.unravel.Armed, false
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
	if gp.bubble != &unravelBubble || gp.unravel.Muted != 0 || addr-gp.stack.lo < gp.stack.hi-gp.stack.lo {
		return
	}
	if u.Skip > 0 && gp.m.locks == 0 && !unravelIsCounter(addr) {
		addsToAtomic := kind == unravelChanged && arg == 0 || kind == unravelAcquired
		if kind <= u.SkipUpTo || addsToAtomic && u.SkipUpTo == unravelSwap {
			u.Skip--
			u.SkippedWrite = u.SkippedWrite || kind == unravelWrite
			return
		}
	}
	mp := gp.m
	if mp.curg != gp || mp.mallocing != 0 || mp.preemptoff != "" || unravelIsCounter(addr) {
		return
	}
	// The runtime's own locks hide plain accesses. An atomic operation under one is
	// in code that has pinned itself to its P, as atomic.Value does.
	u.Pinned = mp.locks != 0
	if u.Pinned && (kind < unravelLoad || kind > unravelSwap) && kind != unravelChanged {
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
	u.Kind, u.Addr, u.Arg, u.Site, u.Frame = kind, addr, arg, site, getfp()
	systemstack(unravelStep)
	if u.Turn != unravelHandle(gp) {
		mcall(unravelSwitch)
	}
}

// unravelIsCounter reports whether addr is that of a counter of go test -cover.
//
//go:nosplit
func unravelIsCounter(addr uintptr) bool {
	return addr-firstmoduledata.covctrs < firstmoduledata.ecovctrs-firstmoduledata.covctrs
}

// unravelChooseRare reports whether the runtime is to do the less usual of two things that it may.
//
//go:linkname unravelChooseRare
func unravelChooseRare() bool {
	if !unravelLive() || getg().m.locks != 0 {
		return false
	}
	unravelPoint(unravelFreedom, 0, 0)
	return unravel.Arg == 1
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
	if gp.bubble != &unravelBubble || u.Turn == unravelHandle(gp) {
		return false
	}
	if u.Turn != unravelHandle(getg().m.curg) {
		unravelStrays.pushBack(gp)
		return true
	}
	u.Firing = 0
	if unravelInTimer() {
		u.Firing = unravelFiring.name
	}
	u.Ready(unravelHandle(gp), &gp.unravel)
	return true
}

// unravelInherit gives a new goroutine its state.
func unravelInherit(gp *g) {
	gp.unravel = unravelState{Lasting: !unravel.Executing}
	if unravelInTimer() {
		gp.unravel.Lineage = unravelFiring.lineage
		gp.unravel.Lasting = gp.unravel.Lasting || unravelFiring.lasting
	} else if parent := getg().m.curg; parent != nil {
		gp.unravel.Lineage = parent.unravel.Lineage
	}
}

// unravelStatus passes the turn on when its holder blocks or exits. A wait for
// the collector or a system call keeps the turn.
func unravelStatus(gp *g, oldval, newval uint32) {
	u := &unravel
	switch {
	case newval == _Gdead:
		gp.unravel = unravelState{}
	case oldval == _Gdead && newval == _Grunnable:
		unravelInherit(gp)
	case oldval == _Gdead && newval == _Gwaiting:
		u.Coroutine(unravelHandle(gp), true)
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
	if gp.coroexit && gp.bubble == &unravelBubble {
		unravel.Coroutine(unravelHandle(gp), false)
	}
	if next := gp.coroarg.gp.ptr(); next != nil && unravel.Turn == unravelHandle(gp) {
		next.unravel, next.bubble = gp.unravel, gp.bubble
		unravel.Turn = unravelHandle(next)
	}
}

// unravelFatal ends the execution, where the runtime would end the process.
func unravelFatal(value any) {
	if gp := getg(); unravelExecuting() && gp.m.locks == 0 {
		gp.unravel.Muted = 1
		unravel.Panic(value)
	}
}

func unravelPreprintpanics(p *_panic) {
	if unravelExecuting() && getg().m.locks == 0 {
		runningPanicDefers.Add(-1)
		unravelFatal(p.arg)
	}
	preprintpanics(p)
}
