package check

import (
	"math"
	"time"

	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject"
)

// A budget says how much work a kind of check does.
type budget interface {
	// spent reports whether a search of the default length is over. The work has been scaled by
	// Config.share.
	spent(done Tally, elapsed time.Duration) bool
	// block is how many scenarios a worker is given at a time.
	block() int
	// effort is that for a deep search of scenario i, and how long that may take.
	effort(i int, pace run.Pace) (run.Effort, time.Duration)
	// retry returns the effort for searching a known case again, given the one for the scheduler.
	retry(effort run.Effort, shrinking bool) run.Effort
}

func newBudget(config *Config, outline subject.Outline) budget {
	switch {
	case config.Stress:
		return threadsBudget{repeats: config.Repeats}
	case outline.Function && config.Exhaustive:
		return exhaustiveBudget{config: config, once: true}
	case config.Exhaustive:
		return exhaustiveBudget{config: config, scenarioBudget: scenarioBudget{len(outline.Methods)}}
	case outline.Test:
		return testBudget{}
	case outline.Function:
		return functionBudget{}
	}
	return scenarioBudget{len(outline.Methods)}
}

// The default amount of work is a cost. CPU time ends a search whose cost is mostly out of sight,
// and time one that mostly waits.
const (
	defaultCost    = 120_000_000
	maxDefaultCPU  = 3 * time.Second
	maxDefaultTime = 30 * time.Second
	blockCost      = 40_000  // of handing a block to a worker
	processCost    = 500_000 // of starting one
)

// enough reports whether the search is over.
func (d *driver) enough() bool {
	share, elapsed := d.config.share(), time.Since(d.started)
	switch done := d.tally; {
	case d.config.Budget > 0 && elapsed*time.Duration(share) >= d.config.Budget:
		return true
	case d.outline.Test && d.testIsCovered():
		return true
	case done.OutOfTime > 0 && done.Judged() == 0: // more of the same would take as long
		return true
	case d.config.Budget > 0 || d.config.Scenarios > 0:
		return done.Scenarios >= d.config.maxScenarios()
	default:
		done.Cost, done.Scenarios, done.Executions = done.Cost*share, done.Scenarios*share, done.Executions*share
		done.Time *= time.Duration(share)
		if d.config.Inject != 0 {
			done.Cost, done.Time = done.Cost/faultShare, done.Time/faultShare
		}
		return d.budget.spent(done, elapsed*time.Duration(share))
	}
}

// farPastBudget reports whether a search that has a budget has had a fifth more, which is for first uses.
func (d *driver) farPastBudget() bool {
	return d.config.Budget > 0 && time.Since(d.started) > d.config.Budget+d.config.Budget/5
}

// effortFor returns a budget's effort for scenario i, to end by the deadline, if there is one.
func effortFor(b budget, i int, pace run.Pace, deadline time.Time) run.Effort {
	effort, limit := b.effort(i, pace)
	effort.Deadline = deadline
	if end := time.Now().Add(limit); limit > 0 && (deadline.IsZero() || end.Before(deadline)) {
		effort.Deadline = end
	}
	return effort
}

type scenarioBudget struct{ methods int }

func (b scenarioBudget) spent(done Tally, elapsed time.Duration) bool {
	// More methods have more pairs to try.
	const usualMethods = 10
	cost := defaultCost * max(b.methods, usualMethods) / usualMethods
	done.Cost += done.Scenarios / b.block() * blockCost
	return done.Cost >= cost || done.Time >= maxDefaultCPU || elapsed >= maxDefaultTime
}

func (scenarioBudget) block() int { return 16 }

func (scenarioBudget) effort(int, run.Pace) (run.Effort, time.Duration) {
	return run.Effort{Executions: 200, Cost: 1_000_000, Bound: 2, Random: true}, 2 * time.Second
}

func (scenarioBudget) retry(effort run.Effort, _ bool) run.Effort { return effort }

type functionBudget struct{ scenarioBudget }

// spent gives a slow function more time: a handful of executions would say next to nothing.
func (functionBudget) spent(done Tally, elapsed time.Duration) bool {
	const fewExecutions, veryFewExecutions = 100, 25
	switch {
	case elapsed >= maxDefaultTime:
		return true
	case done.Executions < veryFewExecutions, done.Executions < fewExecutions && elapsed < maxDefaultTime/3:
		return false
	}
	return done.Cost+done.Scenarios*blockCost >= defaultCost || done.Time >= maxDefaultCPU
}

func (functionBudget) block() int { return 1 }

// effort gives short searches under many seeds first, then ever longer ones.
func (functionBudget) effort(i int, pace run.Pace) (run.Effort, time.Duration) {
	executions := 8 << min(i, 8)
	effort := run.Effort{Executions: executions, Cost: 5_000 * executions, Bound: 3, Random: true}
	if i > 0 {
		// A longer execution needs a survey first, and then tries enough to pay for it.
		effort.Cost, effort.AtLeast = min(50_000*executions, defaultCost/8), 12
		effort.NoSuspects = pace.Long && i%4 != 0
	}
	return effort, maxDefaultTime / 3
}

type exhaustiveBudget struct {
	scenarioBudget
	config *Config
	// once says that there is just one scenario.
	once bool
}

func (b exhaustiveBudget) spent(done Tally, elapsed time.Duration) bool {
	if b.once {
		return done.Scenarios > 0
	}
	done.Cost += done.Scenarios * blockCost
	return b.scenarioBudget.spent(done, elapsed)
}

func (exhaustiveBudget) block() int { return 1 }

func (b exhaustiveBudget) effort(int, run.Pace) (run.Effort, time.Duration) {
	c := b.config
	return run.Effort{
		Executions: math.MaxInt, Cost: math.MaxInt / 2, Bound: c.Bound, Exhaustive: true, Part: c.Part, Parts: c.Parts,
	}, 0
}

type threadsBudget struct{ repeats int }

// spent waits for some scenarios too, since calls that block take real time to tell from slow ones.
func (threadsBudget) spent(done Tally, elapsed time.Duration) bool {
	const minScenarios = 30
	return elapsed >= time.Second && done.Scenarios >= minScenarios || elapsed >= maxDefaultTime/3
}

func (threadsBudget) block() int { return 1 }

func (b threadsBudget) effort(int, run.Pace) (run.Effort, time.Duration) {
	return run.Effort{Executions: b.repeats}, 100 * time.Millisecond
}

func (b threadsBudget) retry(effort run.Effort, shrinking bool) run.Effort {
	effort.Executions, effort.Deadline = 100*b.repeats, time.Now().Add(time.Second)
	if shrinking {
		effort.Executions, effort.Deadline = 2000, time.Now().Add(100*time.Millisecond)
	}
	return effort
}
