// Package function makes a body of a function that starts goroutines of its own: that of
// explore.Func, or a test.
package function

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/layout"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
)

// An Instance is the function in one execution. Its methods are called muted.
type Instance interface {
	// Run runs the function, unmuted. It may end its goroutine, as Fatal does.
	Run()
	// Failed reports whether an assertion has failed, and the message of the first.
	Failed() (message string, failed bool)
	// Log returns what the function has logged, if that says more than the message.
	Log() string
}

// A Function makes the instance for each execution.
type Function func() Instance

// Binder returns the function as a runner takes it.
func (f Function) Binder(options *run.Options) run.Binder {
	return func(run.Plan) (run.Body, error) { return &body{function: f, options: options}, nil }
}

type body struct {
	function Function
	options  *run.Options
	// last is the execution that was driven last. On real threads its goroutine may outlive it.
	last *execution
}

type execution struct {
	instance   Instance
	plan       *run.Plan
	start, end sim.Mark
	ended      atomic.Bool
	// stuck has all the goroutines if the function never returned, and leaked those that outlived it.
	stuck, leaked []sim.Goroutine
	// left has the goroutines that were there when the function returned, if it had failed an assertion.
	left []sim.Goroutine
	// lingered says that time has been let run on after a test.
	lingered bool
}

// Traits implements run.Body.
func (b *body) Traits() run.Traits {
	_, isTest := b.function().(*test)
	return run.Traits{Function: true, Test: isTest, LeakAfter: leakAfter}
}

const leakAfter = "the function returned"

// Drive implements run.Body.
func (b *body) Drive(w run.World, plan *run.Plan) {
	x := &execution{instance: b.function(), plan: plan}
	b.last = x
	seed := plan.Seed
	if r, ok := w.(*sim.Run); ok {
		seed = r.Seed() // a search may run it under another
	}
	w.Together(1)
	w.Go(func() {
		defer func() {
			w.Returned(0)
			x.end = w.Mark()
			x.ended.Store(true)
		}()
		w.Call(0, sim.Mix(seed, 0))
		x.start = w.Mark()
		x.instance.Run()
	})
	w.Await(plan.Pace.TickLimit(), x.ended.Load)
	if w.Exact() && !w.Over() && x.failed() {
		x.left = w.Remaining()
	}
	_, isTest := x.instance.(*test)
	switch {
	case w.Over():
	case !x.ended.Load():
		x.stuck = w.Remaining()
	case w.Left() == 0 || b.options.Ignores(report.Leak) || plan.Pace.AnyLeaks:
	case isTest:
		plan.Pace.StrictLeaks = plan.Pace.StrictLeaks || b.options.StrictLeaks
		for _, started := range b.options.AcceptedLeaks {
			plan.Pace.AcceptLeak(started)
		}
		x.afterTest(w.(*sim.Run))
	default:
		x.awaitLeaks(w)
	}
	if isTest {
		hook.HearTest = nil
	}
}

func (x *execution) failed() bool {
	_, failed := x.instance.Failed()
	return failed
}

// awaitLeaks lets time run on for the goroutines that have outlived the function.
func (x *execution) awaitLeaks(w run.World) {
	pace := &x.plan.Pace
	usual := func(g sim.Goroutine) bool { return slices.Contains(pace.UsualLeaks, g.Started) }
	unusual := func() []sim.Goroutine { return slices.DeleteFunc(w.Remaining(), usual) }
	run.AwaitExits(w, func() bool { return w.Left() == 0 || len(pace.UsualLeaks) > 0 && len(unusual()) == 0 })
	if w.Over() {
		return
	}
	x.leaked = unusual()
	// A function that runs only once cannot show whether it leaks again, so what it leaves behind
	// by default may as well be a package-level worker.
	if x.plan.Isolated && !pace.Known {
		for _, g := range x.leaked {
			pace.AcceptLeak(g.Started)
		}
		x.leaked = nil
	}
}

// Unfinished implements run.Body.
func (b *body) Unfinished() bool { return !b.last.ended.Load() }

// Order implements run.Body.
func (b *body) Order() []int { return nil }

// Judge implements run.Body.
func (b *body) Judge(res *run.Result) (*run.Finding, error) {
	t, isTest := b.last.instance.(*test)
	if isTest {
		b.last.excuseTest(t, res)
	}
	for _, f := range b.last.findings(res) {
		if f == nil || b.options.Ignores(f.Kind) {
			continue
		}
		if isTest {
			if err := t.allocationsError(f); err != nil {
				return nil, err
			}
		}
		return f, nil
	}
	return nil, nil
}

// findings returns all that was wrong, the most telling first. Some may be nil.
func (x *execution) findings(res *run.Result) []*run.Finding {
	findings := []*run.Finding{res.RaceFinding()}
	if res.Panic != nil {
		return append(findings, res.PanicFinding(fmt.Sprint(res.Panic.Value)))
	}
	if message, failed := x.instance.Failed(); failed {
		findings = append(findings, &run.Finding{Kind: report.Assertion, Call: -1, Message: message})
	}
	switch ended := x.ended.Load(); {
	case res.Livelock && ended:
		return append(findings, res.LivelockFinding("a goroutine never stopped"))
	case res.Livelock:
		return append(findings, res.LivelockFinding(neverReturned))
	case !ended:
		return append(findings, x.hang(res))
	case len(x.leaked) > 0:
		return append(findings, run.LeakFinding(x.leaked, leakAfter))
	}
	return findings
}

const neverReturned = "the function never returned"

// hang returns the finding that the function never returned, or nil if it only ran out of time.
func (x *execution) hang(res *run.Result) *run.Finding {
	f := &run.Finding{Kind: report.Deadlock, Call: -1, Message: neverReturned, Remaining: x.stuck}
	for _, g := range x.stuck {
		if g.Reason == "" {
			f.Kind = report.Livelock
		}
		stillGoing := g.Ours && g.Polling && res.Leapt && time.Duration(res.Elapsed) < run.TestTimeout
		if stillGoing && x.plan.Patient && !x.plan.Pace.Known {
			res.OutOfTime = true
			return nil
		}
	}
	return f
}

// Describe implements run.Body.
func (b *body) Describe(f *run.Finding, res *run.Result) (*report.Failure, error) {
	x := b.last
	if log := x.instance.Log(); log != "" && log != f.Message {
		f.Details = append(f.Details, log)
	}
	call := layout.Call{Text: "the function", Start: 1}
	if res.Trace != nil {
		call.G, call.StartEvent = x.start.G, x.start.Position
		if x.ended.Load() {
			call.End, call.EndEvent = 2, x.end.Position
		}
	}
	shown := layout.Execution{Finding: f, Result: res, Function: true, Calls: []layout.Call{call}, Suffix: 1}
	shown.Left = x.left
	return layout.Failure(&shown), nil
}
