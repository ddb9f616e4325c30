package executor

import "context"

// CheckStaleExpectedRevisionIsAConflict checks that a batch planned against any
// revision but the current one is refused, and leaves the case as it was. Like
// every check, it returns nil or a [*Failure].
func CheckStaleExpectedRevisionIsAConflict[S, C any](ctx context.Context, f Factory[S, C]) error {
	return staleRevision(ctx, f).err()
}

func staleRevision[S, C any](ctx context.Context, f Factory[S, C]) Outcome {
	return check(ctx, f, "check_stale_expected_revision_is_a_conflict", func(x *probe[S, C]) {
		seeded := x.Case.Revision
		x.commits("the first batch", x.batch("first", seeded, x.First))
		now := x.snapshot()
		x.require(now.revision != seeded, "the first batch committed, but the case is still at revision %d", seeded)

		var conflict *RevisionConflictError
		x.refuses("a stale batch", x.batch("stale", seeded, x.Second), "a revision conflict", as(&conflict))
		x.require(conflict.Expected.Revision == seeded && conflict.Current == now.revision,
			"a stale batch gave %v, want expected %d, current %d", conflict, seeded, now.revision)

		x.refuses("a batch for a future revision", x.batch("future", now.revision+1, x.Second),
			"a revision conflict", as(&conflict))
	})
}

// CheckCommitReportsTheRevisionItReached checks that a commit holds the state
// and revision that the case reached, and that the next batch can expect that
// revision.
func CheckCommitReportsTheRevisionItReached[S, C any](ctx context.Context, f Factory[S, C]) error {
	return reportedRevision(ctx, f).err()
}

func reportedRevision[S, C any](ctx context.Context, f Factory[S, C]) Outcome {
	return check(ctx, f, "check_commit_reports_the_revision_it_reached", func(x *probe[S, C]) {
		seeded := x.snapshot()
		x.require(seeded.revision == x.Case.Revision,
			"the case was seeded at revision %d, but Load reports %d", x.Case.Revision, seeded.revision)

		advance := func(name string, from Revision, command C) snapshot {
			step := "the " + name + " batch"
			got := x.commits(step, x.batch(name, from, command)).snapshot
			x.require(got.revision != from, "%s reports revision %d, which it started from", step, from)
			loaded := x.snapshot()
			x.require(loaded == got, "%s reports %v, but Load reports %v", step, got, loaded)
			return got
		}
		first := advance("first", seeded.revision, x.First)
		// With a state that JSON cannot see, every comparison would pass.
		x.require(first.state != seeded.state,
			"the factory's First left the state's JSON as it was: it must change an exported field")
		advance("second", first.revision, x.Second)
	})
}

// CheckRepeatedKeyReplaysTheOutcome checks that a batch which has committed
// returns its original outcome and repeats no effect, even after later batches.
// A caller told of a conflict then would plan again, and apply the work twice.
func CheckRepeatedKeyReplaysTheOutcome[S, C any](ctx context.Context, f Factory[S, C]) error {
	return repeatedKey(ctx, f).err()
}

func repeatedKey[S, C any](ctx context.Context, f Factory[S, C]) Outcome {
	return check(ctx, f, "check_repeated_key_replays_the_outcome", func(x *probe[S, C]) {
		batch := x.batch("repeated", x.Case.Revision, x.First, x.Second)
		original := x.commits("a new batch", batch)
		x.require(!original.replay, "a new batch is marked as a replay")
		for range 2 {
			x.unchangedBy("a retry", func() { x.replays("a retry", batch, original) })
		}

		y := x.seed()
		batch = y.batch("late", y.Case.Revision, y.First)
		original = y.commits("a new batch", batch)
		y.commits("the next batch", y.batch("next", y.snapshot().revision, y.Second))
		const late = "a retry after a later batch"
		y.unchangedBy(late, func() { y.replays(late, batch, original) })
	})
}

// CheckRepeatedKeyWithAnotherCommandIsRefused checks that a known key with a
// different command is a mismatch, every time, and never a replay.
func CheckRepeatedKeyWithAnotherCommandIsRefused[S, C any](ctx context.Context, f Factory[S, C]) error {
	return mismatchedKey(ctx, f).err()
}

