package ess_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A mutant is one mistake in a mirror: either an edit to the specification that it
// runs, or one to its answers.
type mutant struct {
	kind, name string
	edit       func()
	answer     func(ess.CommandRequest, *ess.CommandResult)
	rows       func(ess.ViewRequest, []ess.Row) []ess.Row
}

// A mutator lists the mutants of a specification. Those that it adds are of the
// present kind, at the present place.
type mutator struct {
	spec        *ir.Spec
	kind, place string
	mutants     []mutant
}

func mutantsOf(s *ir.Spec) []mutant {
	m := &mutator{spec: s}
	for _, e := range s.Entities {
		for _, move := range e.Transitions {
			m.at("guard", e.Short(), move.Name).states(&move.From, e)
			m.at("value", e.Short(), move.Name).state(&move.To, e)
		}
	}
	for _, cmd := range s.Commands {
		for _, o := range cmd.Outcomes {
			m.guards(o)
			m.changes(o)
			m.events(o)
			m.responses(o)
		}
	}
	for _, b := range s.Bindings {
		if b.Event != nil {
			m.binding(b)
		}
	}
	for _, v := range s.Views {
		m.view(v)
	}
	return m.mutants
}

func (m *mutator) at(kind string, place ...any) *mutator {
	m.kind, m.place = kind, strings.TrimSpace(fmt.Sprintln(place...))
	return m
}

func (m *mutator) add(name string, mu mutant) {
	mu.kind, mu.name = m.kind, m.place+" "+name
	m.mutants = append(m.mutants, mu)
}

func set[T any](m *mutator, name string, place *T, to T) {
	m.add(name, mutant{edit: func() { *place = to }})
}

func dropEach[T any](m *mutator, what string, list *[]T) {
	for i := range *list {
		set(m, fmt.Sprintf("lacks %s %d", what, i+1), list, slices.Concat((*list)[:i], (*list)[i+1:], []T{}))
	}
}

func (m *mutator) state(state *string, e *ir.Entity) {
	for _, other := range e.States {
		if other != *state {
			set(m, "leads to "+other, state, other)
		}
	}
}

func (m *mutator) states(states *[]string, e *ir.Entity) {
	if len(*states) > 1 {
		dropEach(m, "state", states)
	}
	for _, other := range e.States {
		if !slices.Contains(*states, other) {
			set(m, "holds in "+other, states, append(slices.Clone(*states), other))
		}
	}
}

var wrongOps = map[ir.Op][]ir.Op{
	ir.All: {ir.Any}, ir.Any: {ir.All}, ir.Eq: {ir.Ne}, ir.Ne: {ir.Eq},
	ir.Lt: {ir.Le, ir.Ne}, ir.Le: {ir.Lt, ir.Eq}, ir.Gt: {ir.Ge, ir.Ne}, ir.Ge: {ir.Gt, ir.Eq},
	ir.In: {ir.InFold}, ir.InFold: {ir.In}, ir.ForAll: {ir.Exists}, ir.Exists: {ir.ForAll},
	ir.StartsWith: {ir.Contains}, ir.EndsWith: {ir.Contains}, ir.Contains: {ir.StartsWith},
}

func (m *mutator) op(op *ir.Op) {
	for _, other := range wrongOps[*op] {
		set(m, fmt.Sprintf("has operator %d for %d", other, *op), op, other)
	}
}

func (m *mutator) predicate(place **ir.Predicate) {
	if *place == nil {
		return
	}
	whole := **place
	always, never, negated := whole, whole, whole
	always.Op, always.Kids = ir.All, nil
	never.Op, never.Kids = ir.Any, nil
	negated.Op, negated.Kids = ir.Not, []*ir.Predicate{&whole}
	set(m, "always holds", place, &always)
	set(m, "never holds", place, &never)
	set(m, "is negated", place, &negated)
	(*place).Walk(func(p *ir.Predicate) {
		m.op(&p.Op)
		if len(p.Kids) > 1 {
			dropEach(m, "condition", &p.Kids)
		}
		dropEach(m, "literal", &p.Values)
		m.literal(p.Right)
	})
}

func (m *mutator) literal(o *ir.Operand) {
	if o == nil || o.Root != ir.Literal || o.Type == nil {
		return
	}
	for _, other := range neighbours(o.Type, o.Const) {
		set(m, fmt.Sprintf("has %v for %v", other, o.Const), &o.Const, other)
	}
}

