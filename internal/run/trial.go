package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/network"
	"github.com/unravel-go/unravel/internal/sim/search"
)

// A trial is the executions of one body under the scheduler.
type trial struct {
	scheduler *Scheduler
	bind      Binder
	body      Body
	traits    Traits
	plan      Plan
	effort    Effort
	tracing   bool

	waited bool
	// repeating says that the execution in hand repeats a failure, and does not count.
	repeating bool
	// cleared counts the failures that a patient execution did not repeat, and paceChanged
	// says that one has just changed the plan's pace.
	cleared     int
	paceChanged bool

	// What the last execution left, which those of the model would overwrite.
	last   Result
	taken  sim.Schedule
	misfit string
	nearby []sim.Schedule
}

func (s *Scheduler) newTrial(bind Binder, plan Plan, effort Effort) (*trial, error) {
	body, err := bind(plan)
	if err != nil {
		return nil, err
	}
	return &trial{scheduler: s, bind: bind, body: body, traits: body.Traits(), plan: plan, effort: effort}, nil
}

func (t *trial) searchOptions() search.Options {
	options, effort, long := t.scheduler.Options, &t.effort, t.plan.Pace.Long && !t.effort.Exhaustive
	return search.Options{
		Seed: t.plan.Seed, Drawn: t.plan.Drawn, Long: long, Function: t.traits.Function,
		Stall: options.Stall, IgnoreRaces: options.Ignores(report.DataRace) || long && effort.NoSuspects,
		Bound: effort.Bound, Executions: effort.Executions, Part: effort.Part, Parts: effort.Parts,
		Random: effort.Random, Exhaustive: effort.Exhaustive, Shallow: effort.Shallow, Twins: t.traits.Twins,
	}
}

// ownAttempt returns the execution that the plan itself describes.
func (t *trial) ownAttempt() search.Attempt {
	attempt := search.Attempt{Seed: t.plan.Seed, Schedule: t.plan.Schedule, SyncOnly: t.plan.SyncOnly}
	if t.plan.Pace.Long {
		attempt.Record = -1
	}
	if t.plan.Sample != nil {
		return t.scheduler.probe.Attempt(*t.plan.Sample)
	}
	if len(t.plan.Numbered) > 0 {
		attempt.Strategy = search.Numbered(t.plan.Numbered)
	}
	return attempt
}

// planOf returns the plan that runs a schedule as an attempt does.
func (t *trial) planOf(attempt search.Attempt, schedule sim.Schedule) Plan {
	plan := t.plan
	plan.Seed, plan.SyncOnly, plan.Schedule = attempt.Seed, attempt.SyncOnly, schedule
	plan.Numbered, plan.Drawn, plan.Sample = nil, nil, nil
	return plan
}

// try runs an attempt, and makes sure of any failure as far as one process can.
func (t *trial) try(attempt search.Attempt, observe func(*sim.Run)) (Outcome, error) {
	s := t.scheduler
	s.impatient = false
	f, err := t.once(attempt, observe)
	if !t.effort.Wants(f) || err != nil {
		return Outcome{Misfit: t.misfit}, err
	}
	out := Outcome{
		Kind: f.Kind, Message: f.Message, Plan: t.planOf(attempt, slices.Clone(t.taken)),
		Preemptions: t.last.Preemptions, Order: t.body.Order(), Misfit: t.misfit, Unsimulated: t.last.Unsimulated,
		Earlier:       s.executions - 1,
		NeedsPatience: !t.plan.Patient && f.Kind != report.DataRace && (s.impatient || f.Kind.Stuck()),
	}
	if !t.effort.Unsure {
		out.Stacks = t.last.stacks(f)
	}
	if t.effort.Unsure && t.plan.Patient {
		if err := outsideError(f); err != nil {
			return Outcome{}, err
		}
	}
	if t.tracing {
		out.Nearby = t.nearby
		out.Failure, err = t.body.Describe(f, &t.last)
		if err != nil {
			return Outcome{}, err
		}
	}
	again := search.Attempt{
		Seed: attempt.Seed, Schedule: out.Plan.Schedule, SyncOnly: attempt.SyncOnly, Record: attempt.Record,
	}
	if f.Kind == report.Leak && !t.repeating && !t.plan.Isolated {
		if recurs, err := t.leakRecurs(again); !recurs {
			return Outcome{}, err
		}
	}
	if out.NeedsPatience && !t.effort.Unsure {
		return t.tryPatiently(again, out)
	}
	return out, nil
}

// leakRecurs tells a leak from a package-level worker, which only the execution that starts it leaves behind.
func (t *trial) leakRecurs(attempt search.Attempt) (bool, error) {
	t.repeating = true
	defer func() { t.repeating = false }()
	for range 2 {
		if f, err := t.once(attempt, nil); f == nil || f.Kind != report.Leak {
			return false, err
		}
	}
	return true, nil
}

