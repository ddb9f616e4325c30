package explore_test

import (
	"syscall"
	"testing"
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
