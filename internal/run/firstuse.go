package run

import (
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
)

// maxFirstUses bounds FirstUse, each of whose schedules needs a process.
const maxFirstUses = 12

// FirstUse returns schedules that preempt a goroutine in the middle of what the user's
// code sets up once in a process. It must be the first thing that the process runs,
// and so must each of those schedules.
func (s *Scheduler) FirstUse(bind Binder, plan Plan) ([]sim.Schedule, error) {
	t, err := s.newTrial(bind, plan, Effort{})
	if err != nil {
		return nil, err
	}
	execute := func(tracing bool) *sim.Run {
		t.tracing = tracing
		r := sim.Begin(t.config(search.Attempt{Seed: plan.Seed}))
		t.body.Drive(r, &t.plan)
		r.End()
		return r
	}
	type write struct {
		site  uintptr
		stack sim.Stack
		at    sim.Point
	}
	var writes []write
	once := map[uintptr]bool{}
	first := execute(true)
	for i := range first.Events {
		if e := &first.Events[i]; e.Wrote && e.Decided && !once[e.Site] {
			once[e.Site] = true
			writes = append(writes, write{e.Site, first.Stacks[i], first.PointOf(e)})
		}
	}
	second := execute(false)
	for i := range second.Events {
		if e := &second.Events[i]; e.Wrote {
			delete(once, e.Site)
		}
	}
	var schedules []sim.Schedule
	for _, w := range slices.DeleteFunc(writes, func(w write) bool { return !once[w.site] }) {
		if len(schedules) < maxFirstUses && report.Resolve(w.stack).Direct() {
			schedules = append(schedules, sim.Schedule{{Point: w.at, Departure: sim.Departure{Hold: true}}})
		}
	}
	return schedules, nil
}
