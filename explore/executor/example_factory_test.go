package executor_test

import (
	"context"
	"fmt"

	"github.com/unravel-go/unravel/explore/executor"
)

// A forgetful executor counts free seats, and compares revisions as it should. But
// it keeps no journal, so a retry looks like a stale batch.
type forgetful struct {
	free     int
	revision executor.Revision
}

func (f *forgetful) Load(context.Context, string, string) (int, executor.Revision, error) {
	return f.free, f.revision, nil
}

func (f *forgetful) Execute(_ context.Context, batch executor.Batch[int]) (executor.Commit[int], error) {
	if err := batch.CheckScope(); err != nil {
		return executor.Commit[int]{}, err
	}
	if planned := batch.Envelopes[0].Case; planned.Revision != f.revision {
		return executor.Commit[int]{}, &executor.RevisionConflictError{Expected: planned, Current: f.revision}
	}
	free := f.free
	for _, e := range batch.Envelopes {
		free -= e.Command
	}
	if free < 0 {
		return executor.Commit[int]{}, &executor.RejectedError{Code: "sold_out"}
	}
	f.free, f.revision = free, f.revision+1
	return executor.Commit[int]{State: f.free, Revision: f.revision}, nil
}

type forgetfulFactory struct{}

func (forgetfulFactory) Seed(context.Context) (executor.Seeded[int, int], func() error, error) {
	return executor.Seeded[int, int]{
		Executor: &forgetful{free: 10, revision: 1},
		Actor:    executor.Actor{Account: "acme", User: "clerk"},
		Case:     executor.CaseRef{Workflow: "seats", ID: "flight-7", Revision: 1},
		First:    2, Second: 3, Refused: 11,
	}, nil, nil
}

// A batch commits in one piece, so there is no half of it to stop at.
func (forgetfulFactory) InterruptAfter(ctx context.Context, s executor.Seeded[int, int], b executor.Batch[int], _ int) error {
	_, err := s.Executor.Execute(ctx, b)
	return err
}

// A factory for an executor of your own, and what the checks make of that.
func ExampleFactory() {
	for _, failure := range executor.RunAll(context.Background(), forgetfulFactory{}).Failures() {
		fmt.Printf("%s:\n  %s\n", failure.Check, failure.Detail)
	}
	// Output:
	// check_repeated_key_replays_the_outcome:
	//   a retry gave revision conflict (expected 1, current 2), want a commit
	// check_repeated_key_with_another_command_is_refused:
	//   a known key with another command gave revision conflict (expected 1, current 2), want an idempotency mismatch
	// check_interrupted_batch_resumes_to_the_same_state:
	//   the resumed batch gave revision conflict (expected 1, current 2), want a commit
}
