package subject

import (
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// An Engine runs one program.
type Engine struct {
	Program Program
	Env
	// Executions counts those that were checked, and Contended those in which
	// there was a choice of what to run.
	Executions, Contended int
	// Before, if set, is told of each execution, and can end the run.
	Before func(c scenario.Case) error
	// After, if set, sees each execution under the scheduler once it has ended.
	After func(*sim.Run)

	search     search.Search
	runner     *hotThread
	generators [MaxSize + 1]*rapid.Generator[scenario.Case]
}

// Cases returns the generator of cases of one size.
func (e *Engine) Cases(size int) *rapid.Generator[scenario.Case] {
	if e.generators[size] == nil {
		e.generators[size] = rapid.Custom(func(t *rapid.T) scenario.Case {
			c := e.Program.Draw(t, &e.Env, size)
			c.Schedule = switches.Draw(t, "preemptions")
			return c
		})
	}
	return e.generators[size]
}

// switches draws preemptions to try before the search.
var switches = rapid.Custom(func(t *rapid.T) (s sim.Schedule) {
	for len(s) < 2 && Uniform(t, 4) == 3 {
		s = append(s, sim.Switch{G: sim.ID(1 + Uniform(t, 4)), Step: int32(1 + Uniform(t, 32)), To: sim.ID(1 + Uniform(t, 4))})
	}
	return s
})

// An Effort bounds the search of one scenario.
type Effort struct {
	Executions int
	Cost       int
	// Bound is the most preemptions in a systematic schedule.
	Bound int
	// Random goes beyond the bound too.
	Random     bool
	Exhaustive bool
	// These are as in search.Options.
	Shallow     bool
	Part, Parts int
	// Deadline, if set, cuts the search short.
	Deadline time.Time

	// Want ignores failures of other kinds.
	Want report.Kind
	// Hasty takes an impatient execution at its word.
	Hasty bool
}

// minExecutions are run whatever they cost, or a slow subject would never get past
// its default schedule.
const minExecutions = 6

// An Outcome is the result of running a case.
type Outcome struct {
	// Kind is the failure's, or "" if there was none. Case repeats it.
	// Message is what is known of it without a trace, and may be empty.
	Kind        report.Kind
	Message     string
	Case        scenario.Case
	Preemptions int
	// Order lists the numbers of the calls as they started.
	Order []int
	// Doubtful says that only a patient execution can be sure of the failure.
	Doubtful bool
	// Failure is set by Replay, and on real threads.
	Failure *report.Failure
	// Fatal says that the failure ends the process.
	Fatal bool
	// Apart says that it shows only in the first execution of a process.
	Apart bool
	// Misfit says where the schedule stopped fitting, if it did.
	Misfit string
	// Unsimulated says what the execution wanted that is not simulated, which may be the cause.
	Unsimulated string

	// Complete says that the search covered all within its bound.
	Complete bool
	// Waited says that a call stayed blocked, or that time had to pass.
	Waited bool
	// Conflicts is as in search.Search, and is valid until the next search.
	Conflicts []uintptr `json:"-"`
	// Dirty says that earlier executions had left goroutines behind.
	Dirty bool
}

// Explore searches the schedules of a case, starting with its own.
func (e *Engine) Explore(c scenario.Case, effort Effort) (Outcome, error) {
	if e.Stress {
		return e.stress(c, effort)
	}
	r := runner{Engine: e, c: c, effort: effort}
	if err := r.bind(); err != nil {
		return Outcome{}, err
	}
	if len(c.Schedule) > 0 {
		if out, err := r.try(c.Schedule, nil, nil); out.Kind != "" || err != nil {
			return out, err
		}
	}
	e.search.Reset(search.Options{
		Seed: c.Seed, Bound: effort.Bound, Executions: effort.Executions, Stall: e.Stall,
		Random: effort.Random, Exhaustive: effort.Exhaustive, Shallow: effort.Shallow, Part: effort.Part, Parts: effort.Parts,
	})
	for n, costLimit := 0, e.Cost+effort.Cost; n < effort.Executions && (e.Cost < costLimit || n < minExecutions); n++ {
		schedule, strategy, more := e.search.Next()
		if !more {
			break
		}
		if out, err := r.try(schedule, strategy, &e.search); out.Kind != "" || err != nil {
			return out, err
		}
		if n%16 == 0 && !effort.Deadline.IsZero() && time.Now().After(effort.Deadline) {
			break
		}
	}
	return Outcome{Complete: e.search.Complete(), Conflicts: e.search.Conflicts, Waited: r.waited}, nil
}

// Replay runs a case once under the scheduler, and describes its failure.
func (e *Engine) Replay(c scenario.Case) (Outcome, error) {
	r := runner{Engine: e, c: c, effort: Effort{Hasty: true}}
	if err := r.bind(); err != nil {
		return Outcome{}, err
	}
	if c.Warm {
		if ok, err := e.WarmUp(c); !ok {
			return Outcome{}, err
		}
	}
	r.x.tracing = true
	return r.try(c.Schedule, nil, nil)
}

// WarmUp runs a scenario once, for what it sets up on first use. It reports false
// if that fails, since later runs might only trip over what it left.
func (e *Engine) WarmUp(c scenario.Case) (bool, error) {
	r := runner{Engine: e, c: c}
	if err := r.bind(); err != nil {
		return false, err
	}
	f, err := r.once(nil, nil, nil)
	return err == nil && (f == nil || f.Kind == report.Leak), err
}
