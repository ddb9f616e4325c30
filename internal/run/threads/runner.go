// Package threads is the runner behind explore.Stress. It repeats a body on real threads and the
// real clock, in the test's own process.
package threads

import (
	"cmp"
	"context"
	"runtime/pprof"
	"strconv"
	"sync/atomic"
	"time"

	"go.uber.org/goleak"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
)

// A Runner implements run.Runner.
type Runner struct {
	Options *run.Options
	Counts  *run.Counts
	// RaceDetectorOnly judges nothing, and puts no synchronization of its own between the calls, where
	// it would hide races from the race detector.
	RaceDetectorOnly bool

	spinner *spinningThread
	// labelled has the profiler label of the search in hand.
	labelled context.Context
	// impatient says that a run of the model stopped waiting early.
	impatient  bool
	unlabelled unlabelledLeaks
}

// A Rejudger is a body whose finding may come of a model that did not wait long enough.
type Rejudger interface {
	// Rejudge puts the same execution to a patient model.
	Rejudge(f *run.Finding) (*run.Finding, error)
}

const labelKey = "unravel"

var searches atomic.Int64

// Sequential implements run.Runner.
func (r *Runner) Sequential(config sim.Config, drive func(w run.World)) *sim.Panic {
	w := r.newWorld(config.Patient)
	// A call that stays blocked in the model is no leak of the subject's.
	ctx := cmp.Or(r.labelled, context.Background())
	pprof.Do(ctx, pprof.Labels(labelKey, "model"), func(context.Context) { drive(w) })
	r.impatient = r.impatient || w.impatient
	return w.panic.Load()
}

// Search implements run.Runner. Its goroutines, and all that they start, carry a profiler label, so
// that a leak is blamed on this test and not on one that runs beside it.
func (r *Runner) Search(bind run.Binder, plan run.Plan, effort run.Effort) (out run.Outcome, err error) {
	plan = run.Plan{Seed: plan.Seed}
	body, err := bind(plan)
	if err != nil {
		return run.Outcome{}, err
	}
	leakAfter := body.Traits().LeakAfter
	labelled := func() (label string) {
		if r.spinner == nil || leakAfter != "" { // a leak is traced by the label of the thread
			r.spinner = new(spinningThread)
		}
		label = strconv.FormatInt(searches.Add(1), 10)
		pprof.Do(context.Background(), pprof.Labels(labelKey, label), func(ctx context.Context) {
			r.labelled = ctx
			out, err = r.repeat(body, plan, effort)
			r.labelled = nil
		})
		return label
	}
	leak := run.LeakFinding(nil, leakAfter)
	if leakAfter == "" || r.RaceDetectorOnly || r.Options.Ignores(report.Leak) || !effort.Wants(leak) {
		labelled()
		return out, err
	}
	r.unlabelled.start()
	// A package-level worker is left behind only by the run that starts it.
	for range 2 {
		before := goleak.IgnoreCurrent()
		label := labelled()
		if out.Kind != "" || out.Waited || err != nil {
			return out, err
		}
		leak.Remaining = r.leaked(label, before, effort.Unsure)
		if len(leak.Remaining) == 0 {
			break
		}
	}
	if len(leak.Remaining) == 0 {
		drive := func() bool { return r.drive(body, plan, min(effort.Executions, executionsInRound)) }
		leak.Details = r.unlabelled.find(drive, r.exitTime(effort.Unsure))
	}
	if len(leak.Remaining)+len(leak.Details) == 0 {
		return out, nil
	}
	return outcome(body, plan, leak, &run.Result{})
}

// drive runs a body for a short while, and judges nothing. It reports whether each execution ended.
func (r *Runner) drive(body run.Body, plan run.Plan, executions int) bool {
	start := time.Now()
	for n := 0; n < executions && (n == 0 || time.Since(start) < settleTime); n++ {
		body.Drive(r.newWorld(false), &plan)
		if body.Unfinished() {
			return false
		}
	}
	return true
}

func (r *Runner) repeat(body run.Body, plan run.Plan, effort run.Effort) (out run.Outcome, err error) {
	var res run.Result
	for n := 0; n < effort.Executions && (n == 0 || !out.Waited && time.Now().Before(effort.Deadline)); n++ {
		w := r.newWorld(false)
		w.spinner, r.impatient = r.spinner, false
		body.Drive(w, &plan)
		r.Counts.Begin()
		r.Counts.Contended++
		out.Waited = body.Unfinished() // each repeat would strand more goroutines
		if r.RaceDetectorOnly {
			continue
		}
		res = run.Result{Panic: w.panic.Load()}
		f, err := body.Judge(&res)
		if again, ok := body.(Rejudger); ok && f != nil && err == nil && r.impatient {
			f, err = again.Rejudge(f)
		}
		switch {
		case err != nil:
			return out, err
		case effort.Wants(f):
			if label, ok := pprof.Label(r.labelled, labelKey); ok && f.Kind.Stuck() {
				f.Remaining = labelledGoroutines(label)
			}
			return outcome(body, plan, f, &res)
		case f == nil:
			r.Counts.Passed(&res)
		}
	}
	return out, nil
}

func outcome(body run.Body, plan run.Plan, f *run.Finding, res *run.Result) (run.Outcome, error) {
	failure, err := body.Describe(f, res)
	return run.Outcome{Kind: f.Kind, Plan: plan, Order: body.Order(), Failure: failure}, err
}
