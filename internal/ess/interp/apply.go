package interp

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// An application performs one outcome. Guards and sources read the world from
// before it.
type application struct {
	before, after *World
	call          *Call
	outcome       *ir.Outcome
	env           ir.Env
	response      value.Value
	// created is the identity of the row that the outcome creates.
	created value.Value
	// changed is how many rows an outcome with instances changes, and changedRows
	// are their facts from before.
	changed     value.Value
	changedRows [][]value.Value
	// broken is an invariant that the outcome breaks.
	broken *Fault
}

func (w *World) application(call *Call, o *ir.Outcome, response value.Value) application {
	a := application{before: w, after: w, call: call, outcome: o, env: call.env(), response: response}
	if o.Subject != nil && !call.NoInput {
		a.env.Subject = w.Facts(o.Subject.Entity, o.Subject.Key.Eval(&a.env))
	}
	return a
}

func (a *application) writable() *World {
	if a.after == a.before {
		a.after = a.before.clone()
	}
	return a.after
}

// eval returns what a source gives for a field that held old.
func (a *application) eval(s *ir.Source, old value.Value) value.Value {
	if s == nil || s.Converted {
		return value.OfUnknown()
	}
	switch s.Kind {
	case ir.Read:
		v := s.Operand.Eval(&a.env)
		if v.IsAbsent() && s.Else != nil {
			return a.eval(s.Else, old)
		}
		return v
	case ir.Cleared:
		return value.Value{}
	case ir.Increment:
		return within(s.Operand.Type, value.Add(old, s.Operand.Const))
	case ir.Struct:
		members := make([]value.Member, len(s.Members))
		for i, m := range s.Members {
			members[i] = value.Member{Key: m.Field.Name, Value: a.eval(m.Source, old.Get(m.Field.Name))}
		}
		return value.OfObject(members)
	case ir.Response:
		return a.response.Get(s.Name)
	case ir.ChangedRows:
		return a.changed
	case ir.Follow:
		return a.follow(s)
	case ir.Select:
		var found []value.Value
		env := a.env
		for r, member := range a.before.selected(s.Hops[0].Entity, s.Where, &env) {
			if found != nil || member != ir.True {
				return value.OfUnknown()
			}
			found = r.facts
		}
		if found != nil {
			return found[s.Hops[0].Field.Index]
		}
	}
	return value.OfUnknown()
}

// within returns a sum, or the unknown value if that is too large for an Integer,
// since nothing says what a target does then.
func within(t *ir.Type, sum value.Value) value.Value {
	if _, fits := sum.Int(); !fits && sum.Kind() == value.Number && t.Base().Kind == ir.Integer {
		return value.OfUnknown()
	}
	return sum
}

func (a *application) follow(s *ir.Source) value.Value {
	v := s.Operand.Eval(&a.env)
	for _, hop := range s.Hops {
		if v.IsAbsent() {
			break
		}
		facts := a.before.Facts(hop.Entity, v)
		if facts == nil {
			return value.OfUnknown()
		}
		v = facts[hop.Field.Index]
	}
	return v
}

// perform makes the outcome's changes. A row whose identity the target chooses
// gets chosen, or if that is absent an identity that stands for any.
func (a *application) perform(chosen value.Value) {
	o := a.outcome
	switch {
	case o.Effect == ir.Creates:
		a.created = a.eval(o.IdentitySource(), value.Value{})
		if a.created.Kind() == value.Unknown {
			a.created = chosen
		}
		if a.created.IsAbsent() {
			a.writable().anonymous++
			a.created = value.OfRef(-a.after.anonymous)
		}
		a.change(&o.Change, blank(o.Entity, a.created, o.Into), ir.True)
	case o.Where != nil:
		a.changed = a.changeAll(&o.Change, nil)
	case o.Addresses() && o.Effect != ir.Preserves && a.env.Subject != nil:
		a.change(&o.Change, a.env.Subject, ir.True)
	}
	for i := range o.Affects {
		if ch := &o.Affects[i]; ch.Each != nil {
			a.upsertEach(ch)
		} else if ch.Entity == o.Entity {
			a.changeAll(ch, a.env.Subject)
		} else {
			a.changeAll(ch, nil)
		}
	}
}

