package executor_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/unravel-go/unravel/explore/executor"
)

// book is a workflow: the state is the number of free seats, and a command is
// how many to take.
func book(free, seats int) (int, []executor.Event, error) {
	if seats > free {
		return free, nil, &executor.RejectedError{Code: "sold_out"}
	}
	return free - seats, []executor.Event{{Type: "booked"}}, nil
}

func ExampleRunAll() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	factory := executor.MemoryFactory[int, int]{Workflow: book, State: 10, Revision: 1, First: 2, Second: 3, Refused: 11}
	fmt.Println(executor.RunAll(ctx, factory))
	// Output:
	// executor contract: 7 of 7 checks passed
	// ok    check_stale_expected_revision_is_a_conflict
	// ok    check_commit_reports_the_revision_it_reached
	// ok    check_repeated_key_replays_the_outcome
	// ok    check_repeated_key_with_another_command_is_refused
	// ok    check_per_case_batch_is_all_or_nothing
	// ok    check_interrupted_batch_resumes_to_the_same_state
	// ok    check_refused_command_leaves_the_case_byte_identical
}

func ExampleMemory() {
	ctx := context.Background()
	actor, flight := executor.Actor{Account: "acme"}, executor.CaseRef{Workflow: "seats", ID: "flight-7", Revision: 1}
	m := executor.NewMemory(book)
	m.Put(actor.Account, flight, 10)

	for _, turn := range []string{"request-1", "request-1", "request-2"} {
		batch, err := executor.NewBatch(turn, "web", actor, flight, 2)
		if err != nil {
			log.Fatal(err)
		}
		if commit, err := m.Execute(ctx, batch); err != nil {
			fmt.Println(err)
		} else {
			fmt.Printf("%d free at revision %d, replay %t\n", commit.State, commit.Revision, commit.Replay)
		}
	}
	// Output:
	// 8 free at revision 2, replay false
	// 8 free at revision 2, replay true
	// revision conflict (expected 1, current 2)
}

// While an executor is still being written, run one rule at a time.
func ExampleCheckRepeatedKeyReplaysTheOutcome() {
	factory := executor.MemoryFactory[int, int]{Workflow: book, State: 10, Revision: 1, First: 2, Second: 3, Refused: 11}
	fmt.Println(executor.CheckRepeatedKeyReplaysTheOutcome(context.Background(), factory))
	// Output: <nil>
}

func ExampleMayHaveCommitted() {
	fmt.Println(executor.MayHaveCommitted(&executor.StoreError{Kind: executor.StoreUnavailable}))
	fmt.Println(executor.MayHaveCommitted(fmt.Errorf("commit: %w", context.DeadlineExceeded)))
	// Output:
	// false
	// true
}

func ExampleRedact() {
	err := &executor.StoreError{Kind: executor.StoreConflict, Err: errors.New("key (email)=(ada@example.com) exists")}
	fmt.Println(executor.Redact(err))
	// Output: a store error (conflict)
}
