package subject

import (
	"slices"
	"sort"

	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// lanes has the calls of a scenario. Lane i has those from bounds[i] up to bounds[i+1]. The first lane
// is the prefix and the last is the suffix.
type lanes struct {
	calls  []scenario.Call
	bounds []int
}

func newLanes(s scenario.Scenario) lanes {
	l := lanes{calls: s.Calls(), bounds: []int{0}}
	for i, lane := range s.Lanes() {
		l.bounds = append(l.bounds, l.bounds[i]+len(lane))
	}
	return l
}

func (l *lanes) suffix() int { return len(l.bounds) - 2 }

func (l *lanes) of(call int) int { return sort.SearchInts(l.bounds, call+1) - 1 }

func (l *lanes) lane(i int) []scenario.Call { return l.calls[l.bounds[i]:l.bounds[i+1]] }

// twins returns, for each call, the one in its position in the first goroutine that could be swapped
// with its own. It returns nil if no two goroutines could be.
func (l *lanes) twins() (twins []int) {
	for i := 2; i < l.suffix(); i++ {
		for earlier := 1; earlier < i; earlier++ {
			if !slices.EqualFunc(l.lane(earlier), l.lane(i), l.canSwap) {
				continue
			}
			for len(twins) < len(l.calls) {
				twins = append(twins, len(twins))
			}
			copy(twins[l.bounds[i]:l.bounds[i+1]], twins[l.bounds[earlier]:])
			break
		}
	}
	return twins
}

// canSwap reports whether two calls do the same, and no other call tells them apart by taking a result of one.
func (l *lanes) canSwap(a, b scenario.Call) bool {
	takesResult := func(c scenario.Call) bool { return c.TakesResultOf(a) || c.TakesResultOf(b) }
	return a.Equal(b) && !slices.ContainsFunc(l.calls, takesResult)
}
