package check

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A scriptedVenue answers requests in place of workers, and confirms no failure.
type scriptedVenue struct {
	venue
	answer func(req request) reply
}

func (v scriptedVenue) open(*workerSet) session          { return v }
func (v scriptedVenue) serve(req request) (reply, error) { return v.answer(req), nil }
func (v scriptedVenue) fresh(req request) (reply, error) { return v.answer(req), nil }
func (v scriptedVenue) close()                           {}

func (scriptedVenue) confirm(serve.Found, report.Kind) (serve.Found, error) {
	return serve.Found{}, nil
}

func (scriptedVenue) searchElsewhere(scenario.Case, report.Kind) (serve.Found, error) {
	return serve.Found{}, nil
}

func scripted(config Config, answer func(req request) reply) *driver {
	config.Workers = max(config.Workers, 1)
	d := newDriver(subject.OfFunction(nil), config, nil)
	d.venue = scriptedVenue{answer: answer}
	return d
}

func TestFirstFailureWinsWhicheverWorkerIsFaster(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		d := scripted(Config{Scenarios: 100, Workers: workers}, func(req request) (rep reply) {
			rep.Counts.Executions = 10
			switch req.First {
			case 5:
				for range 10_000 {
					runtime.Gosched()
				}
				rep.Found.Kind = report.Panic
			case 6:
				rep.Found.Kind = report.Deadlock
			}
			return rep
		})
		rep, err := d.search()
		if rep.Found.Kind != report.Panic || d.tally.Scenarios != 6 || d.tally.Executions != 60 || err != nil {
			t.Errorf("%d workers found a %s after %+v: %v", workers, rep.Found.Kind, d.tally, err)
		}
	}
}

func TestPassNeedsJudgedExecutions(t *testing.T) {
	for want, counts := range map[string]run.Counts{
		"nothing was executed":                {},
		"next to nothing was checked: of 100": {Executions: 100, OutOfSteps: 50, OutOfTime: 46},
		"95 were not judged: too hard":        {Executions: 100, Unjudged: map[string]int{"too hard": 95}},
	} {
		result, err := scripted(Config{Scenarios: 1}, func(request) (rep reply) {
			rep.Counts = counts
			return rep
		}).find()
		got := strings.Join(result.Notes, "\n")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (err == nil) != (counts.Judged() == 5) {
			t.Errorf("%+v gave %q, want %q", counts, got, want)
		}
	}
}

func TestFailureThatDoesNotRecurIsNeverDropped(t *testing.T) {
	samples := 0
	_, err := scripted(Config{Scenarios: 3}, func(req request) (rep reply) {
		rep.Counts.Executions = 1
		if req.Op == serve.Sample {
			samples++
		} else {
			rep.Found.Kind, rep.Found.Message = report.Assertion, "just once"
		}
		return rep
	}).find()
	if err == nil || !strings.Contains(err.Error(), "just once") || samples == 0 {
		t.Errorf("after %d executions in processes of their own: %v", samples, err)
	}
}

// An unjudgedVenue can tell of no replay whether it is legal.
type unjudgedVenue struct{ scriptedVenue }

func (unjudgedVenue) confirm(serve.Found, report.Kind) (serve.Found, error) {
	return serve.Found{Unjudged: true}, nil
}

func TestFailureWhoseReplayIsNotJudgedIsNoError(t *testing.T) {
	d := scripted(Config{Scenarios: 3}, func(req request) (rep reply) {
		rep.Counts.Executions, rep.Coverage.Scenarios = 10, 1
		if req.First == 0 {
			rep.Found.Kind = report.NotLinearizable
		}
		return rep
	})
	d.venue = unjudgedVenue{d.venue.(scriptedVenue)}
	if result, err := d.find(); err != nil || result.Failure != nil || d.isolated {
		t.Errorf("want a pass in shared processes, got %v, %v", result.Failure, err)
	}
}

func TestSlowFunctionGetsMoreTime(t *testing.T) {
	for _, c := range []struct {
		executions int
		elapsed    time.Duration
		spent      bool
	}{
		{10, 29 * time.Second, false}, {10, 30 * time.Second, true},
		{50, 9 * time.Second, false}, {50, 10 * time.Second, true},
		{100, time.Second, true},
	} {
		done := Tally{Counts: run.Counts{Executions: c.executions, Cost: defaultCost}}
		if spent := (functionBudget{}).spent(done, c.elapsed); spent != c.spent {
			t.Errorf("after %d executions in %v, spent is %t", c.executions, c.elapsed, spent)
		}
	}
}
