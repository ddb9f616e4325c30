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

func TestBookings(t *testing.T) {
	factory := executor.MemoryFactory[int, int]{Workflow: book, State: 10, Revision: 1, First: 2, Second: 3, Refused: 11}
	explore.Check(t, executortest.Subject(factory, book), explore.Scenarios(32))
}

func ExampleSubject() {
	var t *testing.T // the test's own

	// Your factory goes here. This one seeds the reference executor.
	factory := executor.MemoryFactory[int, int]{Workflow: book, State: 10, Revision: 1, First: 2, Second: 3, Refused: 11}
	explore.Check(t, executortest.Subject(factory, book))
}
