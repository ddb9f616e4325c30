package check

import (
	"context"
	"math"
	"time"

	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/subject"
)

// A Config says how to run a check.
type Config struct {
	subject.Settings
	outline // the program's
	Seed    uint64
	// Scenarios or Budget says how long to search. With neither, it is about
	// a second's work.
	Scenarios int
	Budget    time.Duration
	// Short cuts the work to a fifth.
	Short bool
	// Exhaustive covers every schedule with up to Bound preemptions.
	Exhaustive bool
	Bound      int
	// Parts, if set, splits that search among shards, of which this is number Part.
	Part, Parts int
	// Repeats is how many times a scenario runs on real threads.
	Repeats int
	// Faults, if set, is called again and again beside a check on real threads.
	Faults func(context.Context) error
	// Only, if set, is run in place of the saved failures and the search.
	Only *saved.Failure

	// Deadline, if set, is when the test times out.
	Deadline   time.Time
	ShrinkTime time.Duration
	Workers    int
	// Race says that the race detector watches the test's own process.
	Race bool
}

type outline = subject.Outline

// The default amount of work: a cost under the scheduler, and a time on real
// threads. CPU time ends a search whose cost is mostly out of sight, and time one
// that mostly waits.
const (
	defaultCost        = 120_000_000
	usualMethods       = 10
	blockCost          = 40_000 // of handing a block to a worker
	defaultStressTime  = time.Second
	minStressScenarios = 30
	maxDefaultCPU      = 3 * time.Second
	maxDefaultTime     = 30 * time.Second
)

// enough reports whether the search is over.
func (c *Config) enough(done Tally, elapsed time.Duration) bool {
	share := 1
	if c.Short {
		share = 5
	}
	switch {
	case c.Budget > 0 && elapsed*time.Duration(share) >= c.Budget:
		return true
	case c.Budget > 0 || c.Scenarios > 0:
		return done.Scenarios >= c.maxScenarios()
	case c.Whole && c.Exhaustive:
		return done.Scenarios > 0
	case c.Stress:
		// Calls that block take real time to tell from slow ones.
		return elapsed*time.Duration(share) >= defaultStressTime && done.Scenarios*share >= minStressScenarios || elapsed >= maxDefaultTime/3
	}
	// More methods have more pairs to try.
	cost := defaultCost * max(len(c.Methods), usualMethods) / usualMethods
	return (done.Cost+done.Scenarios/c.block()*blockCost)*share >= cost || done.Time*time.Duration(share) >= maxDefaultCPU || elapsed >= maxDefaultTime
}

func (c *Config) maxScenarios() int {
	switch {
	case c.Scenarios == 0:
		return math.MaxInt
	case c.Short:
		return max(c.Scenarios/5, 1)
	}
	return c.Scenarios
}

// block is how many scenarios a worker is given at a time.
func (c *Config) block() int {
	if c.Whole || c.Exhaustive || c.Stress {
		return 1
	}
	return 16
}

// size is the size of scenario i.
func (c *Config) size(i int) int {
	sizes := [...]int{0, 1, 0, 1, 0, 2, 1, 0, 1, 2, 1, subject.MaxSize, 0, 3, 1, 2, 1, 4, subject.MaxSize, 5}
	if c.Exhaustive || i < 2*len(sizes) && c.Scenarios == 0 {
		return min(sizes[i%len(sizes)], 2)
	}
	return sizes[i%len(sizes)]
}

// adaptive reports whether the effort for a scenario depends on what it reaches.
func (c *Config) adaptive() bool {
	return c.Scenarios == 0 && c.Goroutines == 0 && !c.Stress && !c.Exhaustive && !c.Whole
}

// effort is the effort for a deep search of scenario i.
func (c *Config) effort(i int, deadline time.Time) subject.Effort {
	e := subject.Effort{Executions: 200, Cost: 1_000_000, Bound: 2, Random: true}
	limit := 2 * time.Second
	switch {
	case c.Stress:
		e.Executions, limit = c.Repeats, 100*time.Millisecond
	case c.Exhaustive:
		return subject.Effort{Executions: math.MaxInt, Cost: math.MaxInt / 2, Bound: c.Bound, Exhaustive: true, Part: c.Part, Parts: c.Parts, Deadline: deadline}
	case c.Whole:
		// Short searches under many seeds come first, then ever longer ones.
		e.Executions = 8 << min(i, 8)
		e.Cost, e.Bound = 5_000*e.Executions, 3
	}
	if e.Deadline = time.Now().Add(limit); !deadline.IsZero() && deadline.Before(e.Deadline) {
		e.Deadline = deadline
	}
	return e
}
