package check

import (
	"slices"

	"github.com/unravel-go/unravel/internal/subject"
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
func (s *server) search(req request, i int, c scenario.Case) (subject.Outcome, error) {
	deep := s.config.effort(i, req.Effort.Deadline)
	deep.Random = deep.Random && !req.Announce // which could not be repeated
	if !s.config.adaptive() || req.Op == fuzzOp || i >= usualScenarios && i%8 == 0 {
		return s.Explore(c, deep)
	}
	shallow := subject.Effort{Executions: 60, Cost: deep.Cost, Bound: 1, Shallow: true, Deadline: deep.Deadline}
	if i >= usualScenarios {
		s.learnUsual(req.Seed, shallow)
	}
	out, err := s.Explore(c, shallow)
	switch {
	case out.Kind != "" || err != nil:
	case i < usualScenarios:
		s.usual.add(i, out.Conflicts)
	case slices.ContainsFunc(out.Conflicts, func(site uintptr) bool { return !s.usual.sites[site] }):
		return s.Explore(c, deep)
	}
	return out, err
}

// learnUsual searches those of the first scenarios that other workers were given. They
// count there, and so does what goes wrong in them.
func (s *server) learnUsual(seed uint64, effort subject.Effort) {
	executions, contended, undecided, cost := s.Executions, s.Contended, s.Undecided, s.Cost
	for i, seen := range s.usual.seen {
		if seen {
			continue
		}
		var out subject.Outcome
		if c, err := s.draw(seed, i); err == nil {
			out, _ = s.Explore(c, effort)
		}
		s.usual.add(i, out.Conflicts)
	}
	s.Executions, s.Contended, s.Undecided, s.Cost = executions, contended, undecided, cost
}
