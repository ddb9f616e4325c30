// Package check runs a whole check: it spreads scenarios over workers, makes sure
// of a failure in a fresh process, shrinks it and describes it.
//
// The driver runs in the test's own process, and a server in each worker. A function counts as a
// subject whose scenarios differ only in their seeds.
package check

import (
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A Result is what a check came to.
type Result struct {
	Tally
	// Failure is nil for a pass. Record is the failure as it is saved; it has a
	// Path if it was saved before, and Changed then says if it is now different.
	Failure *report.Failure
	Record  saved.Failure
	Changed bool
	// Shrinking is the time from finding the failure to describing it.
	Shrinking time.Duration
	Notes     []string
	// Skipped is why a test skipped itself. Always says that it failed under every schedule that
	// was tried, and Unsimulated what it wanted that is not simulated.
	Skipped, Unsimulated string
	Always               bool
}

// A Spawner starts a process that serves a check.
type Spawner func() (*worker.Process, error)

type driver struct {
	config  Config
	subject subject.Subject
	outline subject.Outline
	budget  budget
	venue   venue
	// local draws scenarios in this process.
	local *server
	input []byte // what the failure in hand was drawn from, if a fuzzer found it

	started        time.Time
	searchDeadline time.Time
	// cutOff, if set, is when a worker is stopped, and confirming is how long the failure in hand took to confirm.
	cutOff     time.Time
	confirming time.Duration
	tally      Tally
	retried    Tally // the work of searching known scenarios again
	notes      []string
	// pace is what the first scenario of a function has shown, which the rest start from.
	pace run.Pace
	// usual is as in a request.
	usual []sim.Place
	// isolated says that each execution needs a process of its own.
	isolated bool
	// besidesLeaks says that a test's leak has been found, and the search is now for anything else.
	besidesLeaks bool
}

// A venue is where a check's executions run: in workers under the scheduler, or on real threads
// in this process.
type venue interface {
	// fresh handles one request from as clean a start as there is.
	fresh(req request) (reply, error)
	// open returns something that handles one request after another, and is to be closed.
	open(set *workerSet) session
	// replay runs a case once, if that is possible.
	replay(c scenario.Case) (serve.Found, error)
	// confirm returns a failure as it is to be reported, or no failure if it does not recur.
	// Unless want is "", it must be of that kind.
	confirm(found serve.Found, want report.Kind) (serve.Found, error)
	// searchElsewhere looks for a failure of a case where a search does not.
	searchElsewhere(c scenario.Case, kind report.Kind) (serve.Found, error)
	// explain returns a failure that has been shrunk, with a trace if it lacks one and can get one.
	explain(found serve.Found) serve.Found
	// wait returns when all its processes have ended.
	wait()
}

type session interface {
	serve(req request) (reply, error)
	close()
}

// Run runs a check: first the failures that were saved, then a search. Unless it
// is on real threads, spawn starts a process that calls [Serve] for the same check.
// When Run returns, all those processes have ended.
func Run(s subject.Subject, config Config, earlier []saved.Failure, spawn Spawner) (result Result, err error) {
	if inject := config.Faults; inject != nil {
		config.Faults = nil
		return withFaults(inject, func() (Result, error) { return Run(s, config, earlier, spawn) })
	}
	d := newDriver(s, config, spawn)
	defer func() {
		d.venue.wait()
		d.settleDraft(result, err)
	}()
	if !config.Deadline.IsZero() {
		// Leave time to shrink, and for the tests that follow.
		d.searchDeadline = d.started.Add(time.Until(config.Deadline) * 3 / 4)
	}
	end := d.started.Add(config.Budget)
	if config.Budget > 0 && (d.searchDeadline.IsZero() || end.Before(d.searchDeadline)) {
		d.searchDeadline = end
	}
	if config.Only != nil {
		return d.only(*config.Only)
	}
	for _, record := range earlier {
		if result, err := d.rerun(record); result.Failure != nil || err != nil {
			return result, err
		}
	}
	return d.find()
}

func newDriver(s subject.Subject, config Config, spawn Spawner) *driver {
	d := &driver{config: config, subject: s, outline: s.Outline(), local: newServer(s, config), started: time.Now()}
	d.budget, d.venue = d.local.budget, &inWorkers{driver: d, spawn: spawn}
	if config.Stress {
		d.venue, d.config.Workers = &onThreads{driver: d, spawn: spawn}, 1
	}
	return d
}

func (d *driver) late() bool { return !d.searchDeadline.IsZero() && time.Now().After(d.searchDeadline) }

// find searches until a failure is confirmed, or there has been enough.
func (d *driver) find() (Result, error) {
	// maxUnconfirmed is how many failures may fail to recur in a fresh process, with no
	// cause known, before the subject is held to be beyond replay.
	const maxUnconfirmed = 3
	var unconfirmed []error
	for len(unconfirmed) < maxUnconfirmed {
		rep, err := d.search()
		if err != nil {
			return Result{}, err
		}
		if rep.Found.Kind == "" {
			break
		}
		since := time.Now()
		found, err := d.confirmFirst(rep.Found)
		if err != nil {
			return Result{}, err
		}
		if found.Kind == "" && !found.Unrepeatable && !found.Unjudged && !rep.stale() {
			unconfirmed = append(unconfirmed, divergence(rep.Found, found.Misfit))
		}
		if found.Kind == "" && !found.Unjudged && !d.isolated {
			found, err = d.isolate(rep.Found)
			if err != nil {
				return Result{}, err
			}
		}
		if found.Kind != "" && d.outline.Test {
			return d.concludeTest(found, since)
		}
		if found.Kind != "" {
			return d.conclude(found, since)
		}
		if d.tally.Executions > 0 && (d.enough() || d.late()) { // there are none if the search is to start again
			break
		}
	}
	if len(unconfirmed) > 0 {
		return Result{}, unconfirmed[len(unconfirmed)-1]
	}
	found, err := d.firstUse()
	switch {
	case err != nil:
		return Result{}, err
	case found.Kind != "":
		d.config.Draft.Keep(d.recordOf(found, found.Failure.Calls))
		return d.conclude(found, time.Now())
	}
	return d.pass()
}

// describe returns c with the text of each call filled in.
func (d *driver) describe(c scenario.Case) scenario.Case {
	if seen, err := d.subject.Inspect(c, d.config.Settings); err == nil && len(seen.Calls) > 0 {
		c.Scenario = scenario.Map(c.Scenario, func(n int, call scenario.Call) scenario.Call {
			call.Text = seen.Calls[n]
			return call
		})
	}
	return c
}
