package subject

import (
	"fmt"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/layout"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// verdict returns what was wrong with the execution, unless that is set aside.
func (x *execution) verdict(res *run.Result) (*Finding, error) {
	f, err := x.observed(res)
	if err != nil {
		return nil, err
	}
	if expected, err := x.expectedPanic(f); expected || err != nil {
		res.Panic = nil // it was judged
		return nil, err
	}
	if f == nil {
		if f, err = x.judged(); err != nil {
			return nil, err
		}
	}
	if f == nil || x.env.Ignores(f.Kind) {
		return nil, nil
	}
	if f.Kind == report.Deadlock {
		f.Remaining = x.stuck
		if slices.ContainsFunc(x.stuck, func(g sim.Goroutine) bool { return g.Ours && g.Reason == "" }) {
			f.Kind = report.Livelock
		}
	}
	return f, nil
}

// observed returns what was wrong that needs no model.
func (x *execution) observed(res *run.Result) (*Finding, error) {
	if f := res.RaceFinding(); f != nil {
		return f, nil
	}
	if res.Panic != nil {
		return x.panicFinding(res)
	}
	if err := x.mistake.Load(); err != nil {
		return nil, *err
	}
	if res.Livelock {
		return res.LivelockFinding(x.unfinished()), nil
	}
	if f := x.finding.Load(); f != nil && f.Kind != report.Leak {
		return f, nil
	}
	return nil, nil
}

// judged returns the model's finding, or else a leak.
func (x *execution) judged() (*Finding, error) {
	f, err := x.script.Judge(&x.history, x.instance)
	if f != nil && f.Kind == report.NotLinearizable && x.history.FirstFault != 0 && !x.traits.AllowsForFaults {
		x.env.NotJudged("their results followed a fault, which the model does not suffer")
		f = nil
	}
	if f == nil || x.env.Ignores(f.Kind) {
		return x.finding.Load(), err
	}
	x.modelsFinding = f
	return f, err
}

func (x *execution) unfinished() string {
	for n := range x.history.Calls {
		if x.history.Calls[n].Pending() {
			return x.script.Describe(n) + " never returned"
		}
	}
	if part := x.inside.Load(); part != nil {
		return *part + " never returned"
	}
	return "a goroutine never stopped"
}

func (x *execution) panicFinding(res *run.Result) (*Finding, error) {
	p := res.Panic
	text := fmt.Sprint(p.Value)
	if describe := x.traits.DescribePanic; describe != nil {
		text = describe(p.Value)
	}
	// Real threads do not say which goroutine it was.
	known := x.world.Exact()
	if x.inside.Load() == &theConstructor && (!known || res.Preemptions == 0 && p.G == 1) {
		return nil, fmt.Errorf("the constructor panicked: %s%s", text, report.Resolve(p.Stack))
	}
	f := res.PanicFinding(text)
	f.InCleanup = known && x.cleanup.G == p.G
	for n := range x.history.Calls {
		if c := &x.history.Calls[n]; c.Pending() && known && c.start.G == p.G {
			f.Call = n
		}
	}
	undisturbed := x.lanes.suffix() == 1 && res.Preemptions+res.Faults == 0 && !x.history.Overlaps()
	if undisturbed && (f.Call >= 0 || !known) {
		f.Message, f.Sequential = f.Message+" (this also happens sequentially)", true
	}
	return f, nil
}

// describe writes the report of a finding.
func (x *execution) describe(f *Finding, res *run.Result) (*report.Failure, error) {
	if x.made.Load() {
		if err := x.script.Explain(f, &x.history, x.instance); err != nil {
			return nil, err
		}
	}
	awaitsAdvice := x.advise(f)
	out := &layout.Execution{Finding: f, Result: res, Suffix: x.lanes.suffix(), Private: x.traits.DescribePanic != nil}
	if x.traits.Cleanup {
		out.Cleanup = x.cleanup
	}
	if f == x.modelsFinding {
		out.Until = x.history.position
	}
	if script, ok := x.script.(Accountant); ok && f.Kind == report.NotLinearizable {
		out.Account = script.Account()
	}
	for n := range x.history.Calls {
		out.Calls = append(out.Calls, x.describeCall(n))
	}
	failure := layout.Failure(out)
	failure.AwaitsAdvice = awaitsAdvice
	return failure, nil
}

func (x *execution) describeCall(n int) layout.Call {
	call, record := &x.lanes.calls[n], &x.history.Calls[n]
	described := layout.Call{
		Lane: x.lanes.of(n), Sleep: call.Method == scenario.Sleep, Fill: call.Times > 0,
		Start: record.Start, End: record.End,
		G: record.start.G, StartEvent: record.start.Position, EndEvent: record.end.Position,
	}
	if described.Sleep {
		described.Text = fmt.Sprintf("sleep %v", time.Duration(call.Args[0].N))
		return described
	}
	described.Text = x.script.Describe(n)
	if record.End != 0 {
		described.Result = x.instance.Result(n)
	}
	return described
}
