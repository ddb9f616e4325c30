package shrink

import (
	"iter"
	"slices"

	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A Scenario is calls: a sequential prefix, a list for each goroutine, and a
// sequential suffix.
type Scenario[C any] = scenario.Of[C]

// A Shrinker makes a failing scenario smaller. Only Retry is required.
type Shrinker[C any] struct {
	// Retry reports whether a candidate fails in the same way. Each one for
	// which it does becomes the scenario in hand.
	Retry func(Scenario[C]) bool
	// Order returns the indexes, in Calls, of the calls of the scenario in
	// hand, in the order that they started when it failed.
	Order func() []int
	// Concurrent reports whether the goroutines may make a call. Nil means that
	// they may make any.
	Concurrent func(C) bool
	// Simpler yields variants of a scenario with simpler arguments.
	Simpler func(Scenario[C]) iter.Seq[Scenario[C]]
	// Alphabet has calls to try in place of others, where that lets a call go.
	Alphabet []C
}

// Shrink returns the smallest scenario that it finds: one with the fewest calls,
// then the fewest that are concurrent, then the simplest arguments.
func (sh Shrinker[C]) Shrink(s Scenario[C]) Scenario[C] {
	passes := []func(Scenario[C]) iter.Seq[Scenario[C]]{sh.serial, withoutLane[C], withoutCalls[C], sh.moved, sh.merged}
	if sh.Simpler != nil {
		passes = append(passes, sh.Simpler)
	}
	passes = append(passes, withoutPair[C], sh.substituted)
	for pass := 0; pass < len(passes); {
		shrunk := false
		for candidate := range passes[pass](s) {
			shrunk = sh.Retry(candidate)
			if shrunk {
				s = candidate
				break
			}
		}
		pass++
		if shrunk {
			pass = 0
		}
	}
	return s
}

// serial yields the calls one after another, as they started.
func (sh Shrinker[C]) serial(s Scenario[C]) iter.Seq[Scenario[C]] {
	return func(yield func(Scenario[C]) bool) {
		if len(s.Goroutines) == 0 && len(s.Suffix) == 0 {
			return
		}
		calls := s.Calls()
		if sh.Order != nil && len(s.Goroutines) > 1 {
			var ordered []C
			for _, n := range sh.Order() {
				ordered = append(ordered, calls[n])
			}
			calls = ordered
		}
		yield(Scenario[C]{Prefix: calls})
	}
}

func withoutLane[C any](s Scenario[C]) iter.Seq[Scenario[C]] {
	return func(yield func(Scenario[C]) bool) {
		for i, calls := range s.Lanes() {
			if len(calls) > 1 && len(calls) < len(s.Calls()) && !yield(edit(s, func(lanes [][]C) { lanes[i] = nil })) {
				return
			}
		}
	}
}

// edit returns a copy of s with its lanes changed.
func edit[C any](s Scenario[C], change func(lanes [][]C)) Scenario[C] {
	lanes := s.Lanes()
	for i := range lanes {
		lanes[i] = slices.Clone(lanes[i])
	}
	change(lanes)
	return scenario.FromLanes(lanes)
}

// withoutCalls leaves out each call, the last first.
func withoutCalls[C any](s Scenario[C]) iter.Seq[Scenario[C]] {
	return func(yield func(Scenario[C]) bool) {
		if len(s.Calls()) < 2 {
			return
		}
		for i, calls := range slices.Backward(s.Lanes()) {
			// A long lane goes by halves first.
			for length := max(len(calls)/2, 1); length > 0; length /= 2 {
				for from := len(calls) - length; from >= 0; from -= length {
					if !yield(edit(s, func(lanes [][]C) { lanes[i] = slices.Delete(lanes[i], from, from+length) })) {
						return
					}
				}
			}
		}
	}
}

// maxTangled is the most calls for which the passes that try pairs are worth it.
const maxTangled = 9

// withoutPair leaves out two calls that cancel each other, such as Lock and Unlock.
func withoutPair[C any](s Scenario[C]) iter.Seq[Scenario[C]] {
	return func(yield func(Scenario[C]) bool) {
		calls := len(s.Calls())
		for a := 0; a < calls && 3 < calls && calls <= maxTangled; a++ {
			for b := range a {
				if !yield(without(without(s, a), b)) {
					return
				}
			}
		}
	}
}

func without[C any](s Scenario[C], n int) Scenario[C] {
	lane, at := locate(s, n)
	return edit(s, func(lanes [][]C) { lanes[lane] = slices.Delete(lanes[lane], at, at+1) })
}

func locate[C any](s Scenario[C], n int) (lane, at int) {
	for lane, calls := range s.Lanes() {
		if n < len(calls) {
			return lane, n
		}
		n -= len(calls)
	}
	panic("shrink: no such call")
}

// moved moves the first call of a goroutine to the prefix, or its last to the suffix.
func (Shrinker[C]) moved(s Scenario[C]) iter.Seq[Scenario[C]] {
	return func(yield func(Scenario[C]) bool) {
		for i, calls := range s.Goroutines {
			lane, suffix, last := i+1, len(s.Goroutines)+1, len(calls)-1
			if !yield(edit(s, func(lanes [][]C) { lanes[0], lanes[lane] = append(lanes[0], calls[0]), calls[1:] })) ||
				!yield(edit(s, func(lanes [][]C) {
					lanes[suffix], lanes[lane] = slices.Insert(lanes[suffix], 0, calls[last]), calls[:last]
				})) {
				return
			}
		}
	}
}

// merged has one goroutine make the calls of another after its own.
func (Shrinker[C]) merged(s Scenario[C]) iter.Seq[Scenario[C]] {
	return func(yield func(Scenario[C]) bool) {
		for a := 1; a <= len(s.Goroutines) && len(s.Goroutines) > 2; a++ {
			for b := 1; b <= len(s.Goroutines); b++ {
				merge := func(lanes [][]C) { lanes[a], lanes[b] = append(lanes[a], lanes[b]...), nil }
				if a != b && !yield(edit(s, merge)) {
					return
				}
			}
		}
	}
}

// substituted leaves out one call and replaces another. That gets past a scenario
// in which every call is needed, only because of the others that it happens to have.
func (sh Shrinker[C]) substituted(s Scenario[C]) iter.Seq[Scenario[C]] {
	return func(yield func(Scenario[C]) bool) {
		calls := s.Calls()
		for gone := 0; gone < len(calls) && 2 < len(calls) && len(calls) <= maxTangled; gone++ {
			rest := without(s, gone)
			for n := range len(calls) - 1 {
				lane, at := locate(rest, n)
				for _, call := range slices.Concat(calls, sh.Alphabet) {
					if 0 < lane && lane <= len(rest.Goroutines) && sh.Concurrent != nil && !sh.Concurrent(call) {
						continue
					}
					if !yield(edit(rest, func(lanes [][]C) { lanes[lane][at] = call })) {
						return
					}
				}
			}
		}
	}
}

// List returns a sublist of items from which no one more can go. It is for the
// switches of a schedule, say: retry reports whether a candidate still fails.
func List[S ~[]E, E any](items S, retry func(S) bool) S {
	for length := max(len(items)/2, 1); length > 0; length /= 2 {
		for from := len(items) - length; from >= 0; from = min(from, len(items)) - length {
			if candidate := slices.Delete(slices.Clone(items), from, from+length); retry(candidate) {
				items = candidate
			}
		}
	}
	return items
}
