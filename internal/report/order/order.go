// Package order finds out how far a model can follow a history that is not
// linearizable, so that a report can show the way to the call at fault.
package order

import (
	"context"
	"time"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// searchTime bounds the search. The verdict does not depend on it.
const searchTime = 5 * time.Second

// A Turn is a call, by its index in the history, and the state after it.
type Turn[S any] struct {
	Call  int
	State S
}

// Before returns a legal order of the calls on the culprit's object that returned
// before it, with some that overlap it. The culprit must be the call of a
// [linearize.Violation], which promises such an order. Before reports false if it
// runs out of time.
func Before[S, I, O any](
	ctx context.Context, m model.Model[S, I, O], h linearize.History[I, O], culprit int,
) ([]Turn[S], bool) {
	calls, err := linearize.NewChecker(m, linearize.Timeout(searchTime)).OrderBefore(ctx, h, culprit)
	if err != nil {
		return nil, false
	}
	turns := make([]Turn[S], len(calls))
	state := m.Init()
	for n, i := range calls {
		switch c := &h[i]; {
		case c.TimedOut:
			state = m.Effect(state, c.Input)
		case !m.Observes(c.Input, c.Output):
			state, _ = m.Step(state, c.Input, c.Output)
		}
		turns[n] = Turn[S]{i, state}
	}
	return turns, true
}
