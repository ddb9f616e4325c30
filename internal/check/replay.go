package check

import (
	"fmt"

	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/subject"
)

// only runs one failure in place of a search. Unlike a file that has gone stale, a
// case that no longer fits is an error, since the test would check nothing.
func (d *driver) only(record saved.Failure) (Result, error) {
	if _, err := d.program.Bind(record.Case, &subject.Env{Settings: d.Settings}); err != nil {
		return Result{}, fmt.Errorf("the case given to Replay does not fit the subject: %w", err)
	}
	if result, err := d.rerun(record); result.Failure != nil || err != nil {
		return result, err
	}
	out, err := d.searchElsewhere(record)
	if err != nil {
		return Result{}, err
	}
	d.tally = d.retried
	d.tally.Scenarios = 1
	if out.Kind == "" {
		return d.pass()
	}
	record.Case, record.Kind, record.Message = d.describe(out.Case), out.Kind, out.Failure.Message
	return Result{Tally: d.tally, Failure: out.Failure, Record: record}, nil
}

// replaySearches is how many searches of a scenario come to about the work of a check.
const replaySearches = 4

// searchElsewhere looks for a failure that rerun has missed, wherever a check could have
// found it. A saved failure has a whole check to follow it, but a regression test has not.
func (d *driver) searchElsewhere(record saved.Failure) (out subject.Outcome, err error) {
	c := record.Case
	if !d.Stress {
		out, err = d.firstUseOf(c)
	} else if d.OwnModel && len(c.Schedule) > 0 {
		// The scheduler has repeated it before, which real threads seldom do.
		if traced := d.traced(subject.Outcome{Kind: record.Kind, Case: c}); traced.Failure != nil {
			out = traced
		}
	}
	more := func(searches int) bool {
		return !d.late() && (d.Budget > 0 || searches < replaySearches && !out.Complete)
	}
	for n := 1; out.Kind == "" && err == nil && more(n); n++ {
		c.Seed, c.Schedule = record.Seed+uint64(n), nil
		out, err = d.searchAndConfirm(c, "")
	}
	return out, err
}

// ReplayHere runs a failure once more in this process, for a debugger's sake, and
// reports whether it failed in the same way. The process must have been started
// as a worker is, and must not have run the subject yet.
func ReplayHere(program subject.Program, config Config, record saved.Failure) (bool, error) {
	out, err := newServer(program, config).Replay(record.Case)
	return out.Kind == record.Kind, err
}
