package runtime

// This file turns memory accesses and channel operations into steps.

import (
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)

// The compiler calls these when it is given -race.

//go:linkname raceread
//go:nosplit
func raceread(addr uintptr) {
	if unravelLive() && unravelIsShared(addr) && !unravelSkipsRead(addr) {
		unravelPoint(unravelRead, addr, 1)
	}
}

//go:linkname racewrite
//go:nosplit
func racewrite(addr uintptr) {
	if unravelLive() && unravelIsShared(addr) && !unravelSkipsWrite(addr) {
		unravelPoint(unravelWrite, addr, 1)
	}
}

// Nearly all accesses are skipped. These three do for them what unravelPoint would, and are small
// enough to be inlined, which saves its call.

// unravelIsShared reports whether addr is outside the caller's stack.
//
//go:nosplit
func unravelIsShared(addr uintptr) bool {
	stack := &getg().stack
	return addr-stack.lo >= stack.hi-stack.lo
}

//go:nosplit
func unravelSkipsRead(addr uintptr) bool {
	if unravel.Skip <= 0 || getg().m.locks != 0 || unravelIsCounter(addr) {
		return false
	}
	unravel.Skip--
	return true
}

//go:nosplit
func unravelSkipsWrite(addr uintptr) bool {
	if !unravelSkipsRead(addr) {
		return false
	}
	unravel.SkippedWrite = true
	return true
}

//go:linkname racereadrange
//go:nosplit
func racereadrange(addr, size uintptr) {
	if unravelLive() && size > 0 {
		unravelPoint(unravelRead, addr, int64(size))
	}
}

//go:linkname racewriterange
//go:nosplit
func racewriterange(addr, size uintptr) {
	if unravelLive() && size > 0 {
		unravelPoint(unravelWrite, addr, int64(size))
	}
}

//go:linkname racefuncenter
//go:nosplit
func racefuncenter(uintptr) {}

//go:linkname racefuncexit
//go:nosplit
func racefuncexit() {}

// These stand in for the race detector where the runtime itself tells it about
// maps, copy, append and conversions.

//go:nosplit
func unravelReadPC(p unsafe.Pointer, _, _ uintptr) { raceread(uintptr(p)) }

//go:nosplit
func unravelWritePC(p unsafe.Pointer, _, _ uintptr) { racewrite(uintptr(p)) }

//go:nosplit
func unravelReadRangePC(p unsafe.Pointer, n, _, _ uintptr) { racereadrange(uintptr(p), n) }

//go:nosplit
func unravelWriteRangePC(p unsafe.Pointer, n, _, _ uintptr) { racewriterange(uintptr(p), n) }

//go:nosplit
func unravelReadObjectPC(t *_type, p unsafe.Pointer, _, _ uintptr) {
	racereadrange(uintptr(p), t.Size_)
}

//go:nosplit
func unravelWriteObjectPC(t *_type, p unsafe.Pointer, _, _ uintptr) {
	racewriterange(uintptr(p), t.Size_)
}

// The compiler turns clear(slice) into a call of one of these, and adds no hook even with -race.
// The runtime keeps the real ones.

//go:nosplit
//go:noinline
func memclrNoHeapPointers(p unsafe.Pointer, n uintptr) {
	if unravelLive() && !unravelInRuntime(sys.GetCallerPC()) {
		racewriterange(uintptr(p), n)
	}
	unravelRealmemclrNoHeapPointers(p, n)
}

//go:nosplit
//go:noinline
func memclrHasPointers(p unsafe.Pointer, n uintptr) {
	if unravelLive() && !unravelInRuntime(sys.GetCallerPC()) {
		racewriterange(uintptr(p), n)
	}
	unravelRealmemclrHasPointers(p, n)
}

// unravelInRuntime reports whether pc is in the runtime or an internal package, whose memory is not the subject's.
//
//go:nosplit
func unravelInRuntime(pc uintptr) bool {
	f := findfunc(pc)
	if !f.valid() {
		return true
	}
	// Nothing here may panic, since the runtime clears where it must have no write barrier.
	name := add(unsafe.Pointer(unsafe.SliceData(f.datap.funcnametab)), uintptr(f.nameOff))
	return string((*[8]byte)(name)[:]) == "runtime." || string((*[9]byte)(name)[:]) == "internal/"
}

// The atomic pointer operations take their step before the write barrier. These
// replace the hooked operations after it, where a switch would hide a pointer
// from the collector.

//go:nosplit
func unravelStoreUintptr(p *uintptr, v uintptr) { atomic.Storeuintptr(p, v) }

//go:nosplit
func unravelSwapUintptr(p *uintptr, v uintptr) uintptr { return atomic.Xchguintptr(p, v) }

//go:nosplit
func unravelCasUintptr(p *uintptr, old, v uintptr) bool {
	swapped := atomic.Casuintptr(p, old, v)
	if swapped {
		unravelPoint(unravelChanged, uintptr(unsafe.Pointer(p)), 0)
	}
	return swapped
}

func makechan(t *chantype, size int) *hchan {
	c := unravelRealmakechan(t, size)
	if c.bubble == &unravelBubble {
		c.bubble = nil // it may be shared with a goroutine that is not controlled
	}
	return c
}

// unravelChan takes the step of an operation on c.
func unravelChan(kind unravelKind, c *hchan, block bool) {
	if c == nil || !unravelLive() {
		return
	}
	addr := uintptr(unsafe.Pointer(c))
	unravelPoint(kind, addr, 0)
	drained := c.closed != 0 && c.qcount == 0
	if kind <= unravelRecv && !drained && (block || unravelChanReady(c, kind == unravelSend)) {
		unravelPoint(unravelChanged, addr, 0)
	}
}

func unravelChanReady(c *hchan, send bool) bool {
	if send {
		return c.closed != 0 || !full(c)
	}
	return c.closed != 0 || !empty(c)
}

// unravelSelectgo takes the step of a select statement and returns the case that
// the scheduler chose among those that are ready, or -1.
func unravelSelectgo(first *scase, nsends, nrecvs int, block bool) int {
	if !unravelLive() || getg().m.locks != 0 {
		return -1
	}
	cases := unsafe.Slice(first, nsends+nrecvs)
	unravelPoint(unravelSelect, 0, 0)
	for i, sc := range cases {
		bits := int64(0)
		if i < nsends {
			bits |= unravelCaseSends
		}
		if sc.c != nil && unravelChanReady(sc.c, i < nsends) {
			bits |= unravelCaseReady
		}
		unravelPoint(unravelCase, uintptr(unsafe.Pointer(sc.c)), bits)
	}
	unravelPoint(unravelChoose, 0, 0)
	chosen := int(unravel.Arg)
	for i, sc := range cases {
		if c := sc.c; c != nil && (i == chosen && (c.closed == 0 || c.qcount > 0) || chosen < 0 && block) {
			unravelPoint(unravelChanged, uintptr(unsafe.Pointer(c)), 0)
		}
	}
	return chosen
}

// unravelPollOrder replaces the random draws by which select shuffles n cases,
// so that the chosen one comes first.
func unravelPollOrder(i, chosen int, n uint32) uint32 {
	switch {
	case chosen < 0:
		return unravelRealcheaprandn(n)
	case i == chosen:
		return 0
	}
	return n - 1
}
