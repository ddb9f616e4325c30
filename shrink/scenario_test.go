package shrink_test

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/shrink"
)

// racing fails if one goroutine has a call of 100 or more, another has a negative one,
// and a 7 comes in the prefix.
func racing(s shrink.Scenario[int]) bool {
	for i, a := range s.Goroutines {
		for j, b := range s.Goroutines {
			if i != j && slices.Max(a) >= 100 && slices.Min(b) < 0 {
				return slices.Contains(s.Prefix, 7)
			}
		}
	}
	return false
}

// nearerZero yields s with each call of the goroutines in turn one nearer to zero.
func nearerZero(s shrink.Scenario[int]) iter.Seq[shrink.Scenario[int]] {
	return func(yield func(shrink.Scenario[int]) bool) {
		for g, calls := range s.Goroutines {
			for i, call := range calls {
				smaller := s
				smaller.Goroutines = slices.Clone(s.Goroutines)
				smaller.Goroutines[g] = slices.Clone(calls)
				if smaller.Goroutines[g][i] -= cmp.Compare(call, 0); call != 0 && !yield(smaller) {
					return
				}
			}
		}
	}
}

func TestShrinkReachesTheMinimum(t *testing.T) {
	lane := rapid.SliceOfN(rapid.IntRange(0, 50), 0, 8)
	with := func(t *rapid.T, call int) []int {
		calls := lane.Draw(t, "calls")
		return slices.Insert(calls, rapid.IntRange(0, len(calls)).Draw(t, "at"), call)
	}
	scenarios := rapid.Custom(func(t *rapid.T) shrink.Scenario[int] {
		return shrink.Scenario[int]{Prefix: with(t, 7), Suffix: lane.Draw(t, "suffix"), Goroutines: [][]int{
			with(t, rapid.IntRange(100, 120).Draw(t, "high")), with(t, 0),
			with(t, rapid.IntRange(-20, -1).Draw(t, "low")),
		}}
	})
	for seed := range 100 {
		s := scenarios.Example(seed)
		before := s.Calls()
		got := shrink.Shrinker[int]{Retry: racing, Simpler: nearerZero}.Shrink(s)
		if !slices.Equal(got.Prefix, []int{7}) || !reflect.DeepEqual(got.Goroutines, [][]int{{100}, {-1}}) ||
			len(got.Suffix) > 0 {
			t.Errorf("%v shrank to %v", s, got)
		}
		if !slices.Equal(s.Calls(), before) {
			t.Errorf("shrinking changed %v to %v", before, s.Calls())
		}
	}
}

func TestShrinkPrefersNoConcurrency(t *testing.T) {
	s := shrink.Scenario[string]{Goroutines: [][]string{{"idle", "use"}, {"close"}}}
	got := shrink.Shrinker[string]{
		Order: func() []int { return []int{2, 0, 1} },
		Retry: func(s shrink.Scenario[string]) bool {
			closed := slices.Index(s.Prefix, "close")
			return closed >= 0 && slices.Contains(s.Prefix[closed:], "use")
		},
	}.Shrink(s)
	if !slices.Equal(got.Prefix, []string{"close", "use"}) || len(got.Calls()) != 2 {
		t.Errorf("got %v", got)
	}
}

func TestListKeepsJustWhatIsNeeded(t *testing.T) {
	for seed := range 100 {
		items := rapid.SliceOfNDistinct(rapid.Int(), 1, 60, rapid.ID).Example(seed)
		needed := slices.DeleteFunc(slices.Clone(items), func(n int) bool { return n%3 != 0 })
		got := shrink.List(items, func(candidate []int) bool {
			return !slices.ContainsFunc(needed, func(n int) bool { return !slices.Contains(candidate, n) })
		})
		if !slices.Equal(got, needed) {
			t.Errorf("%v shrank to %v, want %v", items, got, needed)
		}
	}
}
