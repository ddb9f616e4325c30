package check

// This file runs cases that are known: those that were saved, and the one of a regression test.

import (
	"fmt"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// rerun runs a saved failure. If the code has changed so that its schedule no longer
// shows the failure, its scenario is searched again.
func (d *driver) rerun(record saved.Failure) (Result, error) {
	if _, err := d.subject.Inspect(record.Case, d.config.Settings); err != nil {
		d.notes = append(d.notes, fmt.Sprintf("%s no longer fits the subject, and was not run: %v", record.Path, err))
		return Result{}, nil
	}
	found, err := d.venue.replay(record.Case)
	searched := found.Kind == ""
	if searched && err == nil {
		found, err = d.searchAndConfirm(record.Case, "")
	}
	if found.Kind == "" || err != nil {
		return Result{}, err
	}
	result := d.resultOf(record, found)
	result.Scenarios, result.Executions = 1, 1
	result.Changed = searched && !slices.Equal(record.Schedule, found.Case.Schedule)
	return result, nil
}

// resultOf returns a record's failure as it is now.
func (d *driver) resultOf(record saved.Failure, found serve.Found) Result {
	record.Case, record.Kind, record.Message = d.describe(found.Case), found.Kind, found.Failure.Message
	return Result{Failure: d.advise(found).Failure, Record: record}
}

func (d *driver) searchAgain(c scenario.Case, want report.Kind) (serve.Found, error) {
	effort := run.Effort{Executions: 5000, Cost: 30_000_000, Bound: 3, Random: true, Want: want}
	effort.Deadline = time.Now().Add(10 * time.Second)
	effort = d.budget.retry(effort, false)
	var rep reply
	var err error
	if c.Isolated {
		c.Schedule = nil
		rep, err = d.searchIsolated(c, effort, new(workerSet))
	} else {
		rep, err = d.venue.fresh(requestFor(serve.Request{Op: serve.Search, Case: c, Effort: effort}))
	}
	d.retried.add(rep.tally())
	return rep.Found, err
}

// searchAndConfirm searches a case again, and returns a failure only if it is confirmed.
func (d *driver) searchAndConfirm(c scenario.Case, want report.Kind) (serve.Found, error) {
	found, err := d.searchAgain(c, want)
	if found.Kind == "" || err != nil {
		return found, err
	}
	return d.venue.confirm(found, want)
}

// only runs one failure in place of a search. Unlike a file that has gone stale, a
// case that no longer fits is an error, since the test would check nothing.
func (d *driver) only(record saved.Failure) (Result, error) {
	if _, err := d.subject.Inspect(record.Case, d.config.Settings); err != nil {
		return Result{}, fmt.Errorf("the case given to Replay does not fit the subject: %w", err)
	}
	if result, err := d.rerun(record); result.Failure != nil || err != nil {
		return result, err
	}
	found, err := d.searchFurther(record)
	if err != nil {
		return Result{}, err
	}
	d.tally = d.retried
	d.tally.Scenarios = 1
	if found.Kind == "" {
		return d.pass()
	}
	result := d.resultOf(record, found)
	result.Tally = d.tally
	return result, nil
}

// replaySearches is how many searches of a scenario come to about the work of a check.
const replaySearches = 4

// searchFurther looks for a failure that rerun has missed, wherever a check could have
// found it. A saved failure has a whole check to follow it, but a regression test has not.
func (d *driver) searchFurther(record saved.Failure) (serve.Found, error) {
	c := record.Case
	found, err := d.venue.searchElsewhere(c, record.Kind)
	more := func(searches int) bool {
		return !d.late() && (d.config.Budget > 0 || searches < replaySearches && !found.Complete)
	}
	for n := 1; found.Kind == "" && err == nil && more(n); n++ {
		c.Seed, c.Schedule, c.Numbered, c.Sample = record.Seed+uint64(n), nil, nil, nil
		found, err = d.searchAndConfirm(c, "")
	}
	return found, err
}

// ReplayHere runs a failure once more in this process, for a debugger's sake, and
// reports whether it failed in the same way. The process must have been started
// as a worker is, must not have run the subject yet, and must be within sim.Drive.
func ReplayHere(s subject.Subject, config Config, record saved.Failure) (bool, error) {
	var rep serve.Reply
	err := newServer(s, config).cases.Do(serve.Request{Op: serve.Replay, Case: record.Case}, &rep)
	return rep.Found.Kind == record.Kind, err
}
