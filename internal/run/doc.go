// Package run runs a function under choices, and says what happened.
//
// The function is a [Body]: it starts goroutines in a [World] and waits for them. A scenario of
// calls is one kind of body, and a user's function or test is another. A [Runner] is a way to run
// one many times. The [Scheduler] searches its schedules, and package threads repeats it on real
// threads. Either hands the body a [Result] to judge: the panic, data race or livelock that it saw,
// and on request a trace.
//
// This package and those that it imports need only such standard packages as every test links,
// so that they can be added to a test that has never heard of unravel.
package run
