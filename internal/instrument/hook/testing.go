package hook

// These join the overlay of package testing to the code that runs tests under the scheduler. The
// overlay reaches them by their linker names. This package cannot name testing's types, so each
// says what its values are.
var (
	// ServeTests, if set, is called in place of running the tests of a binary. It is given the
	// []testing.InternalTest that -run and -skip select.
	ServeTests func(tests any)

	// RunTest calls f, a func(*testing.T), with a new T of the given name, and returns when its
	// subtests and clean-ups have ended. As in any test, it may end the calling goroutine. The T
	// selects subtests as like does, which is a *testing.T or nil.
	RunTest func(like any, name string, f any)

	// TieCleanup, if set, returns what to keep in place of a clean-up that any T is given.
	TieCleanup func(cleanup func()) func()

	// HearTest, if set, is told what any T does, in place of the test's output. The event is "log",
	// "fail" or "skip".
	HearTest func(event, test, text string)
)
