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
	Seed uint64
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
	// Draft, if set, keeps a failure while it is confirmed and shrunk.
	Draft *saved.Draft

	// Deadline, if set, is when the test times out.
	Deadline   time.Time
	ShrinkTime time.Duration
	Workers    int
	// Serial has each worker end before the next starts, since they would use the same files.
	Serial bool
	// Overlap lets a failure be confirmed by two workers at once. The caller must see to it that a
	// failure does not count if they may have used the same files.
	Overlap bool
	// Race says that the race detector watches the test's own process.
	Race bool
}

// share is what the work is divided by.
func (c *Config) share() int {
	if c.Short {
		return 5
	}
	return 1
}

func (c *Config) maxScenarios() int {
	if c.Scenarios == 0 {
		return math.MaxInt
	}
	return max(c.Scenarios/c.share(), 1)
}

// size is the size of scenario i.
func (c *Config) size(i int) int {
	sizes := [...]int{0, 1, 0, 1, 0, 2, 1, 0, 1, 2, 1, subject.MaxSize, 0, 3, 1, 2, 1, 4, subject.MaxSize, 5}
	if c.Exhaustive || i < 2*len(sizes) && c.Scenarios == 0 {
		return min(sizes[i%len(sizes)], 2)
	}
	return sizes[i%len(sizes)]
}
