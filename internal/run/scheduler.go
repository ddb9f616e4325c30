package run

import (
	"cmp"
	"math"
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
)

// A Scheduler is the runner that chooses each step. Its methods must be called within [sim.Drive].
type Scheduler struct {
	Options *Options
	Counts  *Counts
	// Before, if set, is told of each execution, and can end the search.
	Before func(plan Plan) error
	// After, if set, sees each execution once it has ended.
	After func(*sim.Run)

	search search.Search
	probe  search.Probe
	// executions counts all that this process has run.
	executions int
	// impatient says that the execution in hand, or a run of its model, stopped waiting early.
	impatient bool
}

// Sequential implements [Runner].
func (s *Scheduler) Sequential(config sim.Config, drive func(w World)) *sim.Panic {
	config.MaxSteps = s.Options.MaxSteps
	r := sim.Begin(config)
	r.Serial(true)
	drive(r)
	r.End()
	s.impatient = s.impatient || r.Impatient
	s.Counts.Cost += costOf(r)
	return r.Panic
}

// minExecutions are run whatever they cost, or a slow subject would never get past
// its default schedule.
const minExecutions = 6

// Search implements [Runner].
func (s *Scheduler) Search(bind Binder, plan Plan, effort Effort) (Outcome, error) {
	t, err := s.newTrial(bind, plan, effort)
	if err != nil {
		return Outcome{}, err
	}
	if len(plan.Schedule) > 0 || len(plan.Numbered) > 0 || plan.Sample != nil {
		if out, err := t.try(t.ownAttempt(), nil); out.Kind != "" || err != nil {
			return out, err
		}
	}
	if t.traits.Test && !t.plan.Pace.Known && effort.Executions > 0 {
		if out, over, err := t.measure(); over {
			return out, err
		}
	}
	if out, err := t.searchFaults(&effort); out.Kind != "" || err != nil {
		return out, err
	}
	s.search.Reset(t.searchOptions())
	costLimit, atLeast := s.Counts.Cost+effort.Cost, max(effort.AtLeast, minExecutions)
	ticksLeft := cmp.Or(effort.Ticks, math.MaxInt)
	for n := 0; n < effort.Executions && (s.Counts.Cost < costLimit && ticksLeft > 0 || n < atLeast); n++ {
		attempt, more := s.search.Next()
		if !more {
			break
		}
		if out, err := t.try(attempt, s.search.Observe); out.Kind != "" || err != nil {
			return out, err
		}
		ticksLeft -= t.last.Ticks
		t.plan.Pace.Long = t.traits.Function && s.search.Long()
		if t.paceChanged { // what the search has seen was cut short
			t.paceChanged = false
			t.plan.Pace.Long = t.plan.Pace.Long && !t.plan.Pace.JumpyClock // a clock that jumps makes it shorter
			s.search.Reset(t.searchOptions())
		}
		slow := n%16 == 0 || t.last.Steps > 100_000
		if slow && (sim.Worn() || t.last.OutOfTime || !effort.Deadline.IsZero() && time.Now().After(effort.Deadline)) {
			break
		}
	}
	complete := s.search.Complete() && s.Options.Inject == 0 // faults are only sampled
	return Outcome{
		Plan: Plan{Pace: t.plan.Pace}, Complete: complete, Conflicts: s.search.Conflicts, Waited: t.waited,
	}, nil
}

// measure runs a test once in the fastest way, to learn its length, and reports whether that ends the
// search. Most tests have nothing concurrent, and many of the rest are too long to record.
func (t *trial) measure() (out Outcome, over bool, err error) {
	const longTest = 50_000 // steps
	out, err = t.try(search.Attempt{Seed: t.plan.Seed, SyncOnly: true, Record: -1}, nil)
	if out.Kind != "" || err != nil {
		return out, true, err
	}
	pace, deadline := &t.plan.Pace, t.effort.Deadline
	pace.Long, t.paceChanged = t.last.Steps > longTest, false
	late := !deadline.IsZero() && time.Now().After(deadline)
	over = !t.last.Concurrent && t.scheduler.Options.Inject == 0 || pace.Skipped != "" || t.last.OutOfTime || late
	return Outcome{Plan: Plan{Pace: *pace}, Complete: !t.last.Concurrent}, over, nil
}

// Replay runs a plan once, and describes its failure.
func (s *Scheduler) Replay(bind Binder, plan Plan) (Outcome, error) {
	t, err := s.newTrial(bind, plan, Effort{Unsure: true})
	if err != nil {
		return Outcome{}, err
	}
	if plan.Warm {
		if ok, err := s.WarmUp(bind, plan); !ok {
			return Outcome{WarmUpFailed: true}, err
		}
	}
	t.tracing = true
	return t.try(t.ownAttempt(), nil)
}

// Sample runs one execution for a [search.Sampler] in another process.
func (s *Scheduler) Sample(bind Binder, plan Plan, sample search.Sample) (Outcome, search.Feedback, error) {
	var feedback search.Feedback
	t, err := s.newTrial(bind, plan, Effort{Unsure: true})
	if err != nil {
		return Outcome{}, feedback, err
	}
	out, err := t.try(s.probe.Attempt(sample), func(r *sim.Run) { feedback = s.probe.Feedback(r) })
	out.Plan.Pace = t.plan.Pace
	return out, feedback, err
}

// WarmUp runs a body under the default schedule, for what that sets up in the process. It reports
// false if that fails, since later runs might only trip over what it left.
func (s *Scheduler) WarmUp(bind Binder, plan Plan) (bool, error) {
	t, err := s.newTrial(bind, plan, Effort{})
	if err != nil {
		return false, err
	}
	t.repeating = true
	for range max(plan.WarmUps, 1) {
		f, err := t.once(search.Attempt{Seed: plan.Seed, SyncOnly: plan.SyncOnly, Record: -1}, nil)
		if err != nil || f != nil && f.Kind != report.Leak {
			return false, err
		}
	}
	return true, nil
}
