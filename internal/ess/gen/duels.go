package gen

import (
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// Duels returns up to limit scenarios in which two commands that would each
// change something start at once. Most races need no more, so these are tried
// before any random scenario: first each command against itself on one row, then
// the last two steps before a refusal, then commands against each other.
func (g *Generator) Duels(limit int) []scenario.Of[Step] {
	var ranks [3][]scenario.Of[Step]
	seen := map[string]bool{}
	duel := func(rank int, w *Walk, prefix []Step, a, b Move) {
		key := fmt.Sprint(len(prefix), a.Outcome, a.Input, b.Outcome, b.Input)
		if a.After == a.Before || b.After == b.Before || seen[key] || len(ranks[rank]) == limit {
			return
		}
		seen[key] = true
		a.Label, b.Label = len(prefix)+1, len(prefix)+2
		end := w.fork()
		end.Take(a.Step)
		end.Take(b.Step)
		end.label = b.Label
		sc := scenario.Of[Step]{Prefix: prefix, Goroutines: [][]Step{{a.Step}, {b.Step}}}
		sc.Suffix = end.reads([]*ir.Command{a.Call.Command, b.Call.Command})
		ranks[rank] = append(ranks[rank], sc)
	}
	for _, path := range g.findWitnesses() {
		last := path[len(path)-1]
		for cut := len(path) - 1; cut >= max(0, len(path)-2); cut-- {
			w, prefix := g.Walk(Seeded(0)), make([]Step, cut)
			for i := range prefix {
				prefix[i] = path[i].Step
				w.Take(prefix[i])
			}
			a, ok := w.fork().Take(w.again(last.Step))
			if !ok {
				continue
			}
			if a.Outcome.Addresses() && cut == len(path)-1 {
				duel(0, w, prefix, a, a)
			} else {
				duel(1, w, prefix, a, a)
			}
			if b, ok := w.fork().Take(path[cut].Step); ok && cut < len(path)-1 && b.Outcome != nil {
				duel(1, w, prefix, a, b)
			}
			if cut < len(path)-1 || len(ranks[2]) == limit {
				continue
			}
			for _, cmd := range g.bearingOn(Goal{Outcome: a.Outcome}) {
				for _, o := range cmd.Outcomes {
					if b, ok := w.fork().Aim(o); ok && b.Outcome == o && o != a.Outcome && contend(&a, &b) {
						duel(2, w, prefix, a, b)
					}
				}
			}
		}
	}
	all := slices.Concat(ranks[:]...)
	return all[:min(limit, len(all))]
}

// contend reports whether two commands may work on the same rows.
func contend(a, b *Move) bool {
	e, x := a.Subject()
	f, y := b.Subject()
	if a.Call.Command.Local && b.Call.Command.Local {
		return e == f && x.Key() == y.Key()
	}
	return a.Call.Command.Overlaps(b.Call.Command)
}
