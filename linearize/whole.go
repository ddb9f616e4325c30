package linearize

import (
	"context"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

// Up to this many timed-out calls add so little to a search that it does not pay
// to be clever about them.
const fewTimedOut = 3

// unaided reports whether the model's hints say little about this partition.
// Then nothing prunes the search, and the way never to do worse than porcupine
// alone is to try calls in the same order as it does.
func (s *search[S, I, O]) unaided() bool {
	return !s.hasOverwrites && s.model.Leads == nil && 5*s.reads < 2*len(s.calls)
}

// whole hands the whole partition to porcupine as it stands. It gives up after
// a while if there are many timed-out calls, which windows prune even without
// hints.
func (s *search[S, I, O]) whole() outcome {
	const stepsPerCall = 64
	limit := math.MaxInt
	if len(s.timedOut) > fewTimedOut {
		limit = s.steps + stepsPerCall*len(s.calls)
	}
	ops := slices.Grow(s.ops[:0], len(s.calls)+len(s.timedOut))
	for _, entries := range [][]entry{s.calls, s.timedOut} {
		for i := range entries {
			c := &s.history[entries[i].call]
			op := porcupine.Operation{Input: &entries[i], Call: c.Start, Return: c.End}
			if c.TimedOut {
				op.Return = math.MaxInt64
			}
			ops = append(ops, op)
		}
	}
	s.ops = ops

	m := porcupine.Model{
		Init: func() any { return s.initial },
		StepContext: func(_ context.Context, state, input, _ any) (bool, any) {
			if s.fault != nil || s.steps > limit {
				return false, nil
			}
			returned := false
			defer s.guard(&returned)
			after, ok := s.step(unbox[S](state), input.(*entry))
			if returned = true; !ok {
				return false, nil
			}
			return true, after
		},
		Equal: func(a, b any) bool {
			returned := false
			defer s.guard(&returned)
			same := s.model.Same(unbox[S](a), unbox[S](b))
			returned = true
			return same
		},
		Hash: func(state any) uint64 {
			returned := false
			defer s.guard(&returned)
			hash := s.hashState(unbox[S](state))
			returned = true
			return hash
		},
	}
	switch {
	case s.ask(&m, ops):
		s.advance(s.goal)
		return reached
	case s.steps > limit:
		return abandoned
	}
	return exhausted
}

// unbox is a type assertion that also works if S is an interface and v is nil.
func unbox[S any](v any) S {
	s, _ := v.(S)
	return s
}
