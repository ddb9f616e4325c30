package executortest_test

import (
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/explore/executor/executortest"
)

// book is a workflow: the state is the number of free seats, and a command is
// how many to take.
func book(free, seats int) (int, []executor.Event, error) {
	if seats > free {
		return free, nil, &executor.RejectedError{Code: "sold_out"}
	}
	return free - seats, []executor.Event{{Type: "booked"}}, nil
}

// A check needs its test, so each of these is the body of one. TestExamples runs them.
var t *testing.T

func ExampleSubject() {
	// Your factory goes here. This one seeds the reference executor.
	factory := executor.MemoryFactory[int, int]{Workflow: book, State: 10, Revision: 1, First: 2, Second: 3, Refused: 11}
	explore.Check(t, executortest.Subject(factory, book), explore.Scenarios(32))
}

// An executor on a database needs real threads. Here batches also hold two more
// commands, which the workflow accepts in some states and rejects in others.
func ExampleSubject_stress() {
	factory := executor.MemoryFactory[int, int]{Workflow: book, State: 10, Revision: 1, First: 2, Second: 3, Refused: 11}
	explore.Check(t, executortest.Subject(factory, book, 6, 9), explore.Stress(), explore.Scenarios(10))
}

func TestExamples(test *testing.T) {
	t = test
	ExampleSubject()
	ExampleSubject_stress()
}
