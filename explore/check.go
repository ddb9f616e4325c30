package explore

import (
	"errors"
	"fmt"
	"testing"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/report/saved"
	runs "github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject"
)

// A Subject is what is tested. [Methods], [Func] and [Calls] make one.
type Subject interface {
	// subject checks the set-up. Each check has a subject of its own.
	subject() (subject.Subject, error)
}

// Check searches for a failure of the subject. If it finds one it fails the test,
// which goes on, and saves the failure under testdata/unravel; otherwise it logs
// what it covered. A mistake in the set-up, or anything else that keeps it from
// searching, ends the test.
func Check(t testing.TB, subject Subject, opts ...Option) {
	t.Helper()
	switch report := run(t, subject, opts, true); {
	case worker.Is():
	case report.Failure != nil:
		t.Errorf("\n%s%s", withRegression(report.Failure), pageHint())
	default:
		t.Log(report)
	}
}

// Find is like [Check], but returns the failure that it finds, and neither fails
// the test for it nor saves it.
func Find(t testing.TB, subject Subject, opts ...Option) Report {
	t.Helper()
	return run(t, subject, opts, false)
}

// InWorker reports whether this process is a worker, which runs a test again in
// order to take part in one of its checks. A worker inherits the environment that
// its parent has at that check.
func InWorker() bool { return worker.Is() }

func run(t testing.TB, subject Subject, opts []Option, save bool) Report {
	t.Helper()
	if underExplore() {
		t.Skip("it makes a check of its own, which go test runs")
	}
	id := identify(t, subject)
	if worker.Is() {
		return inWorker(t, id, subject, opts, save)
	}
	report, err := recorded(t, id, save, func() (r Report, result check.Result, err error) {
		t.Helper()
		onRealClock(t, func() {
			t.Helper()
			r, result, err = search(t, id, subject, opts, save)
		})
		return r, result, err
	})
	remember(id, report, err)
	if err != nil {
		t.Fatalf("unravel: %v", err)
	}
	return report
}

func prepare(t testing.TB, s Subject, opts []Option) (subject.Subject, check.Config, error) {
	if s == nil {
		return nil, check.Config{}, errors.New("the subject is nil")
	}
	program, err := s.subject()
	if err != nil {
		return nil, check.Config{}, err
	}
	config, err := configure(t, program.Outline().Function, opts)
	return program, config, err
}

// A preparedCheck is a call of Check, Find or Fuzz, ready to run.
type preparedCheck struct {
	id      checkID
	program subject.Subject
	config  check.Config
	earlier []saved.Failure
	workers *team
	spawn   func() (*worker.Process, error)
}

func newCheck(t testing.TB, id checkID, s Subject, opts []Option) (c *preparedCheck, err error) {
	c = &preparedCheck{id: id, workers: newTeam(id, s, opts)}
	c.spawn = c.workers.spawn
	if c.program, c.config, err = prepare(t, s, opts); err != nil {
		return nil, err
	}
	if c.earlier, err = savedFailures(id); err != nil {
		return nil, err
	}
	if !c.config.Stress {
		if _, err := instrument.TestBinary(progressOf(t)); err != nil {
			return nil, fmt.Errorf("%w\nTo do without the scheduler, %s", err, runs.UseStress)
		}
	}
	return c, nil
}

// progressOf has go test -v say what is being built.
func progressOf(t testing.TB) instrument.Progress {
	if !testing.Verbose() {
		return nil
	}
	return func(message string) { fmt.Fprintln(t.Output(), message) }
}

// keepDrafts has each failure saved as soon as it is found.
func (c *preparedCheck) keepDrafts() {
	if maySave() {
		c.config.Draft = &saved.Draft{Root: instrument.Dir, Test: c.id.Test, Check: c.id.Number}
	}
}

func (c *preparedCheck) report(t testing.TB, result check.Result, save bool) Report {
	t.Helper()
	debugHere(t, c.program, c.config, result)
	r := c.newReport(result, save && maySave() && !result.Always)
	writePage(t, c.id, result.Failure, r)
	return r
}

func search(t testing.TB, id checkID, subject Subject, opts []Option, save bool) (Report, check.Result, error) {
	t.Helper()
	c, err := newCheck(t, id, subject, opts)
	if err != nil {
		return Report{}, check.Result{}, err
	}
	if save {
		c.keepDrafts()
	}
	result, err := check.Run(c.program, c.config, c.earlier, c.spawn)
	if err == nil && result.Failure == nil {
		err = c.workers.failure()
	}
	if err != nil {
		return Report{}, result, fmt.Errorf("%w (-rapid.seed=%d)", err, c.config.Seed)
	}
	return c.report(t, result, save), result, nil
}
