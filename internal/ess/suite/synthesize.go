package suite

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// version returns the oldest of ESS's suite formats that carries its coverage and
// has what the scenarios need. From 35 on they start empty, which row counts rely on.
func (s *synthesis) version() string {
	n := 35
	for _, sc := range s.suite.Scenarios {
		for _, step := range sc.Steps {
			switch r := step.Response; {
			case r != nil && (r.Undeclared != "" || len(r.OpenTypes) > 0):
				n = max(n, 49)
			case r != nil && len(r.Constraints) > 0:
				n = max(n, 47)
			case step.Command != "" && slices.ContainsFunc(ir.Find(s.Spec.Commands, step.Command).Outcomes,
				(*ir.Outcome).EmitsEach):
				n = max(n, SetsOfEvents+1)
			}
		}
	}
	return fmt.Sprintf("ess-conformance/%d", n)
}

const noWitness = "no calls were found after which the model is certain of it"

// Synthesize returns the suite that the generator's specification owes, with
// ESS's scenario ids, and its authored scenarios. The same specification always
// gives the same suite.
func Synthesize(g *gen.Generator) *Suite {
	spec := g.Spec
	digest := fmt.Sprintf("%x", sha256.Sum256(bytes.TrimSuffix(spec.JSON(), []byte("\n"))))
	s := &synthesis{Generator: g, witnesses: map[*ir.Outcome][]gen.Move{}, suite: &Suite{
		Provenance: Provenance{"", spec.System, spec.Version, digest, digest, "empty"},
		Scenarios:  map[string]*Scenario{},
	}}
	for _, cmd := range spec.Commands {
		for _, o := range cmd.Outcomes {
			s.outcome(o)
		}
		s.refusingStates(cmd)
	}
	for _, cmd := range spec.Commands {
		s.grants(cmd)
	}
	for _, v := range spec.Views {
		s.view(v)
		s.readGrants(v)
	}
	for _, b := range spec.Bindings {
		s.binding(b)
	}
	for _, sc := range spec.Authored {
		s.authored(sc)
	}
	s.suite.Provenance.SuiteVersion, s.suite.Coverage = s.version(), s.coverage()
	return s.suite
}

type synthesis struct {
	*gen.Generator
	suite    *Suite
	refusals []Refusal
	// witnesses keeps what Witness has returned.
	witnesses map[*ir.Outcome][]gen.Move
}

func (s *synthesis) witness(o *ir.Outcome) []gen.Move {
	if s.witnesses[o] == nil {
		s.witnesses[o] = s.Witness(o)
	}
	return s.witnesses[o]
}

// start returns a script that has run the preconditions.
func (s *synthesis) start() *script {
	sc := &script{gen: s.Generator, refs: map[int]Term{}, fixtures: s.Spec.Fixtures}
	for _, p := range s.Spec.Preconditions {
		step := Step{Step: "execute_command", Command: p.Command.Name, Input: sc.input(p.Command.Input, p.Input)}
		if p.Actor != nil {
			step.Actor = p.Actor.Name
		}
		sc.add(step, Step{Step: "expect_no_error"})
	}
	return sc
}

// upTo returns a script that has run all of path but its last move, and that move.
func (s *synthesis) upTo(path []gen.Move) (*script, *gen.Move) {
	sc := s.start()
	sc.arrange(path[:len(path)-1])
	return sc, &path[len(path)-1]
}

// checked returns a script that runs path and checks all that its last move does.
func (s *synthesis) checked(path []gen.Move) *script {
	if path == nil {
		return nil
	}
	sc, last := s.upTo(path)
	sc.act(last)
	if last.Outcome != nil {
		sc.expectAnswer(last)
	}
	sc.expectViews(last)
	return sc
}

