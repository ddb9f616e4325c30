package ess

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"iter"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/shrink"
)

// A failure is a sequence whose last step had this result and fault.
type failure struct {
	seed  int
	steps []gen.Step
	last  *result
	fault error
}

// maxRetries bounds the shrinking of one sequence. A retry that waits in vain for
// as long as it may counts as slowRetry.
const maxRetries, slowRetry = 4000, 200

// report shrinks a failure, or one of a later sequence up to lastSeed.
//
// Where a view never catches up, each retry would wait for it in full. So retries
// wait only a little longer than the target has ever needed, and one that waits in
// full confirms the result. If it does not, it has shown that the target needs longer.
func (x *explorer) report(f *failure, lastSeed int) *ExploreFailure {
	const rounds, margin = 3, 3
	for range rounds {
		x.patience = min(attempts, x.needed+margin)
		small, report := x.shrinkAny(f, lastSeed)
		x.patience = attempts
		if small != nil && x.retry(small, small.steps, report) {
			return report
		}
	}
	_, report := x.shrink(f)
	return report
}

// shrinkAny shrinks a failure, and those of the next few sequences, and returns the
// shortest. Leaving calls out cannot get from a roundabout way to a fault to a direct one.
func (x *explorer) shrinkAny(f *failure, lastSeed int) (*failure, *ExploreFailure) {
	const shortEnough, more = 1, 8
	best, report := x.shrink(f)
	for seed := f.seed + 1; best != nil && len(best.steps) > shortEnough && seed <= min(lastSeed, f.seed+more); seed++ {
		other := newExplorer(x.plan, x.result.Steps, x.restartEvery)
		other.patience = x.patience
		found, err := other.run(seed)
		if found == nil || err != nil {
			continue
		}
		if small, otherReport := x.shrink(found); small != nil && len(small.steps) < len(best.steps) {
			best, report = small, otherReport
		}
	}
	return best, report
}

// shrink returns the smallest failure like f that it finds, and its report. If f does
// not happen again, there is only the report.
func (x *explorer) shrink(f *failure) (*failure, *ExploreFailure) {
	report := &ExploreFailure{Seed: f.seed, Message: f.last.explain(f.fault), OriginalLength: len(f.steps)}
	small, retries := *f, 0
	tried := map[[sha256.Size]byte]bool{}
	fails := func(steps []gen.Step) bool {
		text, _ := json.Marshal(steps) // steps are plain data
		key := sha256.Sum256(text)
		if tried[key] || retries > maxRetries {
			return false
		}
		tried[key] = true
		retries++
		if !x.retry(f, steps, report) {
			return false
		}
		small.steps = steps
		if x.patience == attempts && f.waited() {
			retries += slowRetry
		}
		return true
	}
	if !fails(f.steps) {
		report.Message += " (this did not happen again, so the sequence is not shrunk)"
		last := len(f.steps) - 1
		for i := range f.steps[:last] {
			report.Trace = append(report.Trace, x.describe(&f.steps[i]))
		}
		report.Trace = append(report.Trace, f.last.describe(&f.steps[last]))
		return nil, report
	}
	// Most of a sequence is beside the point, and List is the quicker to drop it.
	shrink.Shrinker[gen.Step]{
		Retry:   func(s sequence) bool { return fails(s.Prefix) },
		Simpler: x.simpler,
	}.Shrink(sequence{Prefix: shrink.List(f.steps, fails)})
	report.ShrinkComplete = retries <= maxRetries
	return &small, report
}

// waited reports whether the failure may be of something that never came.
func (f *failure) waited() bool {
	return f.last.call != nil && (f.last.call.Fresh.Settled || f.last.call.Observe != nil)
}

// A sequence is a scenario that is all prefix.
type sequence = shrink.Scenario[gen.Step]

func (x *explorer) simpler(s sequence) iter.Seq[sequence] {
	return func(yield func(sequence) bool) {
		for steps := range x.SimplerTogether(s.Prefix) {
			if !yield(sequence{Prefix: steps}) {
				return
			}
		}
		for i, st := range s.Prefix {
			for _, variant := range x.Simpler(st) {
				if !yield(scenario.Edit(s, i, func(st *gen.Step) { *st = variant })) {
					return
				}
			}
		}
	}
}

// retry reports whether the last of steps, and no other, has a fault like that of f.
// If so, it makes them the trace of the report.
func (x *explorer) retry(f *failure, steps []gen.Step, report *ExploreFailure) bool {
	s, err := x.open(f.seed)
	if err != nil {
		return false
	}
	defer x.close(s) // the run that found the failure has reported any such error
	results := make([]*result, len(steps))
	var again error
	for i := range steps {
		if again != nil {
			return false
		}
		results[i], again = s.check(&steps[i])
	}
	if !sameFault(f.fault, again) {
		return false
	}
	report.Message, report.Trace = results[len(steps)-1].explain(again), nil
	for i, r := range results {
		report.Trace = append(report.Trace, r.describe(&steps[i]))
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
