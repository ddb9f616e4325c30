package suite

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A script turns what the model expects into steps.
type script struct {
	gen   *gen.Generator
	steps []Step
	// refs holds the term for each value that only a run can tell, by label.
	refs map[int]Term
	// fixtures are those that the steps may use, and used those that they do.
	fixtures, used ir.Fields
	// reader is the actor that reads are sent as.
	reader string
	// lagging says that a binding may still be at work.
	lagging bool
}

func (s *script) add(steps ...Step) { s.steps = append(s.steps, steps...) }

// term reports false for a value that the model does not know in full.
func (s *script) term(v value.Value) (Term, bool) {
	switch {
	case v.Kind() == value.Ref:
		t, ok := s.refs[v.Label()]
		return t, ok
	case v.Kind() == value.FromNow:
		return Term{Kind: "now_offset", Seconds: new(v.Seconds())}, true
	case v.Kind() == value.Fixture:
		if name := v.FixtureName(); s.used.Get(name) == nil {
			s.used = append(s.used, s.fixtures.Get(name))
		}
		return Term{Kind: "fixture", Fixture: v.FixtureName()}, true
	case v.Contains(value.Value.Open):
		return Term{}, false
	case !v.Contains(value.Value.Symbolic):
		return Term{Kind: "literal", Value: &v}, true
	case v.Kind() == value.Object:
		members := s.terms(v)
		return Term{Kind: "members", Members: members}, len(members) == len(v.Members())
	}
	list := Term{Kind: "list"}
	for _, item := range v.Items() {
		t, ok := s.term(item)
		list.Items = append(list.Items, t)
		if !ok {
			return t, false
		}
	}
	return list, true
}

// terms returns the known members of an object.
func (s *script) terms(object value.Value) map[string]Term {
	terms := map[string]Term{}
	for _, m := range object.Members() {
		if t, ok := s.term(m.Value); ok {
			terms[m.Key] = t
		}
	}
	return terms
}

// input returns the terms of what a target is given for these fields.
func (s *script) input(fields ir.Fields, object value.Value) map[string]Term {
	return s.terms(fields.Spell(object))
}

// known returns the known values of a record, absent ones too.
func (s *script) known(fields ir.Fields, record []value.Value) map[string]Term {
	terms := map[string]Term{}
	for i, f := range fields {
		if t, ok := s.term(record[i]); ok {
			terms[f.Name] = t
		}
	}
	return terms
}

// arrange runs moves, and checks no more than that each took its outcome.
func (s *script) arrange(moves []gen.Move) {
	for i := range moves {
		s.act(&moves[i])
		if m := &moves[i]; m.Outcome != nil && m.Outcome.SetsOffWrites() || m.Call.Deliver != nil && s.lagging {
			s.expectViews(&moves[i]) // wait for the bindings
		}
	}
}

// act runs one move, checks its outcome, and names any row that it creates.
func (s *script) act(m *gen.Move) {
	if e := m.Call.Establish; e != nil {
		s.establish(s.name(e, m.Label), e, m.Call.Input)
		return
	}
	if m.Call.Deliver != nil {
		s.deliver(m)
		return
	}
	o := m.Outcome
	if m.Force != "" {
		s.add(Step{Step: "configure_external_outcome", Force: &OutcomeName{m.Command, m.Force}})
	}
	s.send(m)
	s.add(Step{Step: "expect_outcome", Outcome: &OutcomeName{m.Command, o.Name}})
	if e, identity := m.Subject(); o.Effect == ir.Creates && value.Same(identity, value.OfRef(m.Label)) {
		s.add(Step{Step: "capture_instance", Instance: raw(s.name(e, m.Label)), Entity: e.Name,
			Event: o.Emits[o.IdentityEvent].Name, Field: o.IdentityField.Name})
	}
	s.lagging = s.lagging || o.SetsOffWrites()
}

func (s *script) deliver(m *gen.Move) {
	b := m.Call.Deliver
	step := Step{Step: "deliver_event", Event: b.Event.Name, Authority: b.Authority, Context: map[string]value.Value{}}
	step.PayloadValues, step.ContextValues = s.input(b.Event.Fields, m.Input), s.input(b.Context, m.Context)
	step.Payload, _ = payload(step.PayloadValues)
	for name, t := range step.ContextValues {
		if t.Value != nil {
			step.Context[name] = *t.Value
		}
	}
	isPlain := func(_ string, t Term) bool { return t.Value != nil }
	maps.DeleteFunc(step.PayloadValues, isPlain)
	maps.DeleteFunc(step.ContextValues, isPlain)
	s.add(step)
	s.lagging = s.lagging || b.Event.Writes()
}

