package main

// testingPatches lists the places in pkg that let a test run as the function of an execution.
func testingPatches(pkg string) []patch {
	switch pkg {
	case "testing":
		return []patch{
			prepend("M.Run", "if $0.unravelServe() { return 0 }"),
			prepend("outputWriter.Write",
				`if $0 != nil && $0.c != nil && $0.c.unravelHears("log", string($1)) { return len($1), nil }`),
			prepend("common.Fail", muted+`; $0.unravelHears("fail", "")`),
			prepend("common.SkipNow", `$0.unravelHears("skip", "")`),
			prepend("AllocsPerRun", `new(common).unravelHears("count allocations", "")`),
			prepend("common.Cleanup", "if unravelTieCleanup != nil { $1 = unravelTieCleanup($1) }"),
			// The bookkeeping of tests is no part of what they test.
			prepend("common.log", muted), prepend("common.Helper", muted), prepend("T.Run", muted),
		}
	case "runtime":
		// Tests that look for leaks are to see the goroutines that they would see in plain Go.
		return []patch{
			prepend("tracebackothers", "if unravelVisible($0) { tracebacksomeothers($0, unravelVisible); return }"),
			prepend("NumGoroutine", "if unravelInside() { return unravelCountGoroutines() }"),
			replaced("goroutineheader", "gp.bubble", "unravelShownBubble(gp)"),
			redirect("goroutineheader", "gp.waitreason.String", "unravelShownReason(gp"),
		}
	}
	return nil
}
