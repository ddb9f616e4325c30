package run

// This file finds where else a preemption could fall, so that a report can show it in the user's own code.

import (
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// nearbySchedules returns variants of the schedule of a traced execution. Each moves one preemption out
// of a dependency, to the step that its goroutine took in the main module just before or just after.
func nearbySchedules(r *sim.Run, schedule sim.Schedule) (variants []sim.Schedule) {
	const mostChoices = 4
	if len(schedule) > mostChoices {
		return nil
	}
	for n, choice := range schedule {
		at := slices.IndexFunc(r.Events, func(e sim.Event) bool {
			return e.Visit != 0 && r.PointOf(&e) == choice.Point
		})
		if at < 0 || choice.To == 0 && !choice.Hold || !inCalledDependency(r.Stacks[at]) {
			continue
		}
		for _, direction := range []int{-1, 1} {
			if step := nextStepInMain(r, at, direction); step != nil {
				moved := slices.Clone(schedule)
				moved[n] = sim.Choice{Point: r.PointOf(step), Departure: sim.Departure{Hold: true, Stall: choice.Stall}}
				variants = append(variants, moved)
			}
		}
	}
	return variants
}

// inCalledDependency reports whether a stack is within a dependency that the main module has called.
func inCalledDependency(pcs sim.Stack) bool {
	stack := report.Resolve(pcs)
	return !stack.Top().InMain() && slices.ContainsFunc(stack.User, report.Place.InMain)
}

// nextStepInMain returns the nearest synchronization in the main module of the goroutine of an event, or nil.
func nextStepInMain(r *sim.Run, from, direction int) *sim.Event {
	looked := map[*uintptr]bool{} // equal stacks share their memory
	for i := from + direction; 0 <= i && i < len(r.Events); i += direction {
		e, pcs := &r.Events[i], r.Stacks[i]
		if e.G != r.Events[from].G || e.Visit == 0 || e.Plain() || e.ChangesTurn() || len(pcs) == 0 || looked[&pcs[0]] {
			continue
		}
		if report.Resolve(pcs).Top().InMain() {
			return e
		}
		looked[&pcs[0]] = true
	}
	return nil
}