func (s *script) establish(instance string, e *ir.Entity, facts []value.Value) {
	step := Step{Step: "establish_entity", Instance: raw(instance), Entity: e.Name, Identity: facts[0],
		State: facts[e.State().Index].Text()}
	step.Fields = map[string]value.Value{}
	stored := e.Stored().Spell(e.Stored().Object(facts[1:]))
	for _, f := range e.Stored() {
		if v := stored.Get(f.Name); !v.IsAbsent() || f.Presence != ir.OmittedWhenAbsent {
			step.Fields[f.Name] = v
		}
	}
	s.add(step)
}

func (s *script) name(e *ir.Entity, label int) string {
	name := strings.ToLower(e.Short())
	if len(s.refs) > 0 {
		name += "-" + strconv.Itoa(len(s.refs)+1)
	}
	s.refs[label] = Term{Kind: "instance", Instance: name}
	return name
}

func (s *script) send(m *gen.Move) {
	cmd := m.Call.Command
	step := Step{Step: "execute_command", Command: m.Command, Actor: m.Actor, Caller: m.Caller,
		Input: s.input(cmd.Input, m.Input)}
	if cmd.Awaited {
		step = s.await("await_outcome", m)
		step.Input = s.terms(m.Input)
		delete(step.Input, cmd.Subject.Key.Path)
	} else if m.NoInput {
		step.Step, step.Input = "execute_command_without_input", nil
	}
	step.OneTime = oneTime(m.Outcome)
	s.add(step)
}

func (s *script) await(kind string, m *gen.Move) Step {
	cmd := m.Call.Command
	instance, _ := s.term(m.Input.Get(cmd.Subject.Key.Path))
	step := Step{Step: kind, Command: cmd.Name, Instance: raw(instance)}
	if kind == "await_outcome" {
		step.Identity, step.Shape = value.OfText(cmd.Subject.Key.Path), shapeOf(cmd.Input)
	}
	if cmd.AwaitWithin > 0 {
		step.Within = ir.Period(cmd.AwaitWithin)
	}
	return step
}

// expectAnswer checks the error, the response and the events of the last command.
func (s *script) expectAnswer(m *gen.Move) {
	o := m.Outcome
	_, answer, _ := m.Before.Predict(m.Call, o, value.OfRef(m.Label))
	if o.Refuses() {
		step := Step{Step: "expect_error", Error: o.Error.Name, Fields: map[string]value.Value{}}
		for name, t := range s.terms(answer.ErrorPayload) {
			if t.Value != nil {
				step.Fields[name] = *t.Value
			}
		}
		s.add(step)
	} else {
		s.add(Step{Step: "expect_no_error"})
	}
	s.expectResponseOf(o)
	if len(answer.Events) == 0 {
		s.add(Step{Step: "expect_no_events"})
		return
	}
	for _, event := range answer.Events {
		switch e := o.EmissionOf(event.Name); {
		case !e.Each:
			s.expectEvent(e.Message, s.terms(event.Payload))
		case !answer.Uncertain:
			s.expectOneOf(e.Message, s.terms(event.Payload))
		}
	}
	for _, e := range s.gen.Spec.Events {
		if !slices.ContainsFunc(answer.Events, func(event interp.Event) bool { return event.Name == e.Name }) {
			s.add(Step{Step: "expect_no_event", Event: e.Name})
		}
	}
}

// expectOneOf checks one of several occurrences of an event. Its values go in one
// step, so that the same occurrence must have them all.
func (s *script) expectOneOf(e *ir.Message, values map[string]Term) {
	all := map[string]json.RawMessage{}
	for name, t := range values {
		all[name] = raw(t)
	}
	s.expectEvent(e, nil)
	s.add(Step{Step: "expect_event_values", Event: e.Name, Payload: all})
}

// expectEvent checks an event of the last command.
func (s *script) expectEvent(e *ir.Message, values map[string]Term) {
	plain, bound := payload(values)
	s.add(Step{Step: "expect_event", Event: e.Name, Payload: plain, Shape: shapeOf(e.Fields)})
	if len(bound) > 0 {
		s.add(Step{Step: "expect_event_values", Event: e.Name, Payload: bound})
	}
}

