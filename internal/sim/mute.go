package sim

import (
	"reflect"
	"unsafe"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

var link = hook.Runtime

// Mute stops the calling goroutine from taking steps, so that it cannot be
// preempted and its accesses conflict with nothing, until the matching Unmute.
// Calls nest. Both do nothing in a program without the scheduler.
func Mute() {
	if link != nil {
		link.Mute(1)
	}
}

// Unmute undoes one Mute. A goroutine that [Run.Go] starts begins muted.
func Unmute() {
	if link != nil {
		link.Mute(-1)
	}
}

// UnmuteReflectCall lifts the mute for the function that the calling goroutine
// next calls through package reflect.
func UnmuteReflectCall() {
	if link != nil {
		link.Arm()
	}
}

// Prepare returns a function that calls a method, unmuted, with fixed arguments, several
// times faster than reflection does. The method's first parameter is a pointer
// receiver, and each call overwrites the results of the last. Prepare returns nil if
// the method has too many parameters or results for that.
func Prepare(method reflect.Value, args []reflect.Value) func(receiver unsafe.Pointer) []reflect.Value {
	return link.Prepare.(func(reflect.Value, []reflect.Value) func(unsafe.Pointer) []reflect.Value)(method, args)
}
