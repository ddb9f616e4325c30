package check

// This file has what follows a find: saving, confirming and shrinking, within the time that they have.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// ErrOutOfTime says that a failure was found too late to be confirmed.
var ErrOutOfTime = errors.New("the test's timeout left no time to confirm it")

// confirmFirst saves a failure that a search has just found, and confirms it. Only the test's timeout
// cuts that short, since without it there would be no report.
func (d *driver) confirmFirst(found serve.Found) (serve.Found, error) {
	began := time.Now()
	var path string
	// A saved failure is reported as soon as it replays, whereas a test that always fails may be one to skip.
	if !d.outline.Test || !mayFailAlways(found) {
		path = d.config.Draft.Keep(d.recordOf(found, len(found.Case.Scenario.Calls())))
	}
	if test := d.config.Deadline; !test.IsZero() {
		defer d.cutOffAt(test.Add(-time.Until(test) / 5))()
	}
	confirmed, err := d.venue.confirm(found, "")
	d.confirming = time.Since(began)
	if !errors.Is(err, ErrOutOfTime) {
		return confirmed, err
	}
	if path != "" {
		err = fmt.Errorf("%w. It is saved to %s, and runs first next time", err, path)
	}
	return serve.Found{}, fmt.Errorf("an execution seemed to fail (%s), but %w%s", headline(found), err, stacksOf(found))
}

// cutOffAt has workers stopped at a time, until it is undone.
func (d *driver) cutOffAt(when time.Time) (undo func()) {
	before := d.cutOff
	d.cutOff = when
	return func() { d.cutOff = before }
}

// ahead starts a request that will probably be needed, if workers may overlap. Otherwise it is made only when
// its result is asked for. The caller must call wait, which returns when it is not under way.
func (d *driver) ahead(ask func() (reply, error)) (result func() (reply, error), wait func()) {
	result = sync.OnceValues(ask)
	var running sync.WaitGroup
	if d.config.Overlap {
		running.Go(func() { _, _ = result() }) // it is kept for the caller
	}
	return result, running.Wait
}

// stacksOf returns the paragraphs that show a failure which has no report.
func stacksOf(found serve.Found) string {
	var b strings.Builder
	for _, paragraph := range found.Stacks {
		b.WriteString("\n\n  " + strings.ReplaceAll(paragraph, "\n", "\n  "))
	}
	if b.Len() > 0 {
		b.WriteString("\n")
	}
	return b.String()
}

func (d *driver) recordOf(found serve.Found, callsAtFirst int) saved.Failure {
	record := saved.Failure{
		Kind: found.Kind, Message: found.Message, Case: d.describe(found.Case),
		Executions: d.tally.Executions, Calls: callsAtFirst,
	}
	if found.Failure != nil {
		record.Message = found.Failure.Message
	}
	return record
}

// conclude shrinks a confirmed failure of the last scenario counted.
func (d *driver) conclude(found serve.Found, since time.Time) (Result, error) {
	left := d.config.ShrinkTime - d.confirming
	if test := d.config.Deadline; !test.IsZero() {
		left = min(left, time.Until(test)/2)
	}
	deadline := time.Now().Add(left)
	defer d.cutOffAt(deadline)()
	best, err := d.shrink(found, deadline)
	if err != nil {
		return Result{}, err
	}
	if time.Now().Before(deadline) {
		best = d.preemptInMain(d.withoutRescue(best))
		best = d.advise(d.venue.explain(best))
	}
	record := d.recordOf(best, found.Failure.Calls)
	return Result{Tally: d.tally, Failure: best.Failure, Record: record, Shrinking: time.Since(since)}, nil
}

// withoutRescue drops the suffix if that only woke a call which should not have been waiting. A lost
// wake-up is then reported as the deadlock that it is, and not by the wrong result that follows.
func (d *driver) withoutRescue(found serve.Found) serve.Found {
	if found.Kind != report.NotLinearizable || d.config.Stress || !blockedIntoSuffix(found.Failure.Timeline) {
		return found
	}
	c := found.Case
	c.Scenario.Suffix = nil
	if stuck, err := d.venue.replay(c); err == nil && stuck.Kind == report.Deadlock {
		return stuck
	}
	return found
}

// blockedIntoSuffix reports whether the call at fault began before the suffix, and returned within it.
func blockedIntoSuffix(t *report.Timeline) bool {
	const suffix = 2
	first := slices.IndexFunc(t.Calls, func(c report.Call) bool { return c.Phase == suffix })
	return first >= 0 && slices.ContainsFunc(t.Calls, func(c report.Call) bool {
		return c.Mark != "" && c.Phase != suffix && c.End > t.Calls[first].Start
	})
}

// preemptInMain moves preemptions out of dependencies, as far as the failure stays. If the window lies between
// two calls of a database, the report then shows those calls and not the inside of the database. A
// failure that has stacks of its own is shown where those are.
func (d *driver) preemptInMain(found serve.Found) serve.Found {
	if found.Kind != report.Assertion && found.Kind != report.NotLinearizable {
		return found
	}
	c := found.Case
	for _, c.Schedule = range found.Nearby {
		moved, err := d.venue.replay(c)
		same := err == nil && moved.Kind == found.Kind && moved.Failure.Message == found.Failure.Message
		if same && moved.Preemptions <= found.Preemptions && len(moved.Nearby) < len(found.Nearby) {
			return d.preemptInMain(moved)
		}
	}
	return found
}

// advise replays a failure once more, for the advice that ends its report. If that comes to nothing,
// as when time runs out, the report stands without it.
func (d *driver) advise(found serve.Found) serve.Found {
	if !found.Failure.AwaitsAdvice || d.config.Stress {
		return found
	}
	rep, err := d.venue.fresh(request{Request: serve.Request{Op: serve.Replay, Case: found.Case}, Advise: true})
	if err == nil && rep.Found.Kind == found.Kind {
		found.Failure = rep.Found.Failure
	}
	return found
}

// settleDraft removes the draft of a check that is over, unless it is all that is left of a failure.
func (d *driver) settleDraft(result Result, err error) {
	if result.Failure != nil { // which the caller saves in its place
		d.config.Draft.Discard()
	} else if !errors.Is(err, ErrOutOfTime) {
		d.config.Draft.Withdraw()
	}
}

// shrink returns the smallest failure that is confirmed by the deadline. It first shrinks in one
// process, which is fast, and then if that comes to nothing with a process for each candidate.
func (d *driver) shrink(found serve.Found, deadline time.Time) (serve.Found, error) {
	ways := []func(serve.Found, time.Time) serve.Found{d.shrinkInOneProcess, d.shrinkInManyProcesses}
	if found.Fatal || found.Cold {
		ways = ways[1:]
	}
	// What is left must do to confirm the result.
	left := time.Until(deadline)
	stop := deadline.Add(-min(2*d.confirming+left/10, left*3/4))
	for _, way := range ways {
		if !time.Now().Before(stop) {
			break
		}
		small := way(found, stop)
		if small.Kind == "" {
			continue
		}
		if small.Failure != nil && small.Failure == found.Failure { // nothing was smaller
			break
		}
		confirmed, err := d.venue.confirm(small, found.Kind)
		if errors.Is(err, ErrOutOfTime) {
			break
		}
		if confirmed.Kind != "" || err != nil {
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
func (d *driver) shrinkBy(
	ask func(request) (reply, error), extra int, found serve.Found, deadline time.Time,
) serve.Found {
	defer d.cutOffAt(deadline)()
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