// awaitEvent waits for an event, of which only plain values can be checked.
func (s *script) awaitEvent(e *ir.Message, values map[string]Term) {
	plain, _ := payload(values)
	s.add(Step{Step: "eventually_event", Event: e.Name, Payload: plain, Shape: shapeOf(e.Fields)})
}

// payload splits the values of an event into plain ones and terms.
func payload(values map[string]Term) (plain, bound map[string]json.RawMessage) {
	plain, bound = map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for name, t := range values {
		if t.Value != nil {
			plain[name] = raw(t.Value)
		} else {
			bound[name] = raw(t)
		}
	}
	return plain, bound
}

func shapeOf(fields ir.Fields) json.RawMessage {
	shape := Shape{}
	var describe func(path string, field *ir.Field, optional bool, within []*ir.Type)
	describe = func(path string, field *ir.Field, optional bool, within []*ir.Type) {
		held := Held{Holds: "primitive", Optional: optional || field.Type.MayBeAbsent(), Presence: field.Presence}
		switch t := field.Type.Base(); t.Kind {
		case ir.Record:
			for _, f := range t.Fields {
				if !slices.Contains(within, t) {
					describe(path+"."+f.Name, f, held.Optional, append(within, t))
				}
			}
			return
		case ir.Enum:
			held.Holds, held.Variants = "enum", t.VariantNames()
		case ir.List, ir.Map, ir.Union:
			held.Holds = map[ir.Kind]string{ir.List: "list", ir.Map: "map", ir.Union: "union"}[t.Kind]
		default:
			held.Kind = strings.ToLower(t.Name)
		}
		shape[path] = held
	}
	for _, f := range fields {
		describe(f.Name, f, false, nil)
	}
	if len(shape) == 0 {
		return nil
	}
	return raw(shape)
}

// expectViews checks every view without parameters that the move could reach.
func (s *script) expectViews(m *gen.Move) {
	for _, v := range s.gen.Spec.Views {
		if len(v.Params) > 0 || !s.lagging && (m.Call.Command == nil || !m.Call.Command.Reaches(v)) {
			continue
		}
		if read, ok := s.gen.Walk(gen.Seeded(0)).Read(v); ok {
			s.expectRows(read, m.After)
		}
	}
}

// expectRows checks that a read gives what the model shows.
func (s *script) expectRows(read gen.Step, w *interp.World) {
	call, _ := read.Call(s.gen.Spec)
	v := call.View
	rows, exact := w.Show(call)
	if v.Aggregated && !exact {
		return
	}
	var expectations []Expectation
	for _, record := range rows {
		if fields := s.known(v.Fields, record); len(fields) > 0 {
			expectations = append(expectations, Expectation{Expect: "contains", Fields: fields})
		}
	}
	counts := Expectation{Expect: "counts", AtLeast: new(len(rows))}
	if exact {
		counts.AtMost = counts.AtLeast
	}
	if exact || len(rows) > 0 {
		expectations = append(expectations, counts)
	}
	if len(v.OrderBy) > 0 && len(rows) > 1 && !slices.ContainsFunc(v.OrderBy, func(r ir.Ranking) bool {
		return r.Field.Type.Base().Kind == ir.Enum
	}) {
		expectations = append(expectations, Expectation{Expect: "ranked", OrderBy: orderBy(v)})
	}
	s.expect(read, expectations...)
}

func orderBy(v *ir.View) (keys []string) {
	for _, key := range v.OrderBy {
		keys = append(keys, key.String())
	}
	return keys
}

func (s *script) expect(read gen.Step, expectations ...Expectation) {
	s.readAs(read.Actor)
	v := ir.Find(s.gen.Spec.Views, read.View)
	s.expectOf(v, s.input(v.Params, read.Input), expectations...)
}

func (s *script) readAs(actor string) {
	if actor != s.reader && actor != "" {
		s.reader = actor
		s.add(Step{Step: "read_as", Actor: actor})
	}
}

// current reports whether one read of v must show all that has been done.
func (s *script) current(v *ir.View) bool { return v.ReadYourWrites && !s.lagging }

func (s *script) expectOf(v *ir.View, params map[string]Term, expectations ...Expectation) {
	for i, e := range expectations {
		if !s.current(v) {
			s.add(Step{Step: "eventually_view", View: v.Name, Params: params, Expectation: &e})
			continue
		}
		if i == 0 {
			s.add(Step{Step: "query_view", View: v.Name, Params: params})
		}
		s.add(Step{Step: "expect_view", View: v.Name, Expectation: &e})
	}
}
