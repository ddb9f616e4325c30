package gen

import (
	"slices"
	"sync"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// witnesses holds a scenario for each outcome that one was found for.
type witnesses struct {
	once sync.Once
	of   map[*ir.Outcome][]Move
	// goals holds what each was found for.
	goals map[*ir.Outcome]Goal
	// paths lists them, and all but the first short ones are long.
	paths [][]Move
	short int
}

// Witness returns a short scenario that ends in o, as Find does, or nil.
func (g *Generator) Witness(o *ir.Outcome) []Move {
	g.findWitnesses()
	return g.distinguish(g.witnesses.of[o], g.witnesses.goals[o])
}

func (g *Generator) findWitnesses() [][]Move {
	ws := &g.witnesses
	ws.once.Do(func() {
		ws.of, ws.goals = map[*ir.Outcome][]Move{}, map[*ir.Outcome]Goal{}
		var distant []Goal
		for _, cmd := range g.commands {
			for _, o := range cmd.Outcomes {
				if Excluded(o) != "" || g.Unreachable(o) {
					continue
				}
				// An outcome that reads a row is best shown on one that exists.
				reads := o.Subject != nil && o != cmd.UnknownInstance && o != cmd.InputAbsent &&
					(o != cmd.NotFound || o == cmd.WrongState)
				goal := Goal{Outcome: o, Met: func(m *Move) bool {
					return m.Outcome == o && (!reads || m.Row() != nil) && m.telling()
				}}
				path := g.wander(goal)
				if path == nil {
					goal.Met = func(m *Move) bool { return m.Outcome == o }
					path = g.wander(goal)
				}
				ws.goals[o] = goal
				if path != nil {
					ws.of[o], ws.paths = path, append(ws.paths, path)
				} else {
					distant = append(distant, goal)
				}
			}
		}
		for _, goal := range distant {
			if path := g.pump(goal, ws.paths); path != nil {
				ws.of[goal.Outcome], ws.paths = path, append(ws.paths, path)
			}
		}
		slices.SortStableFunc(ws.paths, func(a, b []Move) int { return max(len(a), longPath) - max(len(b), longPath) })
		for ws.short < len(ws.paths) && len(ws.paths[ws.short]) <= longPath {
			ws.short++
		}
	})
	return ws.paths
}

// telling reports whether each change to many rows alters two of them and
// leaves one alone, so that a target that does too little or too much differs.
func (m *Move) telling() bool {
	for _, ch := range m.Outcome.Changes() {
		if ch.Where == nil && ch.Each == nil {
			continue
		}
		altered, kept := 0, 0
		for facts := range m.Before.Rows(ch.Entity) {
			if after := m.After.Facts(ch.Entity, facts[0]); after != nil && slices.EqualFunc(after, facts, value.Same) {
				kept++
			} else {
				altered++
			}
		}
		if kept < 1 || altered < 1 || altered < 2 && ch.Each == nil {
			return false
		}
	}
	return true
}
