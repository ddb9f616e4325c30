package subject

import (
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// maxFirstUses bounds FirstUse, each of whose schedules needs a process.
const maxFirstUses = 12

// FirstUse returns schedules that preempt a goroutine in the middle of what the user's
// code sets up once in a process. It must be the first thing that the process runs,
// and so must each of those schedules.
func (e *Engine) FirstUse(c scenario.Case) ([]sim.Schedule, error) {
	r := runner{Engine: e, c: c}
	if err := r.bind(); err != nil {
		return nil, err
	}
	type candidate struct {
		site  uintptr
		stack sim.Stack
		sim.Switch
	}
	var writes []candidate
	for _, first := range []bool{true, false} {
		run := sim.Begin(sim.Config{Seed: c.Seed, MaxSteps: e.MaxSteps, Trace: first})
		r.x.perform(run)
		run.End()
		for i := range run.Events {
			switch event := &run.Events[i]; {
			case !event.Wrote:
			case !first:
				writes = slices.DeleteFunc(writes, func(w candidate) bool { return w.site == event.Site })
			case event.Step != 0 && len(run.Ready(event)) > 0 && !slices.ContainsFunc(writes, func(w candidate) bool { return w.site == event.Site }):
				writes = append(writes, candidate{event.Site, run.Stacks[i], sim.Switch{G: event.G, Step: event.Step, To: run.Ready(event)[0]}})
			}
		}
	}
	var schedules []sim.Schedule
	for _, w := range writes {
		if stack := report.Resolve(w.stack); stack.Direct() && len(schedules) < maxFirstUses {
			schedules = append(schedules, sim.Schedule{w.Switch})
		}
	}
	return schedules, nil
}
