package check

import (
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// conclude shrinks a confirmed failure of the last scenario counted.
func (d *driver) conclude(found serve.Found, since time.Time) (Result, error) {
	deadline := time.Now().Add(d.config.ShrinkTime)
	if test := d.config.Deadline; !test.IsZero() && time.Until(test)/2 < d.config.ShrinkTime {
		deadline = time.Now().Add(time.Until(test) / 2)
	}
	best, err := d.shrink(found, deadline)
	if err != nil {
		return Result{}, err
	}
	best = d.venue.explain(best)
	record := saved.Failure{
		Kind: best.Kind, Message: best.Failure.Message, Case: d.describe(best.Case),
		Executions: d.tally.Executions, Calls: found.Failure.Calls,
	}
	return Result{Tally: d.tally, Failure: best.Failure, Record: record, Shrinking: time.Since(since)}, nil
}

// shrink returns the smallest failure that is confirmed. It first shrinks in one process, which is
// fast, and then if that comes to nothing with a process for each candidate.
func (d *driver) shrink(found serve.Found, deadline time.Time) (serve.Found, error) {
	ways := []func(serve.Found, time.Time) serve.Found{d.shrinkInOneProcess, d.shrinkInManyProcesses}
	if found.Fatal || found.Cold {
		ways = ways[1:]
	}
	for _, way := range ways {
		small := way(found, deadline)
		if small.Kind == "" {
			continue
		}
		if small.Failure != nil && small.Failure == found.Failure { // nothing was smaller
			break
		}
		if confirmed, err := d.venue.confirm(small, found.Kind); confirmed.Kind != "" || err != nil {
			return confirmed, err
		}
	}
	return found, nil
}

func (d *driver) shrinkInOneProcess(found serve.Found, deadline time.Time) serve.Found {
	if d.outline.Function { // there is nothing to draw, so any worker will do
		s := d.venue.open(new(workerSet))
		defer s.close()
		return d.shrinkBy(s.serve, 0, found, deadline)
	}
	req := request{Seed: d.config.Seed, First: d.tally.Scenarios - 1, Input: d.input, Found: found}
	req.Op, req.Effort.Deadline, req.Found.Failure = shrinkOp, deadline, nil
	// If the worker dies of a candidate, the other way of shrinking is left.
	rep, _ := d.venue.fresh(req)
	if rep.Found.Failure == nil && sameCase(rep.Found.Case, found.Case) {
		return found
	}
	return rep.Found
}

// shrinkInManyProcesses is for a failure that ends its process, or spoils it for the next execution.
func (d *driver) shrinkInManyProcesses(found serve.Found, deadline time.Time) serve.Found {
	return d.shrinkBy(d.venue.fresh, processCost, found, deadline)
}

// shrinkBy shrinks in this process, and has each candidate searched by a request that has an extra cost.
func (d *driver) shrinkBy(ask func(request) (reply, error), extra int, found serve.Found, deadline time.Time) serve.Found {
	sh := d.local.newShrinker(found, deadline)
	sh.search = func(c scenario.Case, effort run.Effort) (serve.Found, int, error) {
		if c.Isolated { // only its own schedule can run
			effort.Executions = max(1-len(c.Schedule), 0)
		}
		rep, err := ask(requestFor(serve.Request{Op: serve.Search, Case: c, Effort: effort, Announce: found.Fatal}))
		rep.Found.Cold = found.Cold
		return rep.Found, rep.Counts.Cost + extra, err
	}
	return sh.run()
}
