package sync

// Each operation of an RWMutex is one step, whatever atomics it is made of.

import "unsafe"

func (rw *RWMutex) Lock() {
	rw.unravelBegin(unravelLock)
	rw.unravelRealLock()
	rw.unravelEnd(unravelAcquired, true)
}

func (rw *RWMutex) RLock() {
	rw.unravelBegin(unravelRLock)
	rw.unravelRealRLock()
	rw.unravelEnd(unravelAcquired, true)
}

func (rw *RWMutex) TryLock() bool {
	rw.unravelBegin(unravelTryLock)
	return rw.unravelEnd(unravelChanged, rw.unravelRealTryLock())
}

func (rw *RWMutex) TryRLock() bool {
	rw.unravelBegin(unravelTryLock)
	return rw.unravelEnd(unravelChanged, rw.unravelRealTryRLock())
}

func (rw *RWMutex) Unlock() {
	rw.unravelBegin(unravelUnlock)
	rw.unravelRealUnlock()
	unravelMute(-1)
}

func (rw *RWMutex) RUnlock() {
	rw.unravelBegin(unravelRUnlock)
	rw.unravelRealRUnlock()
	unravelMute(-1)
}

func (rw *RWMutex) unravelBegin(kind unravelKind) {
	_ = rw.writerSem // a nil lock panics here, before the scheduler has heard of it
	unravelPoint(kind, uintptr(unsafe.Pointer(rw)), int64(unsafe.Sizeof(*rw)))
	unravelMute(1)
}

func (rw *RWMutex) unravelEnd(kind unravelKind, locked bool) bool {
	unravelMute(-1)
	if locked {
		unravelPoint(kind, uintptr(unsafe.Pointer(rw)), int64(unsafe.Sizeof(*rw)))
	}
	return locked
}
