package sync

// Each operation of a Mutex is one step, whatever atomics it is made of.

import "unsafe"

const unravelMutexSize = int64(unsafe.Sizeof(Mutex{}))

//go:norace
func (m *Mutex) unravelStep(kind unravelKind) {
	_ = m.state // a nil lock panics here, before the scheduler has heard of it
	unravelPoint(kind, uintptr(unsafe.Pointer(m)), unravelMutexSize)
}

//go:norace
func (m *Mutex) Lock() {
	m.unravelStep(unravelLock)
	contended := m.state != 0 && unravelLive()
	unravelMute(1)
	m.unravelRealLock()
	unravelMute(-1)
	if contended {
		unravelPoint(unravelAcquired, uintptr(unsafe.Pointer(m)), unravelMutexSize)
	}
}

func (m *Mutex) TryLock() bool {
	m.unravelStep(unravelTryLock)
	unravelMute(1)
	locked := m.unravelRealTryLock()
	unravelMute(-1)
	if locked {
		unravelPoint(unravelChanged, uintptr(unsafe.Pointer(m)), unravelMutexSize)
	}
	return locked
}

func (m *Mutex) Unlock() {
	m.unravelStep(unravelUnlock)
	unravelMute(1)
	m.unravelRealUnlock()
	unravelMute(-1)
}
