package check

// This file shrinks a schedule.

import (
	"slices"
	"sort"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/shrink"
)

// minScheduleTries is how many schedules each pass tries whatever they cost.
const minScheduleTries = 60

// fewerChoices drops choices, puts holds in their place, searches for a schedule with fewer
// preemptions, and drops choices again.
func (sh *shrinker) fewerChoices(executions int) {
	if len(sh.best.Case.Schedule) == 0 {
		return
	}
	sh.oneHold()
	sh.dropChoices()
	sh.milderFaults()
	if sh.best.Preemptions > 1 {
		sh.holdInstead()
	}
	before := sh.best.Case.Schedule
	c := sh.best.Case
	c.Schedule = nil
	for bound := 0; bound < min(sh.best.Preemptions, 4); bound++ {
		if found, fails := sh.try(c, executions, bound); fails && found.Preemptions < sh.best.Preemptions {
			sh.best = found
		}
	}
	if !slices.Equal(before, sh.best.Case.Schedule) {
		sh.dropChoices()
	}
}

// schedulePass returns a function that makes a schedule the best's if it still fails, with no more preemptions.
func (sh *shrinker) schedulePass() func(sim.Schedule) bool {
	tries := 0
	return func(schedule sim.Schedule) bool {
		tries++
		if tries <= minScheduleTries {
			sh.budget = max(sh.budget, 1)
		}
		c := sh.best.Case
		c.Schedule = slices.Clone(schedule)
		found, fails := sh.try(c, max(1-len(schedule), 0), 0)
		if !fails || found.Preemptions > sh.best.Preemptions {
			return false
		}
		sh.best = found
		return true
	}
}

// dropChoices leaves out as many as it can. Each is named by its own place, so the rest still hold.
// One that could not go may be able to once others have.
func (sh *shrinker) dropChoices() {
	try := sh.schedulePass()
	for before := -1; before != len(sh.best.Case.Schedule) && len(sh.best.Case.Schedule) > 0; {
		before = len(sh.best.Case.Schedule)
		shrink.List(sh.best.Case.Schedule, try)
	}
}

func holdAt(c sim.Choice) sim.Choice {
	return sim.Choice{Point: c.Point, Departure: sim.Departure{Hold: true}}
}

// oneHold tries one hold in place of a whole schedule. A long run of preemptions often does no more
// than keep one goroutine back, and then none of them can be dropped alone.
func (sh *shrinker) oneHold() {
	const mostTries = 32
	try, schedule := sh.schedulePass(), sh.best.Case.Schedule
	for i := len(schedule) - 1; i >= max(len(schedule)-mostTries, 0) && sh.best.Preemptions > 1; i-- {
		if schedule[i].Case == 0 && try(sim.Schedule{holdAt(schedule[i])}) {
			return
		}
	}
}

// holdInstead turns preemptions into holds, which do not depend on who runs next or for how long. That
// lets other choices go.
func (sh *shrinker) holdInstead() {
	const fewPreemptions = 3
	try := sh.schedulePass()
	for _, choice := range slices.Backward(sh.best.Case.Schedule) {
		schedule := sh.best.Case.Schedule
		at := slices.Index(schedule, choice)
		if at < 0 || choice.To == 0 {
			continue
		}
		held := slices.Clone(schedule)
		held[at] = holdAt(choice)
		// The goroutine may have been kept back by the choices after this one.
		if !try(held[at:at+1]) && !try(held[:at+1]) && sh.best.Preemptions > fewPreemptions {
			try(held)
		}
	}
	sh.dropChoices()
}

// shortenHolds takes the time off each timed hold, or else finds the least that will do.
func (sh *shrinker) shortenHolds() {
	for _, choice := range sh.best.Case.Schedule {
		if !choice.Hold || choice.Stall == 0 {
			continue
		}
		try := sh.schedulePass()
		lasts := func(d time.Duration) bool {
			schedule := slices.Clone(sh.best.Case.Schedule)
			at := slices.IndexFunc(schedule, func(c sim.Choice) bool { return c.Point == choice.Point })
			if at < 0 {
				return true
			}
			schedule[at].Stall = d
			return try(schedule)
		}
		if !lasts(0) {
			// Each that fails becomes the best, and is shorter than those before it.
			shorter := roundTimesBelow(choice.Stall)
			sort.Search(len(shorter), func(i int) bool { return lasts(shorter[i]) })
		}
	}
}

// roundTimesBelow lists, from a microsecond up, the times that have at most two significant digits.
func roundTimesBelow(limit time.Duration) (times []time.Duration) {
	for d, step := time.Microsecond, time.Microsecond; d < limit && d > 0; d += step {
		times = append(times, d)
		if d == 100*step {
			step *= 10
		}
	}
	return times
}
