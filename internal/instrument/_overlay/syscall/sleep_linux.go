package syscall

// This file makes a system call that only sleeps a sleep on the virtual clock. C libraries that were
// translated to Go wait that way, and a real sleep would keep the turn from the goroutine that they wait for.

import "unsafe"

//go:linkname unravelOnVirtualClock runtime.unravelInside
func unravelOnVirtualClock() bool

//go:linkname unravelSleep time.Sleep
func unravelSleep(nanoseconds int64)

// unravelSleepOf returns for how long a system call of a controlled goroutine sleeps, or 0 if the kernel
// is to have it. The arguments may point into the stack, which must not move until they have been used.
//
//go:nosplit
func unravelSleepOf(trap, a1, a2, a3, a4, a5 uintptr) int64 {
	// CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_BOOTTIME and CLOCK_TAI. Others count CPU time, or need a privilege.
	const wallClocks = 1<<0 | 1<<1 | 1<<7 | 1<<11
	if !unravelOnVirtualClock() {
		return 0
	}
	selectsNothing := a1 == 0 || a2|a3|a4 == 0
	switch {
	case trap == SYS_NANOSLEEP:
		return unravelDuration(a1, 1, false)
	case trap == SYS_CLOCK_NANOSLEEP && uintptr(wallClocks)>>a1&1 != 0 && a2 == 0:
		return unravelDuration(a3, 1, false)
	case trap == SYS_PSELECT6 && selectsNothing:
		return unravelDuration(a5, 1, true)
	case trap == unravelSysSelect && selectsNothing:
		return unravelDuration(a5, 1000, true)
	case trap == SYS_PPOLL && a2 == 0:
		return unravelDuration(a3, 1, true)
	case trap == unravelSysPoll && a2 == 0:
		return max(int64(int32(a3)), 0) * 1e6
	}
	return 0
}

// unravelDuration reads a Timespec, or a Timeval if the unit of its fraction is 1000 ns. It returns 0 for
// one that is missing or invalid. Some calls count theirs down, and so leave it zero.
//
//go:nosplit
func unravelDuration(address uintptr, unit int64, countDown bool) int64 {
	const century = 100 * 365 * 24 * 3600
	t := *(**Timespec)(unsafe.Pointer(&address))
	if t == nil || t.Sec < 0 || t.Nsec < 0 || int64(t.Nsec) >= 1e9/unit {
		return 0
	}
	nanoseconds := min(int64(t.Sec), century)*1e9 + int64(t.Nsec)*unit
	if countDown {
		*t = Timespec{}
	}
	return nanoseconds
}
