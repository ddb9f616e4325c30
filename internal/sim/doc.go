// Package sim runs goroutines one step at a time, in the order that a schedule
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
package sim