// blank returns the facts of a row that nothing has written to.
func blank(e *ir.Entity, identity value.Value, state string) []value.Value {
	facts := make([]value.Value, len(e.Facts))
	for _, f := range e.Stored() {
		if f.Type.Kind != ir.Optional {
			facts[f.Index] = value.OfUnknown()
		}
	}
	facts[0], facts[len(facts)-1] = identity, value.OfText(state)
	return facts
}

// changeAll changes the rows that ch selects, but for the row except, and
// returns how many those are.
func (a *application) changeAll(ch *ir.Change, except []value.Value) value.Value {
	count, certain := 0, !a.before.stores[ch.Entity.Index].open
	env := a.env
	for r, member := range a.before.selected(ch.Entity, ch.Where, &env) {
		if ch.Move != nil {
			member = member.And(inStates(r.facts, ch.Move.From))
		}
		// An earlier entry of the outcome may have written the row.
		facts := a.after.Facts(ch.Entity, r.facts[0])
		if member.May() && facts != nil && (except == nil || !value.Same(except[0], facts[0])) {
			a.change(ch, facts, member)
			count, certain = count+1, certain && member == ir.True
			if ch == &a.outcome.Change && a.outcome.EmitsEach() {
				a.changedRows = append(a.changedRows, r.facts)
			}
		}
	}
	if !certain {
		return value.OfUnknown()
	}
	return value.OfInt(int64(count))
}

func (a *application) upsertEach(ch *ir.Change) {
	list := ch.Each.Eval(&a.env)
	if list.Kind() == value.Unknown {
		a.writable().forget(ch.Entity)
	}
	for _, item := range list.Items() {
		a.env.Variables = []value.Value{item}
		key := ch.Key.Eval(&a.env)
		facts := a.after.Facts(ch.Entity, key)
		if facts == nil {
			facts = blank(ch.Entity, key, ch.Entity.Initial)
		}
		a.change(ch, facts, ir.True)
	}
}

// change applies ch to one row. If it only may apply, whatever it would alter
// becomes unknown.
func (a *application) change(ch *ir.Change, old []value.Value, applies ir.Truth) {
	w, e, by := a.writable(), ch.Entity, a.call.By
	if ch.Effect == ir.Deletes {
		gone := &row{by: by}
		if applies != ir.True {
			gone.facts, gone.maybe = old, true
		}
		w.write(e, old[0], gone)
		return
	}
	r := &row{facts: slices.Clone(old), by: by}
	for _, set := range ch.Sets {
		r.facts[set.Field.Index] = a.eval(set.Source, old[set.Field.Index])
	}
	if ch.Effect == ir.Updates && len(ch.Sets) == 0 {
		// Early specifications say that a row changes and not how. The fields that
		// an input is named after are then the target's choice.
		for _, f := range e.Stored() {
			if a.call.Command.Input.Get(f.Name) != nil {
				r.facts[f.Index] = value.OfUnknown()
			}
		}
	}
	if ch.Move != nil {
		r.facts[len(old)-1] = value.OfText(ch.Move.To)
	}
	if ch.Effect == ir.Creates {
		r.facts[0] = old[0]
	}
	if applies != ir.True {
		r.maybe = w.find(e, old[0]).maybe
		for i, v := range r.facts {
			if !value.Same(v, old[i]) {
				r.facts[i] = value.OfUnknown()
			}
		}
	}
	if !value.Same(r.facts[0], old[0]) {
		w.write(e, old[0], &row{by: by})
	}
	w.write(e, r.facts[0], r)
	if fault := breaks(e, r.facts); fault != nil {
		a.broken = fault
	}
}

// breaks returns the invariant of e that a row breaks, or nil.
func breaks(e *ir.Entity, facts []value.Value) *Fault {
	for _, p := range e.Invariants {
		if p.Eval(&ir.Env{Row: facts}) == ir.False {
			return faultf("%s %v breaks the invariant %v", e.Short(), e.Facts.Object(facts), p)
		}
	}
	return nil
}

