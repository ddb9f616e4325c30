package hook

// These join the overlay of package testing to the code that runs tests under the scheduler. The
// overlay reaches them by their linker names. This package cannot name testing's types, so each
// says what its values are.
var (
	// ServeTests, if set, is called in place of running the tests of a binary. It is given all of them,
	// as a []testing.InternalTest, and a function that says whether -run and -skip select one. That is
	// slow, since it may compile each pattern anew.
	ServeTests func(tests any, selects func(name string) bool)

	// RunTest calls f, a func(*testing.T), with a new T of the given name, and returns when its
	// subtests and clean-ups have ended. As in any test, it may end the calling goroutine. The T
	// selects subtests as like does, which is a *testing.T or nil.
	RunTest func(like any, name string, f any)

	// TieCleanup, if set, returns what to keep in place of a clean-up that any T is given.
	TieCleanup func(cleanup func()) func()

	// HearTest, if set, is told what any T does, in place of the test's output. The event is "log",
	// "fail" or "skip", or else "count allocations", which is of no test, for a call of AllocsPerRun.
	HearTest func(event, test, text string)
)
