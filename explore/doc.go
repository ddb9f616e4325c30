// Package explore finds concurrency bugs in unmodified code, from an ordinary test.
//
//	func TestAccount(t *testing.T) {
//		explore.Check(t, explore.Methods(NewAccount))
//	}
//
// [Check] generates calls, runs them in many interleavings, and checks each
// history against a model. It shrinks a failure to the few calls and preemptions
// that explain it, and saves it under testdata to run first next time.
//
// # Vocabulary
//
// A subject is what is tested: see [Methods], [Func] and [Calls]. A scenario is
// calls: a sequential prefix, a list for each goroutine, and a sequential suffix. A
// schedule says who runs when. An execution is one scenario under one schedule, and
// leaves a history of calls and results. A model says which histories are legal. A
// failure is an execution that broke a rule: see [Kind].
//
// # The scheduler
//
// The first Check in a test binary builds that binary again, with a hook before
// every access to shared memory, and runs the same test in worker processes. There
// one goroutine runs at a time, and time is virtual. TestMain and the code around
// Check therefore run in each worker too: put set-up in the subject's constructor,
// and guard what must happen only once with [InWorker].
//
// The network is simulated, so a client and its server can run in one execution. Code
// that talks to a server outside the process needs real threads: see [Stress].
//
// # Flags
//
// The flags are rapid's. -rapid.checks is the number of scenarios; without it a
// check does about a second's work. -rapid.seed repeats a run, -rapid.shrinktime
// bounds shrinking, -rapid.nofailfile saves nothing, and -rapid.failfile runs a
// saved failure from elsewhere. With -short a check does a fifth of the work.
//
// A pass is evidence and not proof: it covers the scenarios and schedules that were
// tried, and says how many those were.
package explore
