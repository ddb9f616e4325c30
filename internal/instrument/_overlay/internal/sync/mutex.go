package sync

// Each operation of a Mutex is one step, whatever atomics it is made of.

import "unsafe"

func (m *Mutex) Lock() {
	unravelPoint(unravelLock, uintptr(unsafe.Pointer(m)), 0)
	contended := m.state != 0 && unravelLive()
	unravelMute(1)
	m.unravelRealLock()
	unravelMute(-1)
	if contended {
		unravelPoint(unravelAcquired, uintptr(unsafe.Pointer(m)), 0)
	}
}

func (m *Mutex) TryLock() bool {
	unravelPoint(unravelTryLock, uintptr(unsafe.Pointer(m)), 0)
	unravelMute(1)
	locked := m.unravelRealTryLock()
	unravelMute(-1)
	if locked {
		unravelPoint(unravelChanged, uintptr(unsafe.Pointer(m)), 0)
	}
	return locked
}

func (m *Mutex) Unlock() {
	unravelPoint(unravelUnlock, uintptr(unsafe.Pointer(m)), 0)
	unravelMute(1)
	m.unravelRealUnlock()
	unravelMute(-1)
}