// neighbours returns values of t that are close to v.
func neighbours(t *ir.Type, v value.Value) []value.Value {
	others := []value.Value{value.OfBool(!v.Bool()), value.OfText(v.Text() + "x")}
	if v.Kind() == value.Number {
		others = append(others, value.Add(v, value.OfInt(1)), value.Add(v, value.OfInt(-1)))
	}
	for _, name := range t.Base().VariantNames() {
		others = append(others, value.OfText(name))
	}
	return slices.DeleteFunc(others, func(other value.Value) bool {
		return t.Check(other) != nil || value.Same(other, v)
	})
}

func (m *mutator) guards(o *ir.Outcome) {
	m.at("guard", o, "when").predicate(&o.When)
	m.at("guard", o, "when_subject").predicate(&o.WhenSubject)
	if o.States != nil && o.Subject != nil {
		m.states(&o.States, o.Subject.Entity)
	}
	for r := o.Related; r != nil; r = r.And {
		m.at("guard", o, "related where").predicate(&r.Where)
		m.at("guard", o, "related").predicate(&r.Holds)
		if r.Holds == nil && r.Where != nil {
			m.op(&r.Op)
			set(m, "counts one more", &r.Count, r.Count+1)
			set(m, "counts one fewer", &r.Count, r.Count-1)
		}
	}
}

// source adds the ways to fill a field wrongly, given the input that is at hand.
func (m *mutator) source(f *ir.Field, place **ir.Source, input ir.Fields) {
	src := *place
	if src == nil || src.Kind == ir.Generated || src.Kind == ir.Response {
		return
	}
	m.literal(src.Operand)
	m.predicate(&src.Where)
	for i := range src.Members {
		m.source(src.Members[i].Field, &src.Members[i].Source, input)
	}
	for _, other := range input {
		if other.Type.Base() == f.Type.Base() && (src.Operand == nil || src.Operand.Path != other.Name) {
			read := &ir.Operand{Root: ir.Input, Index: other.Index, Type: other.Type, Path: other.Name}
			set(m, f.Name+" reads "+other.Name, place, &ir.Source{Operand: read})
		}
	}
	for _, v := range neighbours(f.Type, value.OfInt(1)) {
		if _, isLiteral := src.Constant(); !isLiteral {
			constant := &ir.Operand{Root: ir.Literal, Const: v, Type: f.Type}
			set(m, fmt.Sprintf("%s is always %v", f.Name, v), place, &ir.Source{Operand: constant})
		}
	}
	if f.Type.MayBeAbsent() && src.Kind != ir.Cleared {
		set(m, f.Name+" is absent", place, &ir.Source{Kind: ir.Cleared})
	}
}

func (m *mutator) changes(o *ir.Outcome) {
	changes := []*ir.Change{&o.Change}
	for i := range o.Affects {
		changes = append(changes, &o.Affects[i])
	}
	dropEach(m.at("value", o), "other change", &o.Affects)
	if o.Effect == ir.Creates {
		m.state(&o.Into, o.Entity)
	}
	for i, ch := range changes {
		m.at("guard", o, "change", i).predicate(&ch.Where)
		m.at("value", o, "change", i)
		if ch.Effect == ir.Deletes || ch.Effect == ir.Moves {
			m.add("leaves the row where it is", mutant{edit: func() { ch.Effect, ch.Move = ir.Updates, nil }})
		}
		if ch.Effect != ir.Creates {
			dropEach(m, "assignment", &ch.Sets)
		}
		for j := range ch.Sets {
			m.source(ch.Sets[j].Field, &ch.Sets[j].Source, o.Command.Input)
		}
	}
}

// answers adds a mutant that edits the answers with this outcome.
func (m *mutator) answers(o *ir.Outcome, name string, edit func(*ess.CommandResult)) {
	m.add(name, mutant{answer: func(r ess.CommandRequest, result *ess.CommandResult) {
		if r.Command == o.Command.Name && result.Outcome == o.Name {
			edit(result)
		}
	}})
}

