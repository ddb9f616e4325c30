package ess

import (
	"errors"
	"iter"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/shrink"
)

// maxRetries bounds the shrinking of one sequence.
const maxRetries = 4000

// shrink returns the failure of the present sequence, whose last step had this
// result and fault.
func (x *explorer) shrink(seed int, last *result, fault error) *ExploreFailure {
	f := &ExploreFailure{Seed: seed, Message: last.explain(fault), OriginalLength: len(x.steps)}
	retries := 0
	fails := func(steps []gen.Step) bool {
		retries++
		return retries <= maxRetries && x.retry(steps, fault, f)
	}
	if !fails(x.steps) {
		f.Message += " (this did not happen again, so the sequence is not shrunk)"
		for i := range x.steps[:len(x.steps)-1] {
			f.Trace = append(f.Trace, x.describe(&x.steps[i]))
		}
		f.Trace = append(f.Trace, last.describe(&x.steps[len(x.steps)-1]))
		return f
	}
	// Most of a sequence is beside the point, and List is the quicker to drop it.
	shrink.Shrinker[gen.Step]{
		Retry:   func(s sequence) bool { return fails(s.Prefix) },
		Simpler: x.simpler,
	}.Shrink(sequence{Prefix: shrink.List(x.steps, fails)})
	f.ShrinkComplete = retries <= maxRetries
	return f
}

// A sequence is a scenario that is all prefix.
type sequence = shrink.Scenario[gen.Step]

func (x *explorer) simpler(s sequence) iter.Seq[sequence] {
	return func(yield func(sequence) bool) {
		for i, st := range s.Prefix {
			for _, variant := range x.Simpler(st) {
				if !yield(scenario.Edit(s, i, func(st *gen.Step) { *st = variant })) {
					return
				}
			}
		}
	}
}

// retry reports whether the last of steps, and no other, has a fault like this
// one. If so, it makes them the trace of f.
func (x *explorer) retry(steps []gen.Step, fault error, f *ExploreFailure) bool {
	s, err := x.open(f.Seed)
	if err != nil {
		return false
	}
	defer s.close()
	results := make([]*result, len(steps))
	var again error
	for i := range steps {
		if again != nil {
			return false
		}
		results[i], again = s.check(&steps[i])
	}
	if !sameFault(fault, again) {
		return false
	}
	f.Message, f.Trace = results[len(steps)-1].explain(again), nil
	for i, r := range results {
		f.Trace = append(f.Trace, r.describe(&steps[i]))
	}
	return true
}

// sameFault reports whether b is an error of the model, and of one kind with a.
func sameFault(a, b error) bool {
	x, okA := errors.AsType[*interp.Fault](a)
	y, okB := errors.AsType[*interp.Fault](b)
	if okA && okB {
		return x.Kind() == y.Kind()
	}
	return okA == okB && b != nil && !errors.Is(b, interp.ErrUndetermined)
}

// shorter looks for a shorter failure in the sequences after that of f. Leaving
// calls out cannot get from a roundabout way to a fault to a direct one.
func (x *explorer) shorter(f *ExploreFailure, last int) *ExploreFailure {
	const shortEnough, more = 4, 8
	for seed, end := f.Seed+1, min(last, f.Seed+more); seed <= end && len(f.Trace) > shortEnough; seed++ {
		other := newExplorer(x.plan, x.result.Steps, x.restartEvery)
		if err := other.run(seed); err == nil && other.result.Failure != nil && len(other.result.Failure.Trace) < len(f.Trace) {
			f = other.result.Failure
		}
	}
	return f
}
