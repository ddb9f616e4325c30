package check

// This file has what a check does about the faults of explore.Inject.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/network"
	"github.com/unravel-go/unravel/internal/sim/search"
)

// faultShare is how many times the usual work a check does if it injects faults. Its executions are
// long, and it has far more to try.
const faultShare = 3

// fewerFaults searches the case again with fewer. One that is not needed may still be impossible to drop,
// since it changes the moments that the others are named by.
func (sh *shrinker) fewerFaults() {
	const executions, atLeast = 400, 40
	for most := countFaults(sh.best.Case.Schedule) - 1; most > 0; most = countFaults(sh.best.Case.Schedule) - 1 {
		c := sh.best.Case
		c.Schedule, c.Drawn = nil, nil
		sh.budget = max(sh.budget, 1)
		found, fails := sh.tryWith(c, run.Effort{Executions: executions, AtLeast: atLeast, MaxFaults: most})
		if !fails || countFaults(found.Case.Schedule) > most || found.Preemptions > sh.best.Preemptions {
			return
		}
		sh.best = found
		sh.dropChoices()
		sh.milderFaults()
	}
}

func countFaults(schedule sim.Schedule) (n int) {
	for _, choice := range schedule {
		if choice.Fault.Kind != 0 {
			n++
		}
	}
	return n
}

func faultKinds(schedule sim.Schedule) (kinds sim.FaultKinds) {
	for _, choice := range schedule {
		if choice.Fault.Kind != 0 {
			kinds |= 1 << choice.Fault.Kind
		}
	}
	return kinds
}

// milderFaults makes each fault of the schedule as short and as narrow as it can be.
func (sh *shrinker) milderFaults() {
	try := sh.schedulePass()
	for i := 0; i < len(sh.best.Case.Schedule); i++ {
		for improved := true; improved && i < len(sh.best.Case.Schedule); {
			schedule := slices.Clone(sh.best.Case.Schedule)
			improved = slices.ContainsFunc(milder(schedule[i].Fault), func(f sim.Fault) bool {
				schedule[i].Fault = f
				return try(schedule)
			})
		}
	}
}

// milder lists faults that do less harm than f, the mildest first.
func milder(f sim.Fault) (faults []sim.Fault) {
	with := func(change func(f *sim.Fault)) {
		other := f
		change(&other)
		faults = append(faults, other)
	}
	if f.Kind == sim.Crash && f.Length > 0 {
		with(func(f *sim.Fault) { f.Length = 0 })
	}
	for host := range network.MaxNodes + 1 {
		if f.Kind == sim.Crash && f.Hosts.Has(host) && f.Hosts != 1<<host {
			with(func(f *sim.Fault) { f.Hosts &^= 1 << host })
		}
	}
	if f.Split {
		with(func(f *sim.Fault) { f.Split = false })
	}
	for _, divisor := range []time.Duration{100, 10, 3} {
		if shorter := search.RoundUp(f.Length / divisor); f.Length > time.Millisecond {
			with(func(f *sim.Fault) { f.Length = max(shorter, time.Millisecond) })
		}
	}
	return slices.Compact(faults)
}

// injected says how many faults of each kind a pass covers, or returns an error if it covers none.
func (d *driver) injected() (notes []string, err error) {
	var done, never []string
	for kind := sim.Delay; kind <= sim.Crash; kind++ {
		if n := d.tally.Injected[kind]; n > 0 {
			done = append(done, fmt.Sprintf("%v %d", kind, n))
		} else if d.config.Inject.Has(kind) {
			never = append(never, kind.String())
		}
	}
	const needs = "a delay or a reset needs a connection, a pause a goroutine of the subject's, " +
		"and a partition or a crash an explore.Node"
	if len(done) == 0 && len(never) > 0 && d.config.Only == nil {
		return nil, fmt.Errorf("explore.Inject found no moment for any %s: %s", strings.Join(never, " or "), needs)
	}
	if len(done) > 0 {
		notes = append(notes, "faults injected: "+strings.Join(done, ", "))
	}
	if len(never) > 0 {
		notes = append(notes, "never injected: "+strings.Join(never, ", ")+"; "+needs)
	}
	return notes, nil
}