// thenBare adds to the script of path a call that shows how events spell absent values.
func (s *synthesis) thenBare(sc *script, path []gen.Move) *script {
	if sc == nil || !s.Spec.UsesPresence || len(path[len(path)-1].Outcome.Emits) == 0 {
		return sc
	}
	if m, ok := s.Bare(path); ok {
		sc.act(&m)
		sc.expectAnswer(&m)
	}
	return sc
}

func (s *synthesis) put(id string, sc *script, purpose string, args ...any) {
	if sc == nil {
		s.refuse(id, noWitness)
		return
	}
	if len(sc.used) > 0 {
		slices.SortFunc(sc.used, func(a, b *ir.Field) int { return strings.Compare(a.Name, b.Name) })
		sc.steps = slices.Insert(sc.steps, 0, Step{Step: "resolve_fixtures", Fixtures: new(ir.NewContract(sc.used))})
	}
	scenario := &Scenario{Purpose: fmt.Sprintf(purpose, args...), Steps: sc.steps, Source: []Reference{}}
	for _, step := range sc.steps {
		for _, ref := range []Reference{{"command", value.OfText(step.Command)}, {"view", value.OfText(step.View)},
			{"binding", value.OfText(step.Binding)}} {
			if ref.Name.Text() != "" && !slices.Contains(scenario.Source, ref) {
				scenario.Source = append(scenario.Source, ref)
			}
		}
	}
	s.suite.Scenarios[id] = scenario
}

func (s *synthesis) refuse(id, reason string) {
	s.refusals = append(s.refusals, Refusal{ID: id, Reason: reason})
}

func (s *synthesis) outcome(o *ir.Outcome) {
	cmd, path := o.Command, s.witness(o)
	id := cmd.Name + "/outcome/" + o.Name
	switch reason := gen.Excluded(o); {
	case o == cmd.WrongState && (o != cmd.NotFound || cmd.Awaited):
		// The scenarios of the states in which it answers stand for it.
	case reason != "":
		s.refuse(id, reason)
	case s.Unreachable(o):
		s.refuse(id, "nothing can reach it: other guards come first, or its own can never hold")
	case o == cmd.WrongState:
		missing := s.Find(gen.Goal{Outcome: o, Met: func(m *gen.Move) bool { return m.Outcome == o && m.Row() == nil }})
		if missing == nil {
			missing = path
		}
		s.put(id, s.checked(missing), "`%s` answers `%s` for an identity that no row has", cmd.Name, o.Name)
	default:
		s.put(id, s.thenBare(s.checked(path), path), "`%s` answers `%s`", cmd.Name, o.Name)
	}
	if len(o.OneTime) > 0 {
		s.put(cmd.Name+"/disclosure/"+o.Name, s.disclosure(path), "nothing but its response shows what `%v` issues", o)
	}
	var written []*ir.Entity
	for _, ch := range o.Changes() {
		if ch.Move != nil {
			id := fmt.Sprintf("%s/transition/%s/by/%v", ch.Entity.Name, ch.Move.Name, o)
			s.put(id, s.checked(s.transition(o, ch, path)), "`%v` takes a `%s` to `%s`", o, ch.Entity.Name, ch.Move.To)
		}
		if len(ch.Entity.Invariants) > 0 && ch.Effect != ir.Deletes && ch.Effect != ir.Preserves &&
			!slices.Contains(written, ch.Entity) {
			written = append(written, ch.Entity)
			s.invariantAfter(o, ch.Entity, path)
		}
	}
}

// transition prefers a move from another state than the outcome's own scenario.
func (s *synthesis) transition(o *ir.Outcome, ch ir.Change, witness []gen.Move) []gen.Move {
	if witness == nil || ch.Where != nil || len(ch.Move.From) == 1 {
		return witness
	}
	from := witness[len(witness)-1].State()
	if other := s.Find(gen.Goal{Outcome: o, Met: func(m *gen.Move) bool {
		return m.Outcome == o && m.State() != from
	}}); other != nil {
		return other
	}
	return witness
}
