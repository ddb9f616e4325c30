package engine

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/sched"
	"github.com/unravel-go/unravel/internal/search"
)

// An Engine runs one program.
type Engine struct {
	Program Program
	Env
	// Executions counts those that were checked, and Contended those in which
	// there was a choice of what to run.
	Executions, Contended int
	// Before, if set, is told of each execution, and can end the run.
	Before func(c scenario.Case) error
	// After, if set, sees each execution under the scheduler once it has ended.
	After func(*sched.Run)

	search     search.Search
	runner     *hotThread
	generators [MaxSize + 1]*rapid.Generator[scenario.Case]
}

// Cases returns the generator of cases of one size.
func (e *Engine) Cases(size int) *rapid.Generator[scenario.Case] {
	if e.generators[size] == nil {
		e.generators[size] = rapid.Custom(func(t *rapid.T) scenario.Case {
			c := e.Program.Draw(t, &e.Env, size)
			c.Schedule = switches.Draw(t, "preemptions")
			return c
		})
	}
	return e.generators[size]
}

// switches draws preemptions to try before the search.
var switches = rapid.Custom(func(t *rapid.T) (s sched.Schedule) {
	for len(s) < 2 && Uniform(t, 4) == 3 {
		s = append(s, sched.Switch{G: sched.ID(1 + Uniform(t, 4)), Step: int32(1 + Uniform(t, 32)), To: sched.ID(1 + Uniform(t, 4))})
	}
	return s
})

// An Effort bounds the search of one scenario.
type Effort struct {
	Executions int
	Cost       int
	// Bound is the most preemptions in a systematic schedule.
	Bound int
	// Random goes beyond the bound too.
	Random     bool
	Exhaustive bool
	// Shallow is as in search.Options.
	Shallow bool
	// Deadline, if set, cuts the search short.
	Deadline time.Time

	// Want ignores failures of other kinds.
	Want report.Kind
	// Hasty takes an impatient execution at its word.
	Hasty bool
}

// minExecutions are run whatever they cost, or a slow subject would never get past
// its default schedule.
const minExecutions = 6

// An Outcome is the result of running a case.
type Outcome struct {
	// Kind is the failure's, or "" if there was none. Case repeats it.
	Kind        report.Kind
	Case        scenario.Case
	Preemptions int
	// Order lists the numbers of the calls as they started.
	Order []int
	// Doubtful says that only a patient execution can be sure of the failure.
	Doubtful bool
	// Failure is set by Replay, and on real threads.
	Failure *report.Failure
	// Fatal says that the failure ends the process.
	Fatal bool
	// Apart says that it shows only in the first execution of a process.
	Apart bool
	// Misfit says where the schedule stopped fitting, if it did.
	Misfit string

	// Complete says that the search covered all within its bound.
	Complete bool
	// Waited says that a call stayed blocked, or that time had to pass.
	Waited bool
	// Conflicts is as in search.Search, and is valid until the next search.
	Conflicts []uintptr `json:"-"`
	// Called names the methods that were.
	Called []string
	// Dirty says that earlier executions had left goroutines behind.
	Dirty bool
}

// Explore searches the schedules of a case, starting with its own.
func (e *Engine) Explore(c scenario.Case, effort Effort) (Outcome, error) {
	if e.Stress {
		return e.stress(c, effort)
	}
	r := runner{Engine: e, c: c, effort: effort}
	if err := r.bind(); err != nil {
		return Outcome{}, err
	}
	if len(c.Schedule) > 0 {
		if out, err := r.try(c.Schedule, nil, nil); out.Kind != "" || err != nil {
			return out, err
		}
	}
	e.search.Reset(search.Options{
		Seed: c.Seed, Bound: effort.Bound, Executions: effort.Executions, Stall: e.Stall,
		Random: effort.Random, Exhaustive: effort.Exhaustive, Shallow: effort.Shallow,
	})
	for n, costLimit := 0, e.Cost+effort.Cost; n < effort.Executions && (e.Cost < costLimit || n < minExecutions); n++ {
		schedule, strategy, more := e.search.Next()
		if !more {
			break
		}
		if out, err := r.try(schedule, strategy, &e.search); out.Kind != "" || err != nil {
			return out, err
		}
		if n%16 == 0 && !effort.Deadline.IsZero() && time.Now().After(effort.Deadline) {
			break
		}
	}
	return Outcome{Complete: e.search.Complete(), Conflicts: e.search.Conflicts, Waited: r.waited, Called: r.x.called()}, nil
}

// Replay runs a case once under the scheduler, and describes its failure.
func (e *Engine) Replay(c scenario.Case) (Outcome, error) {
	r := runner{Engine: e, c: c, effort: Effort{Hasty: true}}
	if err := r.bind(); err != nil {
		return Outcome{}, err
	}
	if c.Warm {
		if ok, err := e.WarmUp(c); !ok {
			return Outcome{}, err
		}
	}
	r.x.tracing = true
	return r.try(c.Schedule, nil, nil)
}

