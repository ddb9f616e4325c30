package suite

// This file finds the leaks that only TestMain objects to. A goroutine that outlives a test, and that a
// ticker keeps waking, is no failure in itself. It is one if TestMain then looks for goroutines, as
// goleak.VerifyTestMain does.

import (
	"context"
	"slices"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/check/agent"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
)

// searchWithTestMain searches the test. If that passes and TestMain then fails, it searches again for a
// schedule that leaves any goroutine which the default does not.
func (t *exploration) searchWithTestMain(ctx context.Context) (check.Result, error) {
	options := t.suite.opts.Run
	result, err := t.search(ctx, options)
	passed := err == nil && result.Failure == nil && result.Skipped == ""
	if !passed || !t.mainFailed || result.Contended == 0 || options.Ignores(report.Leak) {
		return blameTestMain(result), err
	}
	if strict, found := t.searchStrictly(ctx, options); found {
		return blameTestMain(strict), nil
	}
	return result, nil
}

// searchStrictly looks for a leak that TestMain objects to. One that it accepts, as when it is told to
// ignore that goroutine, is set aside for the next round, so that it hides no other.
func (t *exploration) searchStrictly(ctx context.Context, options run.Options) (_ check.Result, found bool) {
	options.StrictLeaks = true
	again := *t // so that what TestMain said after the first search stays
	for {
		result, err := again.search(ctx, options)
		if err != nil || result.Failure == nil || result.Always {
			return check.Result{}, false
		}
		if !t.testMainAccepts(ctx, result.Record) {
			return result, true
		}
		leaked := result.Record.Pace.Leaked
		isNew := func(started sim.Place) bool { return !slices.Contains(options.AcceptedLeaks, started) }
		if !slices.ContainsFunc(leaked, isNew) { // the next round would find the same
			return check.Result{}, false
		}
		options.AcceptedLeaks = slices.Concat(options.AcceptedLeaks, leaked)
	}
}

// blameTestMain adds to the report of such a leak why it counts.
func blameTestMain(result check.Result) check.Result {
	if result.Failure != nil && isStrictLeak(result.Record) {
		const reason = "TestMain fails after this schedule, and passes after the default one"
		result.Failure.Details = append(result.Failure.Details, reason)
	}
	return result
}

func isStrictLeak(f saved.Failure) bool { return f.Kind == report.Leak && f.Pace.StrictLeaks }

// testMainAccepts reports whether a failure is a strict leak that TestMain does not object to, as when it
// is told to ignore that goroutine. To object, it must fail after that schedule and pass after the default one.
func (t *exploration) testMainAccepts(ctx context.Context, f saved.Failure) bool {
	if !isStrictLeak(f) {
		return false
	}
	leaking := f.Plan
	leaking.Pace.StrictLeaks = false // or the execution would be repeated, to see the leak recur
	usual := run.Plan{Isolated: leaking.Isolated, Pace: leaking.Pace}
	return t.testMainAfter(ctx, leaking) != testMainFails || t.testMainAfter(ctx, usual) != testMainPasses
}

// A testMainVerdict is what TestMain says after one execution.
type testMainVerdict int

const (
	testMainUnknown testMainVerdict = iota // the test itself did not pass, or not in time
	testMainPasses
	testMainFails
)

// testMainAfter runs the test under a plan in a fresh process.
func (t *exploration) testMainAfter(ctx context.Context, plan run.Plan) testMainVerdict {
	bounded, cancel := context.WithTimeout(ctx, slowest)
	defer cancel()
	hello := agent.Greeting{Test: t.test, Options: t.suite.opts.Run, Once: &plan}
	process, err := t.suite.startWorker(bounded, t.pkg, hello)
	if err != nil {
		return testMainUnknown
	}
	passed, err := worker.Read[bool](process)
	process.Close()
	switch {
	case err != nil || !passed || bounded.Err() != nil:
		return testMainUnknown
	case process.FailedInTheEnd():
		return testMainFails
	}
	return testMainPasses
}
