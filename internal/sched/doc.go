// Package sched runs goroutines one step at a time, in the order that a schedule
// gives, and records what they do.
//
// It works in a worker: a test binary built by package instrument and started
// with one P. The goroutine that calls [Begin] is the root. It is not controlled
// itself; it starts controlled goroutines with [Run.Go], and gets the turn back
// when none of them can run.
//
// Left alone, a goroutine runs until it blocks, spins or uses up its time slice,
// and the one that has been runnable longest goes next. A [Schedule] lists the
// departures from that, so the same schedule gives the same execution whichever
// strategy found it.
package sched

import "github.com/unravel-go/unravel/internal/instrument/hook"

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