// WarmUp runs a scenario once, for what it sets up on first use. It reports false
// if that fails, since later runs might only trip over what it left.
func (e *Engine) WarmUp(c scenario.Case) (bool, error) {
	r := runner{Engine: e, c: c}
	if err := r.bind(); err != nil {
		return false, err
	}
	f, err := r.once(nil, nil, nil)
	return err == nil && (f == nil || f.Kind == report.Leak), err
}

// A runner runs one scenario under the scheduler.
type runner struct {
	*Engine
	c      scenario.Case
	effort Effort
	x      *execution
	waited bool
	// confirming says that the execution in hand repeats a failure.
	confirming bool
	// What the last execution left, which those of the model would overwrite.
	taken       sched.Schedule
	preemptions int
	misfit      string
	trace       *trace
}

func (r *runner) bind() error {
	p, err := newPlan(r.Program, r.c, &r.Env)
	if err == nil {
		r.x = newExecution(p, &r.Env)
		r.x.patient = r.c.Patient
	}
	return err
}

// try runs a schedule, and makes sure of any failure as far as one process can.
func (r *runner) try(schedule sched.Schedule, strategy sched.Strategy, s *search.Search) (Outcome, error) {
	r.impatient = false
	dirty := sched.Dirty()
	f, err := r.once(schedule, strategy, s)
	if f == nil || err != nil || r.effort.Want != "" && f.Kind != r.effort.Want {
		return Outcome{Misfit: r.misfit}, err
	}
	out := Outcome{Kind: f.Kind, Case: r.c, Preemptions: r.preemptions, Order: r.x.history.order(), Misfit: r.misfit, Dirty: dirty}
	out.Case.Schedule = slices.Clone(r.taken)
	out.Doubtful = !r.c.Patient && f.Kind != report.DataRace && (r.impatient || f.Kind.Stuck())
	if r.x.tracing {
		if out.Failure, err = r.x.failure(f, r.trace); err != nil {
			return Outcome{}, err
		}
	}
	// What follows repeats this execution, and does not count.
	defer func(executions, contended int) { r.Executions, r.Contended = executions, contended }(r.Executions, r.Contended)
	// A package-level worker is left behind only by the execution that starts it.
	for again := 0; f.Kind == report.Leak && again < 2 && !r.confirming; again++ {
		if f, err = r.once(out.Case.Schedule, nil, nil); f == nil || f.Kind != report.Leak {
			return Outcome{}, err
		}
	}
	if out.Doubtful && !r.effort.Hasty {
		r.c.Patient, r.confirming = true, true
		defer func() { r.confirming = false }()
		if err := r.bind(); err != nil {
			return Outcome{}, err
		}
		patient, err := r.try(out.Case.Schedule, nil, nil)
		if patient.Kind != out.Kind || err != nil {
			return patient, err // and the rest of this search stays patient
		}
	}
	return out, nil
}

func (r *runner) once(schedule sched.Schedule, strategy sched.Strategy, s *search.Search) (*Finding, error) {
	if r.Before != nil {
		c := r.c
		c.Schedule = schedule
		if err := r.Before(c); err != nil {
			return nil, err
		}
	}
	x := r.x
	run := sched.Begin(sched.Config{
		Seed: r.c.Seed, Schedule: schedule, Strategy: strategy,
		Stall: r.Stall, LongTurns: r.c.LongTurns, Patient: r.c.Patient, MaxSteps: r.MaxSteps, Trace: x.tracing,
	})
	x.perform(run)
	f, err := x.observed()
	if x.tracing {
		r.trace = newTrace(run)
	}
	run.End()
	if s != nil {
		s.Observe(run)
	}
	if r.After != nil {
		r.After(run)
	}
	r.Executions++
	if slices.ContainsFunc(run.Events, func(e sched.Event) bool { return e.Step != 0 }) {
		r.Contended++
	}
	r.Cost += costOf(run)
	r.impatient = r.impatient || run.Impatient
	r.waited = r.waited || len(run.Moves) > 0 || x.running.Load() > 0
	r.taken, r.preemptions, r.misfit = append(r.taken[:0], run.Taken...), run.Preemptions, ""
	if missed, fitted := run.Fitted(); !fitted && x.tracing {
		r.misfit = r.trace.misfit(missed, len(run.Taken))
	}
	if err != nil {
		return nil, err
	}
	return x.judged(f, run.Outsider)
}

func (x *execution) called() (names []string) {
	for n := range x.history.Calls {
		if x.history.Calls[n].Start != 0 {
			names = append(names, x.calls[n].Method)
		}
	}
	return names
}

func (h *History) order() []int {
	var order []int
	for n := range h.Calls {
		if h.Calls[n].Start != 0 {
			order = append(order, n)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return int(h.Calls[a].Start - h.Calls[b].Start) })
	return order
}
