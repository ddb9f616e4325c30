// Package sim runs goroutines one step at a time, in the order that a schedule
// gives, and records what they do.
//
// It works in a worker: a test binary built by package instrument and started with one
// P. The scheduler takes such a process over before the first package's init. Between
// executions the process runs under the default schedule, and its clock keeps pace with
// the real one. A goroutine that calls [Drive] becomes the root, which is not controlled
// itself: it calls [Begin], starts controlled goroutines with [Run.Go], and gets the turn
// back when none of them can run.
//
// Left alone, a goroutine runs until it blocks, spins or uses up its time slice, and the
// one that has been runnable longest goes next. A [Schedule] lists the choices that depart
// from that, so the same schedule gives the same execution whichever strategy found it.
// Take two goroutines that each run
//
//	n.Store(n.Load() + 1)
//
// By default the first takes both its steps, and then the second does. The schedule that
// loses an update has one choice: "when the first goroutine comes to the place of the Store
// for the first time, give the turn to the second". The runtime calls [Run.step] before each
// step. That names the step as a [Point], finds the point in the schedule, leaves the step
// pending and hands the turn on. The pending step is taken when the turn comes back.
//
// Deciding does not depend on recording. [Run.Events] may be cut short, or kept only around
// the choices, and the schedule is followed all the same.
package sim
