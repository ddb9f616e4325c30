package subject

import (
	"context"
	"runtime/pprof"
	"strconv"
	"sync/atomic"
	"time"

	"go.uber.org/goleak"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

const labelKey = "unravel"

var stressRuns atomic.Int64

// stress repeats a scenario on real threads. Its goroutines, and all that they
// start, carry a profiler label, so that a leak is blamed on this test and not on
// one that runs beside it.
func (e *Engine) stress(c scenario.Case, effort Effort) (out Outcome, err error) {
	c.Schedule = nil
	p, err := newPlan(e.Program, c, &e.Env)
	if err != nil {
		return Outcome{}, err
	}
	labelled := func(effort Effort) (label string, x *execution) {
		label = strconv.FormatInt(stressRuns.Add(1), 10)
		pprof.Do(context.Background(), pprof.Labels(labelKey, label), func(ctx context.Context) {
			e.labelled = ctx
			x, out, err = e.repeat(p, c, effort)
			e.labelled = nil
		})
		return label, x
	}
	if !p.traits.Cleanup || e.Unjudged || e.Ignores(report.Leak) || effort.Want != "" && effort.Want != report.Leak {
		labelled(effort)
		return out, err
	}
	// A package-level worker is left behind only by the run that starts it.
	var left []string
	var x *execution
	for range 2 {
		before := goleak.IgnoreCurrent()
		var label string
		if label, x = labelled(effort); out.Kind != "" || out.Waited || err != nil {
			return out, err
		}
		if left = e.leaked(label, before, effort.Hasty); len(left) == 0 {
			return out, nil
		}
	}
	f := p.leak("goroutines")
	f.Details = left
	return x.outcome(f, c)
}

func (e *Engine) repeat(p *plan, c scenario.Case, effort Effort) (x *execution, out Outcome, err error) {
	if e.runner == nil || p.traits.Cleanup { // a leak is traced by the label of the thread
		e.runner = new(hotThread)
	}
	for n := 0; n < effort.Executions && (n == 0 || !out.Waited && time.Now().Before(effort.Deadline)); n++ {
		t := newThreads(&e.Env, false)
		t.runner = e.runner
		if x == nil || x.w.(*threads).live.Load() > 0 {
			x = newExecution(p, &e.Env)
		}
		e.impatient = false
		x.perform(t)
		e.Executions++
		e.Contended++
		f, err := x.observed()
		if err == nil {
			f, err = x.judged(f, 0)
		}
		if f != nil && err == nil && e.impatient && x.made.Load() {
			f, err = e.rejudge(x, f, c)
		}
		if err != nil {
			return x, out, err
		}
		if f != nil && (effort.Want == "" || f.Kind == effort.Want) {
			out, err = x.outcome(f, c)
			return x, out, err
		}
		out.Waited = x.running.Load() > 0 // each repeat would strand more goroutines
	}
	return x, out, nil
}

// rejudge puts the same history to a model that waits longer for its calls.
func (e *Engine) rejudge(x *execution, f *Finding, c scenario.Case) (*Finding, error) {
	if f.Kind != report.NotLinearizable && f.Kind != report.Deadlock || f == x.finding.Load() {
		return f, nil
	}
	c.Patient = true
	script, err := e.Program.Bind(c, &e.Env)
	if err != nil {
		return nil, err
	}
	x.script = script
	return script.Judge(&x.history, x.inst)
}

func (x *execution) outcome(f *Finding, c scenario.Case) (Outcome, error) {
	failure, err := x.failure(f, nil)
	return Outcome{Kind: f.Kind, Case: c, Order: x.history.order(), Failure: failure}, err
}
