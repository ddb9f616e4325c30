package check

// This file decides how deeply each scenario is searched. Unless the user has said how many there are
// to be, many shallow searches find more than few deep ones.

import (
	"slices"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// usualScenarios is how many scenarios, from the first, show where conflicts are usual. The
// rest start only after those, so that any number of workers comes to the same result.
const usualScenarios = 48

// choosesDepth reports whether a search gives some scenarios more work than others.
func (s *server) choosesDepth() bool {
	_, usualBudget := s.budget.(scenarioBudget)
	return usualBudget && s.config.Scenarios == 0 && s.config.Goroutines == 0 && s.config.Inject == 0
}

// search searches scenario i. It gets a deep search if it reaches a conflict that is not usual, and so
// does one in eight of the rest. So does one with no goroutines, in which the subject's own have few schedules.
func (s *server) search(req request, i int, c scenario.Case) (serve.Found, error) {
	deep := effortFor(s.budget, i, run.Pace{}, req.Effort.Deadline)
	deep.Random = deep.Random && !req.Announce // which could not be repeated
	isDue := i >= usualScenarios && i%8 == 0 || len(c.Scenario.Goroutines) == 0
	if !s.choosesDepth() || req.Op == fuzzOp || isDue {
		return s.cases.Search(c, deep)
	}
	shallow := run.Effort{Executions: 60, Cost: deep.Cost, Ticks: 200, Bound: 1, Shallow: true, Deadline: deep.Deadline}
	found, err := s.cases.Search(c, shallow)
	if found.Kind == "" && err == nil && i >= usualScenarios && len(unusual(found.Conflicts, req.Usual)) > 0 {
		return s.cases.Search(c, deep)
	}
	return found, err
}

// unusual returns those of some places that are not among the usual, which are in order.
func unusual(places, usual []sim.Place) (others []sim.Place) {
	for _, place := range places {
		if _, isUsual := slices.BinarySearch(usual, place); !isUsual {
			others = append(others, place)
		}
	}
	return others
}

// union returns the places of both lists, in order and each once.
func union(a, b []sim.Place) []sim.Place {
	places := slices.Concat(a, b)
	slices.Sort(places)
	return slices.Compact(places)
}