// tryPatiently repeats a failure in a patient execution, and returns it if that fails alike.
func (t *trial) tryPatiently(attempt search.Attempt, impatient Outcome) (Outcome, error) {
	wasJumpy := t.plan.Pace.JumpyClock
	t.plan.Patient, t.repeating = true, true
	defer func() { t.repeating = false }()
	var err error
	t.body, err = t.bind(t.plan)
	if err != nil {
		return Outcome{}, err
	}
	patient, err := t.try(attempt, nil)
	switch {
	case err == nil && patient.Kind == impatient.Kind:
		impatient.Stacks = patient.Stacks
		return impatient, nil
	case err != nil || patient.Kind != "":
		return patient, err
	}
	t.scheduler.Counts.Passed(&t.last)
	// The rest of this search stays patient, unless the pace may do instead.
	t.cleared++
	if t.traits.Function && t.cleared <= 2 && !t.last.OutOfTime {
		t.plan.Patient, t.paceChanged = false, true
		if wasJumpy { // that may be what failed it
			t.plan.Pace.JumpyClock = false
		}
	}
	return patient, nil
}

// once runs one execution and judges it.
func (t *trial) once(attempt search.Attempt, observe func(*sim.Run)) (*Finding, error) {
	s := t.scheduler
	if s.Before != nil {
		plan := t.planOf(attempt, attempt.Schedule)
		plan.Sample = attempt.Sample
		if err := s.Before(plan); err != nil {
			return nil, err
		}
	}
	s.executions++
	r := sim.Begin(t.config(attempt))
	t.body.Drive(r, &t.plan)
	t.keep(r)
	if !t.body.Unfinished() {
		r.EndNodes() // so that no pool keeps a connection to one
	}
	r.End()
	if r.Mistake != nil {
		return nil, r.Mistake
	}
	if observe != nil {
		observe(r)
	}
	if s.After != nil {
		s.After(r)
	}
	s.Counts.Cost += costOf(r)
	if attempt.Observer != nil {
		s.Counts.Cost += 4 * r.Watched
	}
	if r.Overstalled { // it was only to confirm a data race, and all else in it may be for that reason
		if f := t.last.RaceFinding(); f == nil {
			return nil, nil
		}
	}
	if !t.repeating {
		s.Counts.Begin()
		s.Counts.addInjected(r.Injected)
		if r.Decisions > 0 {
			s.Counts.Contended++
		}
	}
	s.impatient = s.impatient || r.Impatient
	// Nodes need the scheduler, as much as waits do.
	t.waited = t.waited || len(r.Moves) > 0 || r.HadNodes() || t.body.Unfinished()

	f, err := t.body.Judge(&t.last)
	if err != nil && t.last.Unsimulated != "" {
		return nil, fmt.Errorf("%w\n%s", err, t.last.Unsimulated)
	}
	if f != nil || err != nil {
		return f, err
	}
	if !t.repeating {
		s.Counts.Passed(&t.last)
	}
	if t.traits.Function && !t.last.OutOfTime && !t.last.Livelock {
		t.plan.Pace.learn(&t.last)
	}
	return nil, nil
}

func (t *trial) config(attempt search.Attempt) sim.Config {
	options, plan := t.scheduler.Options, &t.plan
	config := sim.Config{
		Seed: attempt.Seed, Schedule: attempt.Schedule, Strategy: attempt.Strategy, Observer: attempt.Observer,
		SyncOnly: attempt.SyncOnly, Record: attempt.Record, Trace: t.tracing,
		LongTurns: plan.LongTurns, Patient: plan.Patient,
		Stall: options.Stall, MaxSteps: options.MaxSteps, IgnoreRaces: options.Ignores(report.DataRace),
	}
	config.Faults, config.SteadyClock = options.Inject, options.Inject != 0
	if t.traits.Function {
		config.TimeLimit, config.ClockTick = options.TimeLimit, options.ClockTick
		config.Function, config.SteadyClock = true, !plan.Pace.JumpyClock
		config.OrdinarySteps = min(plan.Pace.stepLimit(), options.MaxSteps)
	}
	if t.traits.Test { // one that computes for seconds is no livelock
		config.OrdinarySteps, config.PatientSteps = plan.Pace.stepLimit(), 4*plan.Pace.Steps
		if !plan.Pace.Known {
			config.PatientSteps = 10 * options.MaxSteps
		}
	}
	return config
}

// keep copies what is needed of an execution that has been driven.
func (t *trial) keep(r *sim.Run) {
	t.last = Result{
		Race: r.Race, Panic: r.Panic, Livelock: r.Livelock, Preemptions: r.Preemptions,
		Steps: r.Steps, Ticks: r.AllTicks, Drifted: r.Drifted, Elapsed: cmp.Or(r.Leapt, r.Now()) - r.Start,
	}
	t.last.Leapt, t.last.Concurrent = r.Leapt != 0, r.Forked || r.Decisions > 0
	t.last.Unsimulated = network.Unsimulated()
	for _, n := range r.Injected {
		t.last.Faults += n
	}
	t.taken, t.misfit = append(t.taken[:0], r.Taken...), ""
	if r.Livelock {
		t.last.Remaining = r.Remaining()
	}
	if !t.tracing {
		return
	}
	t.last.Trace = &Trace{
		Events: slices.Clone(r.Events), Stacks: slices.Clone(r.Stacks), Start: r.Start, Trail: r.Trail(),
		Incidents: r.Incidents, Nodes: r.NodeNames(),
	}
	t.nearby = nearbySchedules(r, t.taken)
	if missed, ok := r.Missed(); ok {
		t.misfit = misfit(r, missed, 1+slices.Index(t.plan.Schedule, missed))
	}
}
