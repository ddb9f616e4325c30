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
//
// # The root's work
//
// [Run.Settle] hands out the turn until the goroutines have come to rest, which means that none
// can do more at this instant. [Run.Await] repeats that, and each time moves the clock to the next
// timer. [Run.End] clears up.
//
// No wait can go on for ever, since a ticker or a busy loop may never stop. An ordinary execution
// gives up soon, and sets [Run.Impatient]. If it then fails, it is run again as a patient one
// ([Config.Patient]), whose limits are far higher.
//
// # Kinds of goroutine
//
// A goroutine is ours if the root started it with [Run.Go], to make calls or to run a function.
// All others are the subject's. Of those, a resident is one that this execution did not start, such
// as a package-level worker, and so is not its leak. A resident is lasting if it belongs to the
// process: it was started between executions, as by init, or by a timer that was set then.
//
// A stray is a runnable goroutine that the scheduler has yet to be told of. Real I/O or an
// uncontrolled goroutine has woken it, or it was still runnable when the last execution ended. The
// runtime keeps strays in a queue, and the root admits them when the others are at rest.
//
// # Ways to delay a goroutine
//
// A choice may preempt a goroutine, which then waits in the ready queue. It may hold one, which
// then waits until no other can run. Or it may stall one: the clock moves although that goroutine
// could run. A goroutine is suspended while a fault pauses it, or by [Run.SuspendWhenWoken].
package sim