func (m *mutator) events(o *ir.Outcome) {
	for _, e := range o.Emits {
		m.at("event", o, e.Short())
		isIt := func(got ess.ObservedEvent) bool { return got.Event == e.Name }
		m.answers(o, "is left out", func(r *ess.CommandResult) {
			r.DirectEvents = slices.DeleteFunc(r.DirectEvents, isIt)
		})
		m.answers(o, "comes twice", func(r *ess.CommandResult) {
			if i := slices.IndexFunc(r.DirectEvents, isIt); i >= 0 {
				r.DirectEvents = slices.Insert(r.DirectEvents, i, r.DirectEvents[i])
			}
		})
		for i, f := range e.Fields {
			m.source(f, &e.Sources[i], o.Command.Input)
		}
	}
	m.at("event", o)
	if len(o.Emits) > 1 {
		m.answers(o, "come in reverse", func(r *ess.CommandResult) { slices.Reverse(r.DirectEvents) })
	}
	if i := slices.IndexFunc(m.spec.Events, func(e *ir.Message) bool { return o.Emitted(e) < 0 }); i >= 0 {
		stray := ess.ObservedEvent{Event: m.spec.Events[i].Name}
		m.answers(o, "has a stray one", func(r *ess.CommandResult) { r.DirectEvents = append(r.DirectEvents, stray) })
	}
}

func (m *mutator) responses(o *ir.Outcome) {
	m.at("response", o)
	if next := o.Command.Outcomes[(o.Index+1)%len(o.Command.Outcomes)]; next != o {
		m.answers(o, "is called "+next.Name, func(r *ess.CommandResult) { r.Outcome = next.Name })
	}
	if i := slices.IndexFunc(m.spec.Errors, func(e *ir.Message) bool { return e != o.Error.Message }); i >= 0 {
		m.answers(o, "has another error", func(r *ess.CommandResult) { r.Error = m.spec.Errors[i].Name })
	}
	if o.Refuses() {
		m.answers(o, "has no error", func(r *ess.CommandResult) { r.Error = "" })
		for i := range o.Error.Sources {
			m.source(o.Error.Fields[i], &o.Error.Sources[i], o.Command.Input)
		}
		return
	}
	for _, f := range o.Command.Response {
		if !f.Type.MayBeAbsent() {
			m.answers(o, "lacks "+f.Name, func(r *ess.CommandResult) { delete(r.Response, f.Name) })
		}
	}
}

func (m *mutator) binding(b *ir.Binding) {
	m.at("binding", b.Name).predicate(&b.Where)
	all := b.Event.Bindings
	set(m, "never runs", &b.Event.Bindings, slices.DeleteFunc(slices.Clone(all), func(o *ir.Binding) bool {
		return o == b
	}))
	if !b.Repeats() {
		set(m, "runs twice", &b.Event.Bindings, append(slices.Clone(all), b))
	}
	for i, f := range b.Command.Input {
		m.source(f, &b.Mapping[i], b.Event.Fields)
	}
	for _, p := range b.Policies {
		if p.Action != ir.Drop {
			set(m, "does not "+string(p.Action), p, ir.Policy{Action: ir.Drop, Refusals: p.Refusals})
		}
	}
}

func (m *mutator) view(v *ir.View) {
	m.at("view", v.Short()).predicate(&v.Filter)
	for i, key := range v.OrderBy {
		set(m, "is in reverse by "+key.Field.Name, &v.OrderBy[i].Descending, !key.Descending)
	}
	dropEach(m, "ranking", &v.OrderBy)
	rows := func(name string, edit func([]ess.Row) []ess.Row) {
		m.add(name, mutant{rows: func(r ess.ViewRequest, rows []ess.Row) []ess.Row {
			if r.View == v.Name && len(rows) > 0 {
				return edit(rows)
			}
			return rows
		}})
	}
	rows("lacks its last row", func(rows []ess.Row) []ess.Row { return rows[:len(rows)-1] })
	rows("repeats its last row", func(rows []ess.Row) []ess.Row { return append(rows, rows[len(rows)-1]) })
	rows("has three rows at most", func(rows []ess.Row) []ess.Row { return rows[:min(3, len(rows))] })
	for i, f := range v.Fields {
		col := &v.Columns[i]
		m.at("view", v.Short(), f.Name).predicate(&col.Where)
		for _, other := range v.Source.Facts {
			if col.Direct() && other != col.Fact && other.Type.Base() == col.Fact.Type.Base() {
				set(m, "shows "+other.Name, &col.Fact, other)
			}
		}
		rows("is missing", func(rows []ess.Row) []ess.Row {
			delete(rows[len(rows)-1], f.Name)
			return rows
		})
	}
}