// expected returns what a field of the outcome's i'th event must hold.
func (a *application) expected(i int, f *ir.Field) value.Value {
	o := a.outcome
	if f == o.IdentityField && i == o.IdentityEvent {
		return a.created
	}
	return a.eval(o.Emits[i].Sources[f.Index], value.Value{})
}

// eachPayload returns those of the i'th event, which occurs for each changed row,
// in the order of the rows' identities. If the model cannot tell which rows those
// are, one payload stands for all.
func (a *application) eachPayload(i int) (payloads []value.Value) {
	e, facts := a.outcome.Emits[i], a.outcome.Entity.Facts
	add := func(row value.Value) {
		a.env.Variables = []value.Value{row}
		payloads = append(payloads, a.payload(i))
	}
	if !a.knowsChanged() {
		add(value.OfUnknown())
		return payloads
	}
	slices.SortStableFunc(a.changedRows, func(x, y []value.Value) int {
		order, _ := facts[0].Type.Compare(x[0], y[0])
		return order
	})
	for _, row := range a.changedRows {
		if e.States == nil || inStates(row, e.States) == ir.True {
			add(facts.Object(row))
		}
	}
	return payloads
}

// knowsChanged reports whether the model knows the changed rows and their states.
func (a *application) knowsChanged() bool {
	return !a.changed.Open() && !slices.ContainsFunc(a.changedRows, func(row []value.Value) bool {
		return row[len(row)-1].Open()
	})
}

func (a *application) payload(i int) value.Value {
	fields := a.outcome.Emits[i].Fields
	record := make([]value.Value, len(fields))
	for _, f := range fields {
		record[f.Index] = a.expected(i, f)
	}
	return fields.Object(record)
}

// answer returns what the target must say, with unknown values where it chooses.
func (a *application) answer() *Answer {
	o := a.outcome
	answer := &Answer{Outcome: o.Name, Created: a.created, Response: a.response}
	for i, e := range o.Emits {
		if !e.Each {
			answer.Events = append(answer.Events, Event{e.Name, a.payload(i)})
			continue
		}
		answer.Uncertain = !a.knowsChanged()
		for _, payload := range a.eachPayload(i) {
			answer.Events = append(answer.Events, Event{e.Name, payload})
		}
	}
	if o.Refuses() {
		record := make([]value.Value, len(o.Error.Fields))
		for i, s := range o.Error.Sources {
			if s != nil {
				record[i] = a.eval(s, value.Value{})
			}
		}
		answer.Error, answer.ErrorPayload = o.Error.Name, o.Error.Fields.Object(record)
	}
	return answer
}

// Predict returns the world after an outcome that w allows, and the answer that
// goes with it. A row whose identity the target chooses gets chosen. The fault
// is an invariant that the outcome breaks.
func (w *World) Predict(call *Call, o *ir.Outcome, chosen value.Value) (*World, *Answer, *Fault) {
	a := w.application(call, o, value.OfUnknown())
	a.perform(chosen)
	answer := a.answer()
	a.publish(answer)
	return a.after, answer, a.broken
}

// Advance is Predict without the answer and without what bindings then owe.
func (w *World) Advance(call *Call, o *ir.Outcome, chosen value.Value) (*World, *Fault) {
	a := w.application(call, o, value.OfUnknown())
	a.perform(chosen)
	return a.after, a.broken
}

// publish records what bindings owe for the events of answer, and what a retry
// must get.
func (a *application) publish(answer *Answer) {
	for _, event := range answer.Events {
		if e := a.outcome.EmissionOf(event.Name); e.Writes() {
			a.writable().owe(e.Message, event.Payload, a.call)
		}
	}
	if key := a.call.Request; key != "" && a.outcome.Retained {
		w := a.writable()
		w.retained = w.retained.put(&row{key: key, facts: []value.Value{a.response}}, hash(key, 0), 0)
	}
}
