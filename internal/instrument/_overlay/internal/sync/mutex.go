package sync

// Each operation of a Mutex is one step, whatever atomics it is made of.

import "unsafe"

const unravelMutexSize = int64(unsafe.Sizeof(Mutex{}))

func (m *Mutex) Lock() {
	unravelPoint(unravelLock, uintptr(unsafe.Pointer(m)), unravelMutexSize)
	contended := m.state != 0 && unravelLive()
	unravelMute(1)
	m.unravelRealLock()
	unravelMute(-1)
	if contended {
		unravelPoint(unravelAcquired, uintptr(unsafe.Pointer(m)), unravelMutexSize)
	}
}

func (m *Mutex) TryLock() bool {
	unravelPoint(unravelTryLock, uintptr(unsafe.Pointer(m)), unravelMutexSize)
	unravelMute(1)
	locked := m.unravelRealTryLock()
	unravelMute(-1)
	if locked {
		unravelPoint(unravelChanged, uintptr(unsafe.Pointer(m)), unravelMutexSize)
	}
	return locked
}

func (m *Mutex) Unlock() {
	unravelPoint(unravelUnlock, uintptr(unsafe.Pointer(m)), unravelMutexSize)
	unravelMute(1)
	m.unravelRealUnlock()
	unravelMute(-1)
}
