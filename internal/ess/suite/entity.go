package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// This file holds the scenarios that an entity is owed: for the states that
// refuse a command, and for its invariants.

func (s *synthesis) refusingStates(cmd *ir.Command) {
	i := slices.IndexFunc(cmd.Outcomes, func(o *ir.Outcome) bool { return o.Move != nil && o.Addresses() })
	if i < 0 || gen.Excluded(cmd.Outcomes[i]) != "" {
		return
	}
	move := cmd.Outcomes[i]
	verb := "refuses"
	if cmd.WrongState != nil && !cmd.WrongState.Refuses() {
		verb = "accepts"
	}
	for _, state := range move.Entity.States {
		if slices.ContainsFunc(cmd.Outcomes, func(o *ir.Outcome) bool {
			return o.Move != nil && o.Addresses() && o.Move.StartsIn(state)
		}) {
			continue
		}
		id := fmt.Sprintf("%s/state/%s/%s/%s", move.Entity.Name, state, verb, cmd.Name)
		in := func(answers func(*ir.Outcome) bool) []gen.Move {
			return s.Find(gen.Goal{Outcome: move, Met: func(m *gen.Move) bool {
				return m.State() == state && m.Force == "" && answers(m.Outcome)
			}})
		}
		var sc *script
		switch {
		case cmd.Awaited:
			sc = s.notIssued(move, state)
		case cmd.WrongState != nil:
			sc = s.checked(in(func(o *ir.Outcome) bool { return o == cmd.WrongState }))
		}
		if sc == nil && !cmd.Awaited {
			sc = s.checked(in(func(o *ir.Outcome) bool { return o.Move == nil && !slices.Contains(cmd.Early, o) }))
		}
		if sc == nil && !cmd.Awaited {
			sc = s.unanswered(move, state)
		}
		s.put(id, sc, "`%s` does not move a `%s` that is in `%s`", cmd.Name, move.Entity.Name, state)
	}
}

// leaving returns a witness that leaves a row of e in a state, and that row's identity.
func (s *synthesis) leaving(e *ir.Entity, state string) ([]gen.Move, value.Value) {
	for _, cmd := range s.Spec.Commands {
		for _, o := range cmd.Outcomes {
			if path := s.witness(o); path != nil {
				last := &path[len(path)-1]
				entity, identity := last.Subject()
				if facts := last.After.Facts(e, identity); entity == e && facts != nil &&
					facts[e.State().Index].Text() == state {
					return path, identity
				}
			}
		}
	}
	return nil, value.Value{}
}

// notIssued returns a script in which the system must not send a command for a
// row in this state.
func (s *synthesis) notIssued(move *ir.Outcome, state string) *script {
	path, identity := s.leaving(move.Entity, state)
	if path == nil {
		return nil
	}
	sc := s.start()
	sc.arrange(path)
	awaited := gen.Move{Call: &interp.Call{Command: move.Command}, After: path[len(path)-1].After}
	awaited.Input = value.OfObject([]value.Member{{Key: move.Subject.Key.Path, Value: identity}})
	sc.add(sc.await("expect_not_issued", &awaited))
	sc.expectViews(&awaited)
	return sc
}

// unanswered returns a script that sends a command for a row in a state for
// which no answer is declared. Whatever the answer, nothing may happen.
func (s *synthesis) unanswered(move *ir.Outcome, state string) *script {
	path, identity := s.leaving(move.Entity, state)
	if path == nil {
		return nil
	}
	if m, ok := s.Unanswered(path, move, identity); ok {
		sc := s.start()
		sc.arrange(path)
		sc.send(&m)
		sc.add(Step{Step: "expect_no_events"})
		sc.expectViews(&m)
		return sc
	}
	return nil
}

func (s *synthesis) invariantAfter(o *ir.Outcome, e *ir.Entity, path []gen.Move) {
	id := fmt.Sprintf("%s/invariant/after/%v", e.Name, o)
	if path == nil {
		s.refuse(id, noWitness)
		return
	}
	shows := func(m *gen.Move) bool { return m.Outcome == o && len(s.invariantChecks(e, m)) > 0 }
	if !shows(&path[len(path)-1]) {
		path = s.Find(gen.Goal{Outcome: o, Met: shows})
		if path == nil {
			s.refuse(id, "no view then shows the row with the fields that an invariant reads")
			return
		}
	}
	sc := s.start()
	sc.arrange(path)
	for _, check := range s.invariantChecks(e, &path[len(path)-1]) {
		sc.expect(check.read, check.Expectation)
	}
	s.put(id, sc, "a `%s` satisfies its invariants after `%v`", e.Name, o)
}

type viewCheck struct {
	read gen.Step
	Expectation
}

// invariantChecks returns the reads that show an invariant of e to hold of what m wrote.
func (s *synthesis) invariantChecks(e *ir.Entity, m *gen.Move) (checks []viewCheck) {
	world := m.After
	var written []value.Value
	if entity, identity := m.Subject(); entity == e {
		written = world.Facts(e, identity)
	}
	for _, v := range s.Spec.Views {
		read, ok := s.Walk(gen.Seeded(0)).Read(v)
		if !ok || v.Source != e || v.Aggregated || len(v.Params) > 0 {
			continue
		}
		call, _ := read.Call(s.Spec)
		if rows, _ := world.Show(call); len(rows) == 0 ||
			written != nil && v.Filter.Eval(&ir.Env{Row: written, Rows: world}) != ir.True {
			continue
		}
		for _, p := range e.Invariants {
			explicit, ok := p.Explicit(func(path string) (string, bool) {
				head, _, _ := strings.Cut(path, ".")
				f := v.Fields.Get(head)
				return path, f != nil && v.Columns[f.Index].Direct()
			})
			for facts := range world.Rows(e) {
				ok = ok && p.Eval(&ir.Env{Row: facts})&ir.Undefined == 0
			}
			if ok {
				checks = append(checks, viewCheck{read, Expectation{Expect: "satisfies", Predicate: raw(explicit)}})
			}
		}
	}
	return checks
}
