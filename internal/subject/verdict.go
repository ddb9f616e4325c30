package subject

import (
	"fmt"
	"runtime"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// UseStress ends the message of each error that real threads would avoid.
const UseStress = "pass explore.Stress() to run on real threads instead"

// A remnant is a goroutine that has not exited.
type remnant struct {
	sim.Goroutine
	stack  sim.Stack
	origin uintptr
}

func (x *execution) noteRemaining() {
	if x.run == nil || x.remaining != nil {
		return
	}
	for _, g := range x.run.Remaining() {
		r := remnant{Goroutine: g}
		if x.tracing && len(x.remaining) < 64 {
			r.stack, r.origin = x.run.Where(g.ID)
		}
		x.remaining = append(x.remaining, r)
	}
}

// observed returns what was wrong that needs no model. It must be called before
// the next execution begins.
func (x *execution) observed() (*Finding, error) {
	var p *sim.Panic
	if x.run == nil {
		p = x.w.(*threads).panic.Load()
	} else {
		if race := x.run.Race; race != nil && !x.env.Ignores(report.DataRace) {
			return x.raceFinding(race), nil
		}
		p = x.run.Panic
	}
	if p != nil {
		return x.panicFinding(p)
	}
	if err := x.mistake.Load(); err != nil {
		return nil, *err
	}
	if x.run != nil && x.run.Livelock {
		x.noteRemaining()
		return &Finding{Kind: report.Livelock, Call: -1, Message: x.unfinished() + " under a fair schedule"}, nil
	}
	if f := x.finding.Load(); f != nil && f.Kind != report.Leak {
		return f, nil
	}
	return nil, nil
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

// judged completes the verdict with the model's.
func (x *execution) judged(f *Finding, outsider uintptr) (_ *Finding, err error) {
	if expected, err := x.expectedPanic(f); expected || err != nil {
		return nil, err
	}
	if f == nil && !x.env.Unjudged {
		if f, err = x.script.Judge(&x.history, x.inst); err != nil {
			return nil, err
		}
		if f == nil || x.env.Ignores(f.Kind) {
			f = x.finding.Load()
		} else {
			f.judged = !x.traits.Whole
		}
	}
	if f != nil && x.env.Ignores(f.Kind) {
		return nil, nil
	}
	if f == nil || !f.Kind.Stuck() {
		return f, nil
	}
	if outsider != 0 && x.patient {
		return nil, outsiderError(f, outsider)
	}
	for _, g := range x.remaining {
		if f.Kind == report.Deadlock && g.Reason == "" && (g.Ours || x.traits.Whole) {
			f.Kind = report.Livelock
		}
	}
	return f, nil
}

func outsiderError(f *Finding, entry uintptr) error {
	who := "a goroutine"
	if fn := runtime.FuncForPC(entry); fn != nil {
		who = "the goroutine of " + fn.Name()
	}
	return fmt.Errorf("%s, but that depends on %s, which was started outside the execution and is beyond the scheduler's control: start it in the constructor, or %s",
		f.Message, who, UseStress)
}

func (x *execution) raceFinding(race *sim.Race) *Finding {
	f := &Finding{Kind: report.DataRace, Call: -1}
	if !x.tracing {
		return f
	}
	var sides [2]string
	for i, a := range race.Accesses {
		stack := report.Resolve(a.Stack)
		what := "read"
		if a.Write {
			what = "write"
		}
		if a.Atomic {
			what = "atomic " + what
		}
		if len(stack.User) == 0 {
			sides[i] = "caller's " + what + " of a result"
			continue
		}
		sides[i] = fmt.Sprintf("%s at %s", what, stack.Top())
		f.Details = append(f.Details, what+stack.String())
	}
	f.Message = fmt.Sprintf("the %s and the %s can happen at the same moment", sides[0], sides[1])
	return f
}

func (x *execution) panicFinding(p *sim.Panic) (*Finding, error) {
	stack := report.Resolve(p.Stack)
	text := fmt.Sprint(p.Value)
	if describe := x.traits.DescribePanic; describe != nil {
		text = describe(p.Value)
	}
	if x.inside.Load() == &theConstructor && (x.run == nil || x.run.Preemptions == 0 && p.G == 1) {
		return nil, fmt.Errorf("the constructor panicked: %s%s", text, stack)
	}
	f := &Finding{Kind: report.Panic, Call: -1, Message: text, Panic: text, InCleanup: x.run != nil && x.cleaner == p.G}
	f.Details = []string{"panicked at" + stack.String()}
	for n := range x.history.Calls {
		if c := &x.history.Calls[n]; c.Pending() && x.run != nil && c.g == p.G {
			f.Call = n
		}
	}
	if !x.traits.Whole && x.sequential() && (f.Call >= 0 || x.run == nil) {
		f.Message, f.Sequential = f.Message+" (this also happens sequentially)", true
	}
	return f, nil
}

// sequential reports whether the calls ran one after another, undisturbed.
func (x *execution) sequential() bool {
	return x.suffix() == 1 && (x.run == nil || x.run.Preemptions == 0) && !x.history.Overlaps()
}
