package engine

import (
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/sched"
)

// maxFirstUses bounds FirstUse, each of whose schedules needs a process.
const maxFirstUses = 12

// FirstUse returns schedules that preempt a goroutine in the middle of what the user's
// code sets up once in a process. It must be the first thing that the process runs,
// and so must each of those schedules.
func (e *Engine) FirstUse(c scenario.Case) ([]sched.Schedule, error) {
	r := runner{Engine: e, c: c}
	if err := r.bind(); err != nil {
		return nil, err
	}
	type candidate struct {
		site  uintptr
		stack sched.Stack
		sched.Switch
	}
	var writes []candidate
	for _, first := range []bool{true, false} {
		run := sched.Begin(sched.Config{Seed: c.Seed, MaxSteps: e.MaxSteps, Trace: first})
		r.x.perform(run)
		run.End()
		for i := range run.Events {
			switch event := &run.Events[i]; {
			case !event.Wrote:
			case !first:
				writes = slices.DeleteFunc(writes, func(w candidate) bool { return w.site == event.Site })
			case event.Step != 0 && len(run.Ready(event)) > 0 && !slices.ContainsFunc(writes, func(w candidate) bool { return w.site == event.Site }):
				writes = append(writes, candidate{event.Site, run.Stacks[i], sched.Switch{G: event.G, Step: event.Step, To: run.Ready(event)[0]}})
			}
		}
	}
	var schedules []sched.Schedule
	for _, w := range writes {
		if stack := report.Resolve(w.stack); stack.Direct() && len(schedules) < maxFirstUses {
			schedules = append(schedules, sched.Schedule{w.Switch})
		}
	}
	return schedules, nil
}
