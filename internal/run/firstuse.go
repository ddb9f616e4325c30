package run

import (
	"cmp"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
)

// These bound FirstUse, each of whose schedules needs a process. The standard library sets up
// much, and seldom wrongly.
const (
	maxFirstUses          = 16
	maxFirstUsesInLibrary = 2
)

// A firstUse is a step that only the first execution in a process takes.
type firstUse struct {
	at    sim.Point
	stack sim.Stack
	// opens says that the goroutine's step before it is one that each execution takes. It has then
	// just found that there is something to set up, and another may find the same.
	opens bool
}

// FirstUse returns schedules that hold a goroutine in the middle of what the subject sets up once in
// a process. It must be the first thing that the process runs, and so must each of those schedules.
func (s *Scheduler) FirstUse(bind Binder, plan Plan) ([]sim.Schedule, error) {
	t, err := s.newTrial(bind, plan, Effort{})
	if err != nil {
		return nil, err
	}
	first := t.stepsOfOneExecution(true)
	uses := firstUses(first, t.stepsOfOneExecution(false))
	// Those that open a set-up come first, and otherwise they stay in order.
	slices.SortStableFunc(uses, func(a, b firstUse) int { return cmp.Compare(a.rank(), b.rank()) })
	var schedules []sim.Schedule
	inLibrary := 0
	for _, use := range uses {
		if len(schedules) == maxFirstUses {
			break
		}
		stack := report.Resolve(use.stack)
		if !stack.Direct() && stack.Callee.Package() != "sync" {
			inLibrary++
			if stack.Library || inLibrary > maxFirstUsesInLibrary {
				continue
			}
		}
		schedules = append(schedules, sim.Schedule{{Point: use.at, Departure: sim.Departure{Hold: true}}})
	}
	return schedules, nil
}

func (u firstUse) rank() int {
	if u.opens {
		return 0
	}
	return 1
}

// A step is an event at which a goroutine could be held.
type step struct {
	at    sim.Point
	stack sim.Stack
	// matters says that others could run there, and could tell whether it has been taken.
	matters bool
}

// stepsOfOneExecution runs the default schedule. The steps have stacks if it is traced.
func (t *trial) stepsOfOneExecution(traced bool) (steps []step) {
	t.tracing = traced
	r := sim.Begin(t.config(search.Attempt{Seed: t.plan.Seed}))
	t.body.Drive(r, &t.plan)
	r.End()
	for i := range r.Events {
		e := &r.Events[i]
		if e.Kind >= sim.Start || e.Visit == 0 {
			continue
		}
		taken := step{at: r.PointOf(e), matters: e.Decided && (e.Wrote || !e.Plain())}
		if traced {
			taken.stack = r.Stacks[i]
		}
		steps = append(steps, taken)
	}
	return steps
}

// firstUses returns the steps of the first execution that the second lacks, one for each place.
func firstUses(first, second []step) (uses []firstUse) {
	usual := map[sim.Point]bool{}
	for _, s := range second {
		usual[s.at] = true
	}
	listed := map[sim.Place]bool{}
	settingUp := map[sim.Name]bool{} // by goroutine
	for _, s := range first {
		switch {
		case usual[s.at]:
			settingUp[s.at.Goroutine] = false
		case s.matters && !listed[s.at.Place]:
			uses = append(uses, firstUse{at: s.at, stack: s.stack, opens: !settingUp[s.at.Goroutine]})
			listed[s.at.Place], settingUp[s.at.Goroutine] = true, true
		}
	}
	return uses
}
