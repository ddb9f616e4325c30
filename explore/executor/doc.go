// Package executor states the contract of an executor, and checks it.
//
// An [Executor] applies batches of commands to versioned cases. It refuses a
// batch planned against a stale revision, and answers a retried batch from its
// journal instead of applying it again. The contract and its seven checks
// follow turnframe (github.com/turnframe-rs/turnframe).
//
// Write a [Factory] for your executor and hand it to [RunAll]:
//
//	if report := executor.RunAll(ctx, factory); !report.Passed() {
//		log.Fatal(report)
//	}
//
// The package links neither testing nor rapid, and a check never panics, so it
// can gate a program's start. [Memory] is the reference executor, and
// [MemoryFactory] the smallest complete factory.
//
// The seven checks make one call at a time. Package executortest checks the
// same factory under concurrent calls.
//
// # States and commands
//
// Both are compared by their JSON, through [Digest], so a field that
// encoding/json leaves out is not compared. Both are your data: a failure names
// revisions, digests and kinds of error, and never a state, a command, or the
// text of an executor's error or panic.
package executor
