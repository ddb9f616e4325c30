package explore_test

import (
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/unravel-go/unravel/explore"
)

var clockID uintptr // realtime; reading it is a step

// A step between taking the address of a local and using it must not move the stack.
func TestStepsKeepTheStackInPlace(t *testing.T) {
	var descend func(t *explore.T, depth int)
	descend = func(t *explore.T, depth int) {
		if depth > 0 {
			descend(t, depth-1)
			return
		}
		var now syscall.Timespec
		_, _, _ = syscall.RawSyscall6(syscall.SYS_CLOCK_GETTIME, 0, uintptr(unsafe.Pointer(&now)), clockID, clockID, 0, 0)
		if now.Sec == 0 {
			t.Error("the kernel wrote to a stack that had moved")
		}
	}
	passes(t, explore.Func(func(t *explore.T) {
		for depth := range 600 {
			both(func() { descend(t, depth) }, func() {})
		}
	}), explore.Scenarios(1))
}

func TestSleepingSystemCallsTakeVirtualTime(t *testing.T) {
	const monotonic = 1
	call := func(_, _ uintptr, errno syscall.Errno) error {
		if errno != 0 {
			return errno
		}
		return nil
	}
	for name, sleep := range map[string]func(hour *syscall.Timespec) error{
		"nanosleep": func(hour *syscall.Timespec) error { return syscall.Nanosleep(hour, nil) },
		"clock_nanosleep": func(hour *syscall.Timespec) error {
			return call(syscall.Syscall6(syscall.SYS_CLOCK_NANOSLEEP, monotonic, 0, uintptr(unsafe.Pointer(hour)), 0, 0, 0))
		},
		"select": func(hour *syscall.Timespec) error {
			_, err := syscall.Select(0, nil, nil, nil, &syscall.Timeval{Sec: hour.Sec - 1, Usec: 999_999})
			time.Sleep(time.Microsecond)
			return err
		},
		"ppoll": func(hour *syscall.Timespec) error {
			return call(syscall.Syscall6(syscall.SYS_PPOLL, 0, 0, uintptr(unsafe.Pointer(hour)), 0, 0, 0))
		},
	} {
		t.Run(name, func(t *testing.T) {
			passes(t, explore.Func(func(t *explore.T) {
				start, others := time.Now(), counter()
				time.AfterFunc(time.Minute, func() { others.Add(1) })
				err := sleep(&syscall.Timespec{Sec: 3600})
				if took := time.Since(start); err != nil || took != time.Hour || others.Load() != 1 {
					t.Errorf("it took %v, in which %d others ran: %v", took, others.Load(), err)
				}
			}), explore.Scenarios(1), explore.Stall(0))
		})
	}
	passes(t, explore.Func(func(t *explore.T) {
		if err := syscall.Nanosleep(&syscall.Timespec{Nsec: -1}, nil); err != syscall.EINVAL {
			t.Error("an invalid time gave", err)
		}
	}), explore.Scenarios(1))
}
