package run

import (
	"slices"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
)

// These bound FirstUse, each of whose schedules needs a process. The standard library sets up
// much, and seldom wrongly.
const (
	maxFirstUses          = 16
	maxFirstUsesInLibrary = 4
	// maxLoggedSteps is how many steps of an execution are compared, from its start.
	maxLoggedSteps = 1 << 16
)

// FirstUse returns schedules that hold a goroutine in the middle of what the subject sets up once in
// a process. It must be the first thing that the process runs, and so must each of those schedules.
func (s *Scheduler) FirstUse(bind Binder, plan Plan) ([]sim.Schedule, error) {
	t, err := s.newTrial(bind, plan, Effort{})
	if err != nil {
		return nil, err
	}
	first := t.logSteps()
	second := t.logSteps()
	var schedules []sim.Schedule
	inLibrary := 0
	for _, use := range firstUses(first, second) {
		if use.inLibrary {
			inLibrary++
		}
		if len(schedules) < maxFirstUses && (!use.inLibrary || inLibrary <= maxFirstUsesInLibrary) {
			schedules = append(schedules, sim.Schedule{{Point: use.at, Departure: sim.Departure{Hold: true}}})
		}
	}
	return schedules, nil
}

// A loggedStep is one that writes or synchronizes, and that code outside the standard library led to.
type loggedStep struct {
	at   sim.Point
	spot search.Spot
	// contended says that another goroutine could have run there.
	contended bool
	// inLibrary says that the standard library took it.
	inLibrary bool
}

// A stepLog is an observer that keeps such steps.
type stepLog []loggedStep

// Observe implements sim.Observer.
func (l *stepLog) Observe(r *sim.Run, e *sim.Event) {
	if e.Kind >= sim.Start || e.Visit == 0 || e.Plain() && !e.Wrote || len(*l) == maxLoggedSteps {
		return
	}
	owner, caller := r.Callers()
	if owner > sim.Standard || caller != 0 {
		*l = append(*l, loggedStep{
			at: r.PointOf(e), spot: search.Spot{Place: e.Place, Caller: caller},
			contended: e.Decided, inLibrary: owner == sim.Standard,
		})
	}
}

// logSteps runs the default schedule.
func (t *trial) logSteps() (log stepLog) {
	r := sim.Begin(t.config(search.Attempt{Seed: t.plan.Seed, Observer: &log, Record: -1}))
	t.body.Drive(r, &t.plan)
	r.End()
	return log
}

// firstUses returns the contended steps of the first execution that the second lacks, one for each spot.
// The first within each call from the main module comes before the rest: that code has just found that
// there is something to set up, and another goroutine may find the same.
func firstUses(first, second stepLog) []loggedStep {
	type visitor struct {
		goroutine sim.Name
		spot      search.Spot
	}
	usualVisits := map[visitor]int{}
	for _, s := range second {
		usualVisits[visitor{s.at.Goroutine, s.spot}]++
	}
	var opening, later []loggedStep
	listed, opened := map[search.Spot]bool{}, map[sim.Place]bool{}
	for _, s := range first {
		visit := visitor{s.at.Goroutine, s.spot}
		usualVisits[visit]--
		switch {
		case usualVisits[visit] >= 0 || !s.contended || listed[s.spot]:
			continue
		case opened[s.spot.Caller]:
			later = append(later, s)
		default:
			opening = append(opening, s)
		}
		listed[s.spot], opened[s.spot.Caller] = true, true
	}
	return slices.Concat(opening, later)
}