func mismatchedKey[S, C any](ctx context.Context, f Factory[S, C]) Outcome {
	return check(ctx, f, "check_repeated_key_with_another_command_is_refused", func(x *probe[S, C]) {
		x.require(x.digest(x.First) != x.digest(x.Second), "the factory's First and Second have the same JSON")
		batch := x.batch("reused", x.Case.Revision, x.First)
		x.commits("a new batch", batch)

		batch.Envelopes[0].Command = x.Second
		for _, step := range twice("a known key with another command") {
			var mismatch *IdempotencyMismatchError
			x.refuses(step, batch, "an idempotency mismatch", as(&mismatch))
			x.require(mismatch.CommandID == batch.Envelopes[0].CommandID,
				"%s gave a mismatch that names the wrong command ID", step)
		}
	})
}

// CheckPerCaseBatchIsAllOrNothing checks that one refused command discards its
// whole batch, and that a [PerCase] batch cannot span two cases.
func CheckPerCaseBatchIsAllOrNothing[S, C any](ctx context.Context, f Factory[S, C]) error {
	return allOrNothing(ctx, f).err()
}

func allOrNothing[S, C any](ctx context.Context, f Factory[S, C]) Outcome {
	return check(ctx, f, "check_per_case_batch_is_all_or_nothing", func(x *probe[S, C]) {
		batch := x.batch("half-refused", x.Case.Revision, x.First, x.Refused)
		for _, step := range twice("a batch whose second command is refused") {
			x.refuses(step, batch, "a rejection", as(new(*RejectedError)))
		}

		batch = x.batch("two-cases", x.Case.Revision, x.First, x.Second)
		batch.Envelopes[1].Case.ID += "-conformance-other"
		x.refuses("a batch over two cases", batch, "a scope violation", isScopeViolation)
	})
}

// CheckInterruptedBatchResumesToTheSameState checks that a batch which half
// committed resumes to what an uninterrupted one reaches. The usual faults are
// one journal entry for a whole batch, and checking the revision again on resume.
func CheckInterruptedBatchResumesToTheSameState[S, C any](ctx context.Context, f Factory[S, C]) error {
	return interruptedBatch(ctx, f).err()
}

func interruptedBatch[S, C any](ctx context.Context, f Factory[S, C]) Outcome {
	return check(ctx, f, "check_interrupted_batch_resumes_to_the_same_state", func(x *probe[S, C]) {
		y := x.seed()
		seeded := x.snapshot()
		x.require(x.Case == y.Case && x.Actor.Account == y.Actor.Account && seeded == y.snapshot(),
			"the factory's seeds differ in account, case, state or revision")

		batch := x.batch("interrupted", x.Case.Revision, x.First, x.Second)
		x.interrupt(batch, 1)
		x.require(x.snapshot() != seeded, "the factory's InterruptAfter committed nothing")
		x.require(y.snapshot() == seeded, "the factory's seeds share their storage")

		x.replays("the resumed batch", batch, y.commits("the uninterrupted batch", batch))
		got, want := x.snapshot(), y.snapshot()
		x.require(got == want, "the resumed batch left %v, but an uninterrupted one leaves %v", got, want)
	})
}

// CheckRefusedCommandLeavesTheCaseByteIdentical checks that a refusal writes
// nothing at all, and stays a refusal when it is retried.
func CheckRefusedCommandLeavesTheCaseByteIdentical[S, C any](ctx context.Context, f Factory[S, C]) error {
	return refusedCommand(ctx, f).err()
}

func refusedCommand[S, C any](ctx context.Context, f Factory[S, C]) Outcome {
	return check(ctx, f, "check_refused_command_leaves_the_case_byte_identical", func(x *probe[S, C]) {
		batch := x.batch("refused", x.Case.Revision, x.Refused)
		for _, step := range twice("a refused command") {
			x.refuses(step, batch, "a rejection", as(new(*RejectedError)))
		}
		x.commits("the batch after a refusal", x.batch("after", x.Case.Revision, x.First))
	})
}

// twice names a step and its retry.
func twice(step string) []string { return []string{step, "the retry of " + step} }
