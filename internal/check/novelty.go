package check

import (
	"slices"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// usualScenarios is how many scenarios, from the first, show what is usual. It is a
// fixed number, so that every worker comes to the same view by itself.
const usualScenarios = 48

// usual is where the first scenarios have conflicts.
type usual struct {
	sites map[uintptr]bool
	seen  [usualScenarios]bool
}

func (u *usual) add(i int, sites []uintptr) {
	if u.sites == nil {
		u.sites = map[uintptr]bool{}
	}
	u.seen[i] = true
	for _, site := range sites {
		u.sites[site] = true
	}
}

// search searches scenario i. Unless the user has said how many there are to be, many
// shallow searches find more than few deep ones. So only a scenario that reaches an
// unusual conflict, and one in eight of the rest, gets a deep one.
func (s *server) search(req request, i int, c scenario.Case) (serve.Found, error) {
	deep := effortFor(s.budget, i, run.Pace{}, req.Effort.Deadline)
	deep.Random = deep.Random && !req.Announce // which could not be repeated
	_, usualBudget := s.budget.(scenarioBudget)
	adaptive := usualBudget && s.config.Scenarios == 0 && s.config.Goroutines == 0 && s.config.Inject == 0
	if !adaptive || req.Op == fuzzOp || i >= usualScenarios && i%8 == 0 {
		return s.cases.Search(c, deep)
	}
	shallow := run.Effort{Executions: 60, Cost: deep.Cost, Bound: 1, Shallow: true, Deadline: deep.Deadline}
	if i >= usualScenarios {
		s.env.Uncounted(func() { s.learnUsual(req.Seed, shallow) })
	}
	found, err := s.cases.Search(c, shallow)
	switch {
	case found.Kind != "" || err != nil:
	case i < usualScenarios:
		s.usual.add(i, found.Conflicts)
	case slices.ContainsFunc(found.Conflicts, func(site uintptr) bool { return !s.usual.sites[site] }):
		return s.cases.Search(c, deep)
	}
	return found, err
}

// learnUsual searches those of the first scenarios that other workers were given. They
// count there, and so does what goes wrong in them.
func (s *server) learnUsual(seed uint64, effort run.Effort) {
	for i, seen := range s.usual.seen {
		if seen {
			continue
		}
		var found serve.Found
		if c, err := s.draw(seed, i); err == nil {
			found, _ = s.cases.Search(c, effort)
		}
		s.usual.add(i, found.Conflicts)
	}
}
