package suite

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// version is the first of ESS's suite formats in which scenarios start empty,
// which the row counts rely on.
const version = "ess-conformance/34"

// A Refusal is a scenario that the specification owes, and why there is none.
type Refusal struct{ ID, Reason string }

func (r Refusal) String() string { return r.ID + ": " + r.Reason }

const noWitness = "no calls were found after which the model is certain of it"

// Synthesize returns the suite that the generator's specification owes, with
// ESS's scenario ids. The same specification always gives the same suite.
func Synthesize(g *gen.Generator) (*Suite, []Refusal) {
	spec := g.Spec
	digest := fmt.Sprintf("%x", sha256.Sum256(bytes.TrimSuffix(spec.JSON(), []byte("\n"))))
	s := &synthesis{Generator: g, suite: &Suite{
		Provenance: Provenance{version, spec.System, spec.Version, digest, digest, "empty"},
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
	}
	for _, b := range spec.Bindings {
		s.binding(b)
	}
	for _, file := range spec.Authored {
		s.refuse(file, "authored scenarios are not read; they run as part of a suite.json that ESS wrote")
	}
	slices.SortFunc(s.refusals, func(a, b Refusal) int { return strings.Compare(a.ID, b.ID) })
	return s.suite, s.refusals
}

type synthesis struct {
	*gen.Generator
	suite    *Suite
	refusals []Refusal
}

// start returns a script that has run the preconditions.
func (s *synthesis) start() *script {
	sc := &script{gen: s.Generator, instances: map[int]string{}}
	for _, p := range s.Spec.Preconditions {
		step := Step{Step: "execute_command", Command: p.Command.Name, Input: sc.terms(p.Input)}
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
	sc.expectAnswer(last)
	sc.expectViews(last)
	return sc
}

func (s *synthesis) put(id string, sc *script, purpose string, args ...any) {
	if sc == nil {
		s.refuse(id, noWitness)
		return
	}
	scenario := &Scenario{Purpose: fmt.Sprintf(purpose, args...), Steps: sc.steps, Source: []Reference{}}
	for _, step := range sc.steps {
		for _, ref := range []Reference{{"command", value.OfText(step.Command)}, {"view", value.OfText(step.View)}, {"binding", value.OfText(step.Binding)}} {
			if ref.Name.Text() != "" && !slices.Contains(scenario.Source, ref) {
				scenario.Source = append(scenario.Source, ref)
			}
		}
	}
	s.suite.Scenarios[id] = scenario
}

func (s *synthesis) refuse(id, reason string) { s.refusals = append(s.refusals, Refusal{id, reason}) }

func (s *synthesis) outcome(o *ir.Outcome) {
	cmd, path := o.Command, s.Witness(o)
	id := cmd.Name + "/outcome/" + o.Name
	switch reason := gen.Excluded(o); {
	case o == cmd.WrongState && (o != cmd.NotFound || cmd.Awaited):
		// The scenarios of the states in which it answers stand for it.
	case reason != "":
		s.refuse(id, reason)
	case o == cmd.WrongState:
		missing := s.Find(gen.Goal{Outcome: o, Met: func(m *gen.Move) bool { return m.Outcome == o && m.Row() == nil }})
		if missing == nil {
			missing = path
		}
		s.put(id, s.checked(missing), "`%s` answers `%s` for an identity that no row has", cmd.Name, o.Name)
	default:
		s.put(id, s.checked(path), "`%s` answers `%s`", cmd.Name, o.Name)
	}
	var written []*ir.Entity
	for _, ch := range o.Changes() {
		if ch.Move != nil {
			id := fmt.Sprintf("%s/transition/%s/by/%v", ch.Entity.Name, ch.Move.Name, o)
			s.put(id, s.checked(s.transition(o, ch, path)), "`%v` takes a `%s` to `%s`", o, ch.Entity.Name, ch.Move.To)
		}
		if len(ch.Entity.Invariants) > 0 && ch.Effect != ir.Deletes && ch.Effect != ir.Preserves && !slices.Contains(written, ch.Entity) {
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
	if other := s.Find(gen.Goal{Outcome: o, Met: func(m *gen.Move) bool { return m.Outcome == o && m.State() != from }}); other != nil {
		return other
	}
	return witness
}

// showing returns calls that end in a read of v whose rows satisfy enough.
func (s *synthesis) showing(v *ir.View, enough func(m *gen.Move, rows [][]value.Value) bool) []gen.Move {
	return s.Find(gen.Goal{View: v, Met: func(m *gen.Move) bool {
		rows, exact := m.After.Show(m.Call)
		return (exact || !v.Aggregated) && enough(m, rows)
	}})
}

func (s *synthesis) shown(path []gen.Move) *script {
	if path == nil {
		return nil
	}
	sc, last := s.upTo(path)
	sc.expectRows(last.Step, last.After)
	return sc
}

func (s *synthesis) view(v *ir.View) {
	anything := func(*gen.Move, [][]value.Value) bool { return true }
	if v.Aggregated {
		// Some group should have several rows, and there should be several groups.
		path := s.showing(v, func(m *gen.Move, rows [][]value.Value) bool {
			grouped := slices.ContainsFunc(v.Columns, func(col ir.Column) bool { return col.Function == "" })
			stored := len(slices.Collect(m.After.Rows(v.Source)))
			return stored >= 3 && stored > len(rows) && (len(rows) > 1 || !grouped)
		})
		if path == nil {
			path = s.showing(v, func(_ *gen.Move, rows [][]value.Value) bool { return len(rows) > 0 })
		}
		s.put(v.Name+"/aggregate", s.shown(path), "`%s` adds up the rows that there are", v.Name)
	}
	for _, f := range v.Fields {
		for t := f.Type; ; t = t.Of {
			if len(t.Invariants) > 0 {
				s.invariantAt(v, f, t)
			}
			if t.Kind != ir.Optional && t.Kind != ir.Newtype {
				break
			}
		}
	}
	if len(v.Actors) == 0 || !s.served(v.Domain) {
		return
	}
	path := s.showing(v, anything)
	for _, a := range s.Spec.Actors {
		id, admitted := v.Name+"/grant/read/denied", slices.Contains(v.Actors, a)
		if admitted {
			id = v.Name + "/grant/read/admitted/" + a.Name
		}
		if a.System || s.suite.Scenarios[id] != nil || path == nil {
			continue
		}
		sc, last := s.upTo(path)
		read := last.Step
		if read.Actor = a.Name; admitted {
			sc.expectRows(read, last.After)
			s.put(id, sc, "`%s` may read `%s`", a.Name, v.Name)
			continue
		}
		sc.add(Step{Step: "read_as", Actor: a.Name}, Step{Step: "query_view", View: v.Name, Params: sc.terms(read.Input)}, Step{Step: "expect_not_granted", Actor: a.Name})
		s.put(id, sc, "`%s` may not read `%s`", a.Name, v.Name)
	}
}

func (s *synthesis) served(domain string) bool {
	return slices.ContainsFunc(s.Spec.Components, func(c *ir.Component) bool { return c.ReachedBy == "network" && slices.Contains(c.Owns, domain) })
}

func (s *synthesis) invariantAt(v *ir.View, f *ir.Field, t *ir.Type) {
	id := fmt.Sprintf("%s/invariant/at/%s/%s", t.Name, v.Name, f.Name)
	path := s.showing(v, func(_ *gen.Move, rows [][]value.Value) bool {
		return len(rows) > 0 && !slices.ContainsFunc(rows, func(record []value.Value) bool { return record[f.Index].IsAbsent() })
	})
	if path == nil {
		s.refuse(id, noWitness)
		return
	}
	sc, last := s.upTo(path)
	arranged := len(sc.steps)
	for _, p := range t.Invariants {
		explicit, ok := p.Explicit(func(path string) (string, bool) {
			if t.Kind == ir.Newtype {
				return f.Name + strings.TrimPrefix(path, "value"), true
			}
			return f.Name + "." + path, true
		})
		// An invariant that reads an absent value is neither kept nor broken.
		var holds any = explicit
		if optional := absentable(p, f, t); len(optional) > 0 {
			holds = map[string]any{"any": append(optional, explicit)}
		}
		if ok {
			sc.expect(last.Step, Expectation{Expect: "satisfies", Predicate: raw(holds)})
		}
	}
	if len(sc.steps) == arranged {
		s.refuse(id, "a suite cannot state the invariant")
		return
	}
	s.put(id, sc, "every `%s` that `%s` shows as `%s` satisfies its invariants", t.Name, v.Name, f.Name)
}

// absentable returns a test for each value that p reads and that may be absent.
func absentable(p *ir.Predicate, f *ir.Field, t *ir.Type) (tests []any) {
	if f.Type.MayBeAbsent() {
		tests = append(tests, "missing("+f.Name+")")
	}
	p.Walk(func(p *ir.Predicate) {
		for _, o := range []*ir.Operand{p.Left, p.Right} {
			if o != nil && o.Root == ir.Row && o.Type.MayBeAbsent() && t.Kind == ir.Record && p.Op != ir.Defined {
				tests = append(tests, "missing("+f.Name+"."+o.Path+")")
			}
		}
	})
	return tests
}

// grants adds the refusal of an actor without the grant, and the admission of
// each that no scenario has sent the command as.
func (s *synthesis) grants(cmd *ir.Command) {
	if !cmd.Served || cmd.Awaited {
		return
	}
	o := cmd.Outcomes[max(0, slices.IndexFunc(cmd.Outcomes, func(o *ir.Outcome) bool { return !o.Refuses() && o.External == "" }))]
	path := s.Witness(o)
	for _, a := range s.Spec.Actors {
		if a.System {
			continue
		}
		if slices.Contains(cmd.Actors, a) {
			if !s.sends(a, cmd) {
				as := s.Find(gen.Goal{Outcome: o, Met: func(m *gen.Move) bool { return m.Actor == a.Name }})
				s.put(cmd.Name+"/grant/admitted/"+a.Name, s.checked(as), "`%s` may send `%s`", a.Name, cmd.Name)
			}
			continue
		}
		id := cmd.Name + "/grant/denied"
		if s.suite.Scenarios[id] != nil {
			continue
		}
		sc, denied := s.start(), gen.Move{Before: interp.Init(s.Spec)[0].Settle()}
		if path != nil {
			var last *gen.Move
			sc, last = s.upTo(path)
			denied = *last
		} else {
			denied.Step, _ = s.Walk(gen.Seeded(0)).Command(o)
		}
		denied.Call, denied.Actor, denied.Caller, denied.After = &interp.Call{Command: cmd}, a.Name, s.Walk(gen.Seeded(0)).Caller(a), denied.Before
		sc.send(&denied)
		step := Step{Step: "expect_not_granted", Actor: a.Name}
		for _, e := range o.Emits {
			step.Unpublished = append(step.Unpublished, e.Name)
		}
		sc.add(step)
		sc.expectViews(&denied)
		s.put(id, sc, "`%s` may not send `%s`", a.Name, cmd.Name)
	}
}

func (s *synthesis) sends(a *ir.Actor, cmd *ir.Command) bool {
	for _, sc := range s.suite.Scenarios {
		if slices.ContainsFunc(sc.Steps, func(step Step) bool { return step.Command == cmd.Name && step.Actor == a.Name }) {
			return true
		}
	}
	return false
}
