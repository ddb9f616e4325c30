package check

import (
	"fmt"
	"sync"
	"time"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/subject"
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
}

type driver struct {
	Config
	program subject.Program
	spawn   func() (*worker.Process, error)
	local   *server // does the work of workers, on real threads
	input   []byte  // what the failure in hand was drawn from, if a fuzzer found it

	started        time.Time
	searchDeadline time.Time
	tally          Tally
	retried        Tally // the work of searching known scenarios again
	notes          []string
	retiring       sync.WaitGroup
}

// Run runs a check: first the failures that were saved, then a search. Unless it
// is on real threads, spawn starts a process that calls [Serve] for the same check.
// When Run returns, all those processes have ended.
func Run(program subject.Program, config Config, earlier []saved.Failure, spawn func() (*worker.Process, error)) (Result, error) {
	if inject := config.Faults; inject != nil {
		config.Faults = nil
		return withFaults(inject, func() (Result, error) { return Run(program, config, earlier, spawn) })
	}
	d := newDriver(program, config, spawn)
	defer d.retiring.Wait()
	if !d.Deadline.IsZero() {
		// Leave time to shrink, and for the tests that follow.
		d.searchDeadline = d.started.Add(time.Until(d.Deadline) * 3 / 4)
	}
	if end := d.started.Add(d.Budget); d.Budget > 0 && (d.searchDeadline.IsZero() || end.Before(d.searchDeadline)) {
		d.searchDeadline = end
	}
	if d.Only != nil {
		return d.only(*d.Only)
	}
	if result, err := d.rerunAll(earlier); result.Failure != nil || err != nil {
		return result, err
	}
	return d.find()
}

func newDriver(program subject.Program, config Config, spawn func() (*worker.Process, error)) *driver {
	config.outline = program.Outline()
	d := &driver{Config: config, program: program, spawn: spawn, started: time.Now()}
	if d.Stress {
		d.local, d.Workers = newServer(program, config), 1
	}
	return d
}

// maxUnconfirmed is how many failures may fail to recur in a fresh process, with no
// cause known, before the subject is held to be beyond replay.
const maxUnconfirmed = 3

func (d *driver) find() (Result, error) {
	var unconfirmed []error
	stale := 0
	for from := 0; ; from = d.tally.Scenarios {
		rep, err := d.search(from)
		if err != nil {
			return Result{}, err
		}
		if rep.Found.Kind == "" {
			break
		}
		since := time.Now()
		out, err := d.confirm(rep.Found, "")
		if err != nil {
			return Result{}, err
		}
		if out.Kind != "" {
			return d.conclude(out, since)
		}
		if rep.stale() {
			stale++
		} else {
			unconfirmed = append(unconfirmed, divergence(rep.Found, out.Misfit))
		}
		if len(unconfirmed) == maxUnconfirmed || d.enough(d.tally, time.Since(d.started)) || d.late() {
			break
		}
	}
	if len(unconfirmed) > 0 {
		return Result{}, unconfirmed[len(unconfirmed)-1]
	}
	if stale > 0 {
		d.notes = append(d.notes, fmt.Sprintf("the search of %s was cut short by package-level state that an earlier execution had left behind",
			report.Count(stale, "scenario")))
	}
	if out, err := d.firstUse(); err != nil {
		return Result{}, err
	} else if out.Kind != "" {
		return d.conclude(out, time.Now())
	}
	return d.pass()
}
