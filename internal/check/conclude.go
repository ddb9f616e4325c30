package check

import (
	"time"

	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// conclude shrinks a confirmed failure of the last scenario counted.
func (d *driver) conclude(found subject.Outcome, since time.Time) (Result, error) {
	req := request{Op: shrinkOp, Seed: d.Seed, First: d.tally.Scenarios - 1, Input: d.input, Found: found}
	req.Effort.Deadline = time.Now().Add(d.ShrinkTime)
	if limit := time.Now().Add(time.Until(d.Deadline) / 2); !d.Deadline.IsZero() && limit.Before(req.Effort.Deadline) {
		req.Effort.Deadline = limit
	}
	var best subject.Outcome
	var err error
	if !found.Fatal && !found.Apart {
		if rep, shrinkErr := d.fresh(req); shrinkErr == nil {
			best, err = d.confirm(rep.Found, found.Kind)
		}
	}
	if best.Kind == "" && err == nil {
		best, err = d.confirm(d.shrinkApart(found, req.Effort.Deadline), found.Kind)
	}
	if err != nil {
		return Result{}, err
	}
	if best.Kind == "" {
		best = found
	}
	if d.Stress && d.OwnModel && d.ShrinkTime > 0 {
		best = d.traced(best)
	}
	return Result{Tally: d.tally, Failure: best.Failure, Shrinking: time.Since(since), Record: saved.Failure{
		Kind: best.Kind, Message: best.Failure.Message, Case: d.describe(best.Case),
		Executions: d.tally.Executions, Calls: found.Failure.Calls,
	}}, nil
}

// shrinkApart shrinks with a fresh process for each candidate, for a failure that
// ends its process or spoils it for the next.
func (d *driver) shrinkApart(found subject.Outcome, deadline time.Time) subject.Outcome {
	const processCost = 500_000
	sh := shrinker{program: d.program, config: &d.Config, deadline: deadline, best: found}
	sh.explore = func(c scenario.Case, effort subject.Effort) (subject.Outcome, int, error) {
		rep, err := d.fresh(request{Op: retryOp, Found: subject.Outcome{Case: c}, Effort: effort, Announce: found.Fatal})
		return rep.Found, rep.Cost + processCost, err
	}
	return sh.run()
}

// traced tries a failure from real threads under the scheduler, which can say how it
// comes about. If that does not work out, the recorded history has to do.
func (d *driver) traced(found subject.Outcome) subject.Outcome {
	controlled := &driver{Config: d.Config, program: d.program, spawn: d.spawn}
	controlled.Stress = false
	defer controlled.retiring.Wait()
	out, err := controlled.searchAndConfirm(found.Case, found.Kind)
	if out.Kind == "" || out.Unsimulated != "" || err != nil {
		return found
	}
	out.Failure.Details = append(out.Failure.Details, "the scheduler repeated it, to show this interleaving")
	return out
}
