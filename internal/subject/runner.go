package subject

import (
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/network"
	"github.com/unravel-go/unravel/internal/sim/search"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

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
	taken       sim.Schedule
	preemptions int
	misfit      string
	unsimulated string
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
func (r *runner) try(schedule sim.Schedule, strategy sim.Strategy, s *search.Search) (Outcome, error) {
	r.impatient = false
	dirty := sim.Dirty()
	f, err := r.once(schedule, strategy, s)
	if f == nil || err != nil || r.effort.Want != "" && f.Kind != r.effort.Want {
		return Outcome{Misfit: r.misfit}, err
	}
	out := Outcome{Kind: f.Kind, Message: f.Message, Case: r.c, Preemptions: r.preemptions, Order: r.x.history.order(), Misfit: r.misfit, Dirty: dirty}
	out.Case.Schedule, out.Unsimulated = slices.Clone(r.taken), r.unsimulated
	out.Doubtful = !r.c.Patient && f.Kind != report.DataRace && (r.impatient || f.Kind.Stuck())
	if r.x.tracing {
		if out.Failure, err = r.x.failure(f, r.trace); err != nil {
			return Outcome{}, err
		}
		if out.Unsimulated != "" {
			out.Failure.Details = append(out.Failure.Details, out.Unsimulated)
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

func (r *runner) once(schedule sim.Schedule, strategy sim.Strategy, s *search.Search) (*Finding, error) {
	if r.Before != nil {
		c := r.c
		c.Schedule = schedule
		if err := r.Before(c); err != nil {
			return nil, err
		}
	}
	x := r.x
	run := sim.Begin(sim.Config{
		Seed: r.c.Seed, Schedule: schedule, Strategy: strategy,
		Stall: r.Stall, LongTurns: r.c.LongTurns, Patient: r.c.Patient, MaxSteps: r.MaxSteps, Trace: x.tracing,
	})
	x.perform(run)
	f, err := x.observed()
	if x.tracing {
		r.trace = newTrace(run)
	}
	run.End()
	r.unsimulated = network.Unsimulated()
	if s != nil {
		s.Observe(run)
	}
	if r.After != nil {
		r.After(run)
	}
	r.Executions++
	if slices.ContainsFunc(run.Events, func(e sim.Event) bool { return e.Step != 0 }) {
		r.Contended++
	}
	r.Cost += costOf(run)
	r.impatient = r.impatient || run.Impatient
	r.waited = r.waited || len(run.Moves) > 0 || x.running.Load() > 0
	r.taken, r.preemptions, r.misfit = append(r.taken[:0], run.Taken...), run.Preemptions, ""
	if missed, fitted := run.Fitted(); !fitted && x.tracing {
		r.misfit = r.trace.misfit(missed, len(run.Taken))
	}
	if err != nil && r.unsimulated != "" {
		return nil, fmt.Errorf("%w\n%s", err, r.unsimulated)
	}
	if err != nil {
		return nil, err
	}
	return x.judged(f, run.Outsider)
}
