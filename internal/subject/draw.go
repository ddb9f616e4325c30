package subject

import (
	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim/search"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A Part is a part of a scenario.
type Part int

// The parts of a scenario.
const (
	Prefix Part = iota
	Concurrent
	Suffix
)

// A shape bounds a scenario.
type shape struct{ prefix, goroutines, calls, suffix int }

// Most bugs need two goroutines and very few calls, and a small scenario has few
// schedules, so small ones find more in the same time. A deadlock of read locks
// takes four goroutines.
var shapes = [MaxSize + 1]shape{
	{2, 2, 1, 2}, {2, 2, 2, 2}, {2, 3, 1, 2}, {3, 2, 3, 3}, {3, 3, 3, 3}, {1, 4, 1, 1}, {6, 2, 2, 4},
}

// Lay draws a scenario of a size, with calls from the given function.
func Lay[C any](t *rapid.T, env *Env, size int, call func(t *rapid.T, part Part) C) scenario.Of[C] {
	// Each optional call is drawn together with the choice to have it, so that
	// rapid can delete the two at once.
	calls := func(part Part, least, most int) (lane []C) {
		more := rapid.Custom(func(t *rapid.T) bool {
			odds := 4
			if part == Prefix { // all its lengths are as likely, since many bugs need an instance that is nearly new
				odds = most - len(lane) + 1
			}
			if len(lane) >= least && Uniform(t, odds) == 0 {
				return false
			}
			coin.Draw(t, "") // a generator must draw
			lane = append(lane, call(t, part))
			return true
		})
		for len(lane) < most && more.Draw(t, "") {
			continue
		}
		return lane
	}
	limit, least := shapes[size], 1
	if env.Goroutines > 0 {
		limit.goroutines, limit.calls, least = env.Goroutines, env.Calls, env.Calls
	}
	s := scenario.Of[C]{Prefix: calls(Prefix, 0, limit.prefix)}
	for range limit.goroutines {
		s.Goroutines = append(s.Goroutines, calls(Concurrent, least, limit.calls))
	}
	s.Suffix = calls(Suffix, 1, limit.suffix)
	return s
}

// Uniform draws a number below n, all about equally often, which shrinks towards
// 0. The integers of rapid favour small values too much to choose with.
func Uniform(t *rapid.T, n int) int {
	bits, span := 0, 1
	for ; span < n || span%n != 0 && span < 4*n; span *= 2 {
		bits *= 2
		if coin.Draw(t, "") {
			bits++
		}
	}
	return bits * n / span
}

var coin = rapid.Bool()

// DrawPlan draws the seed of a case.
func DrawPlan(t *rapid.T) run.Plan { return run.Plan{Seed: uint64(Uniform(t, 1<<20))} }

// Preemptions draws those with which a search starts. Each picks among the places where the
// execution before it had a conflict, so it always fits, and shrinks towards the first.
var Preemptions = rapid.Custom(func(t *rapid.T) (drawn []search.Draw) {
	for len(drawn) < 2 && Uniform(t, 2) == 1 {
		drawn = append(drawn, search.Draw(Uniform(t, 256)))
	}
	return drawn
})
