package ir

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

type object map[string]any

// with adds a member if present holds.
func (o object) with(key string, member any, present bool) object {
	if present {
		o[key] = member
	}
	return o
}

func (o object) withPredicate(key string, p *Predicate) object {
	if p != nil {
		o[key] = p.Written()
	}
	return o
}

// listOf never returns nil, which would be written as null.
func listOf[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, item := range list {
		out[i] = f(item)
	}
	return out
}

func strs(list []string) []string { return append([]string{}, list...) }

func byName[T named](list []T, f func(T) object) object {
	out := object{}
	for _, d := range list {
		out[d.declName()] = f(d).with("name", d.declName(), true)
	}
	return out
}

func (d *Decl) object() object { return object{}.with("domain", d.Domain, d.Domain != "") }

// JSON returns the specification as a compact ir.json, with a final newline.
// It has ESS's layout and one more member, "format", on which precedence and
// the reading of operands depend.
func (s *Spec) JSON() []byte {
	message := func(m *Message) object { return m.object().with("fields", writeFields(m.Fields), true) }
	domains := object{}
	for _, name := range s.Domains {
		domains[name] = object{"name": name}
	}
	version, _ := strconv.Atoi(s.Version[1:])
	root := object{
		"system": s.System, "version": version, "naming": object{}, "domains": domains, "workloads": object{},
		"types": byName(s.Types, writeType), "entities": byName(s.Entities, writeEntity), "commands": byName(s.Commands,
			writeCommand),
		"events": byName(s.Events, message), "errors": byName(s.Errors, message), "views": byName(s.Views, writeView),
		"bindings": byName(s.Bindings, writeBinding),
		"actors": byName(s.Actors, func(a *Actor) object {
			return a.object().with("may", strs(a.May), true).with("attributes", writeFields(a.Attributes),
				len(a.Attributes) > 0).with("system", true, a.System)
		}),
		"components": byName(s.Components, func(c *Component) object {
			return object{"owns": strs(c.Owns), "accepts": strs(c.Accepts),
				"publishes": strs(c.Publishes)}.with("reached_by", c.ReachedBy, c.ReachedBy != "")
		}),
		"conversions": listOf(s.Conversions, func(c Conversion) object {
			return object{"from": writeRef(c.From), "to": writeRef(c.To), "because": c.Because}
		}),
	}
	root.with("format", "ess/"+strconv.Itoa(s.Format), s.Format != 0)
	root.with("preconditions", listOf(s.Preconditions, func(p Precondition) object {
		written := slices.DeleteFunc(p.Input.Members(), func(m value.Member) bool { return m.Value.Symbolic() })
		out := object{"command": p.Command.Name, "input": value.OfObject(written)}
		if p.Actor != nil {
			out["actor"] = p.Actor.Name
		}
		return out
	}), len(s.Preconditions) > 0)
	var buf bytes.Buffer
	if err := json.NewEncoder(&buf).Encode(root); err != nil {
		panic(err) // everything above is plain data
	}
	return buf.Bytes()
}

func writeRef(t *Type) object {
	switch {
	case slices.Contains(primitives, t):
		return object{"kind": "primitive", "name": strings.ToLower(t.Name)}
	case t.Kind == Optional:
		return object{"kind": "optional", "of": writeRef(t.Of)}
	case t.Kind == List:
		return object{"kind": "list", "of": writeRef(t.Of)}
	case t.Kind == Map:
		return object{"kind": "map", "key": strings.ToLower(t.Key.Name), "value": writeRef(t.Of)}
	}
	return object{"kind": "declared", "name": t.Name}
}

func writeField(f *Field) object {
	return object{"name": f.Name, "type_ref": writeRef(f.Type)}.with("naming", object{"presence": f.Presence},
		f.Presence != "")
}

func writeFields(fields Fields) []object { return listOf(fields, writeField) }

func writeType(t *Type) object {
	body := object{}.with("invariants", listOf(t.Invariants, (*Predicate).Written), len(t.Invariants) > 0)
	switch t.Kind {
	case Newtype:
		body["kind"], body["of"] = "newtype", writeRef(t.Of)
		body.with("alphabet", t.Alphabet, t.Alphabet != "").with("prefix", t.Prefix, t.Prefix != "").with("reading",
			t.Reading, !t.Reading.IsAbsent())
	case Record:
		body["kind"], body["fields"] = "struct", writeFields(t.Fields)
		body.with("undeclared_fields", "ignored", t.Open)
	case Enum:
		body["kind"], body["variants"] = "enum", t.VariantNames()
		if len(t.Fields) > 0 {
			body["attributes"] = writeFields(t.Fields)
			body["variants"] = listOf(t.Variants, func(v Variant) object {
				return object{"name": v.Name, "attributes": v.Attributes}
			})
		}
	case Union:
		variants := object{}
		for _, v := range t.Variants {
			variants[v.Name] = nil
			if v.Type != nil {
				variants[v.Name] = writeRef(v.Type)
			}
		}
		body["kind"], body["tag"], body["variants"] = "union", t.Tag, variants
	}
	return object{"body": body}
}

func writeMove(t *Transition) object { return object{"name": t.Name, "from": strs(t.From), "to": t.To} }

func writeEntity(e *Entity) object {
	out := e.object()
	out["identity"], out["fields"] = writeField(e.Identity()), writeFields(e.Stored())
	out["state_type"] = e.State().Type.Name
	out["lifecycle"] = object{"initial": e.Initial, "states": e.States, "terminal": strs(e.Terminal),
		"transitions": listOf(e.Transitions, writeMove)}
	out["invariants"] = listOf(e.Invariants, (*Predicate).Written)
	return out.with("relations", listOf(e.Relations, func(r Relation) object {
		return object{"name": r.Name, "kind": r.Kind, "target": r.Target.Name, "cardinality": r.Cardinality,
			"via": r.Via}
	}), len(e.Relations) > 0)
}

func writeCommand(c *Command) object {
	examples, fixtures := object{}, object{}
	for _, f := range c.Input {
		examples.with(f.Name, f.Example, !f.Example.IsAbsent())
		fixtures.with(f.Name, f.Fixture, f.Fixture != "")
	}
	return c.object().with("input", writeFields(c.Input), true).with("outcomes", listOf(c.Outcomes, writeOutcome),
		true).
		with("response", writeFields(c.Response), len(c.Response) > 0).with("examples", examples, len(examples) > 0).
		with("await_within", Period(c.AwaitWithin), c.AwaitWithin > 0).with("fixture_inputs", fixtures,
		len(fixtures) > 0).
		with("undeclared_fields", "ignored", c.OpenResponse)
}

func writeOutcome(o *Outcome) object {
	out := object{"name": o.Name, "condition": writeCondition(o), "emits": listOf(o.Emits, func(e Emission) string {
		return e.Name
	})}
	if o.Effect != NoEffect {
		subject := object{"entity": o.Entity.Name, "effect": effectKeys[o.Effect]}
		if o.Move != nil {
			subject["transition"] = writeMove(o.Move)
		}
		switch {
		case o.Where != nil:
			out["instances"] = subject.withPredicate("filter", o.Where).with("events", writeEach(o), o.EmitsEach())
		case o.Effect == Creates:
			subject["instance"] = object{"from": "observed", "event": o.Emits[o.IdentityEvent].Name,
				"field": writeField(o.IdentityField)}
			out["subject"] = subject.with("into", o.Into, o.Into != o.Entity.Initial)
		default:
			subject["instance"] = object{"from": "supplied",
				"field": writeField(&Field{Name: o.Subject.Key.Path, Type: o.Subject.Key.Type})}
			out["subject"] = subject
		}
	}
	var payload []object
	for i, e := range o.Emits {
		repeated := slices.ContainsFunc(o.Emits[:i], func(other Emission) bool { return other.Message == e.Message })
		if fields := writeSources(e.Fields, e.Sources, "input_field"); len(fields) > 0 && !repeated {
			payload = append(payload, object{"event": e.Name, "fields": fields})
		}
	}
	if o.Refuses() {
		fields := writeSources(o.Error.Fields, o.Error.Sources, "input_field")
		out.with("error", o.Error.Name, true).with("error_payload", fields, len(fields) > 0).with("compensates", true,
			o.Effect != NoEffect)
	} else if o.Effect == NoEffect && (o == o.Command.WrongState || o == o.Command.UnknownInstance) {
		out["refuses"] = false
	}
	out.with("one_time_response", Names(o.OneTime), len(o.OneTime) > 0)
	if o.Replays != nil {
		out["replays"] = object{"origin": o.Replays.Name}
	}
	return out.with("payload", payload, len(payload) > 0).with("sets", writeAssigns(o.Sets), len(o.Sets) > 0).
		with("before_row", true, o.BeforeRow).with("returns", true, o.Returns).with("affects",
		listOf(o.Affects, writeAffect), len(o.Affects) > 0)
}

// writeEach lists the events that occur for each changed row.
func writeEach(o *Outcome) (events []object) {
	for _, e := range o.Emits {
		if e.Each {
			events = append(events, object{"event": e.Name}.with("when_state", e.States, e.States != nil))
		}
	}
	return events
}

func writeAffect(ch Change) object {
	out := object{"entity": ch.Entity.Name, "sets": writeAssigns(ch.Sets)}.withPredicate("filter",
		ch.Where).with("deletes", true, ch.Effect == Deletes)
	if ch.Move != nil {
		out["moves"] = writeMove(ch.Move)
	}
	if ch.Each != nil {
		out["each"], out["instance"] = object{"in": ch.Each.qualified(), "as": ch.As}, ch.Key.qualified()
	}
	return out
}

func (o *Operand) qualified() string {
	return map[Root]string{Input: "input.", SubjectRow: "subject.", Caller: "caller."}[o.Root] + o.Path
}

func writeCondition(o *Outcome) object {
	c := o.Command
	for kind, marked := range map[string]*Outcome{
		"otherwise": c.Default, "wrong_state": c.WrongState, "unknown_instance": c.UnknownInstance,
		"existing_instance": c.Existing, "input_absent": c.InputAbsent,
	} {
		if o == marked {
			return object{"kind": kind}
		}
	}
	var parts []object
	when := o.When
	add := func(part object, guard string) {
		parts, when = append(parts, part.withPredicate(guard, when)), nil
	}
	if o.External != "" && when != nil {
		add(object{"kind": "external_when", "cause": o.External}, "predicate")
	} else if o.External != "" {
		add(object{"kind": "external", "cause": o.External}, "predicate")
	}
	switch {
	case o.StateChange != nil:
		add(object{"kind": "state_change", "changes": *o.StateChange, "states": o.States}, "predicate")
	case len(o.States) == 1:
		add(object{"kind": "subject_state", "state": o.States[0]}, "predicate")
	case o.States != nil:
		add(object{"kind": "subject_state", "state": o.States}, "predicate")
	}
	if p := o.WhenSubject; p != nil && p.Op == Eq && p.source.is(mapNode) && p.source.items[0].scalar() &&
		p.Left.Root == Row {
		add(object{"kind": "subject_field", "field": p.source.keys[0].text, "equals": p.source.items[0].value()},
			"predicate")
	} else if p != nil {
		add(object{"kind": "subject_predicate", "predicate": p.Written()}, "input")
	}
	if o.Related != nil {
		add(writeRelated(o.Related), "input")
	}
	if len(parts) == 0 {
		add(object{"kind": "when"}, "predicate")
	}
	for i := range len(parts) - 1 {
		parts[i]["also"] = parts[i+1]
	}
	return parts[0]
}

func writeVia(o *Operand) object {
	from, _, _ := strings.Cut(o.qualified(), ".")
	return object{"from": from, "field": o.Path, "type_ref": writeRef(o.Type)}
}

func writeRelated(r *Related) object {
	test := object{"count": object{opKeys[r.Op]: r.Count}}
	if r.Count == 0 && (r.Op == Eq || r.Op == Gt) {
		test = object{"exists": r.Op == Gt}
	}
	if r.Via == nil {
		if r.Holds != nil {
			test = object{"forall": r.Holds.Written()}
		}
		return object{"kind": "related_set", "selection": object{"entity": r.Entity.Name, "where": r.Where.Written()},
			"test": test}
	}
	out := object{"kind": "related", "via": writeVia(r.Via), "entity": r.Entity.Name, "test": test}.with("test",
		"absent", r.Missing())
	if r.Holds != nil {
		out["test"] = object{"holds": object{"predicate": r.Holds.Written()}}
	}
	var others []object
	for other := r.And; other != nil; other = other.And {
		others = append(others, object{"via": writeVia(other.Via), "entity": other.Entity.Name,
			"predicate": other.Holds.Written()})
	}
	out.with("and", others, len(others) > 0)
	return out
}

func writeAssigns(assigns []Assign) []object {
	return listOf(assigns, func(a Assign) object { return writeAssign(a.Field, a.Source, "input_field") })
}

func writeSources(fields Fields, sources []*Source, inputKind string) []object {
	out := []object{}
	for i, s := range sources {
		if s != nil {
			out = append(out, writeAssign(fields[i], s, inputKind))
		}
	}
	return out
}

func writeAssign(f *Field, s *Source, inputKind string) object {
	return object{"target": f.Name, "target_type": writeRef(f.Type), "value": writeSource(s, inputKind)}
}

// literalText returns a literal as ir.json holds it, which is always as text.
func literalText(v value.Value) string {
	if v.Kind() == value.Text {
		return v.Text()
	}
	return v.String()
}

func writeSource(s *Source, inputKind string) object {
	switch s.Kind {
	case Generated:
		return object{"kind": "generated"}
	case Cleared:
		return object{"kind": "cleared"}
	case ChangedRows:
		return object{"kind": "changed_count"}
	case Increment:
		return object{"kind": "increment", "by": s.Operand.Const.String()}
	case Response:
		return object{"kind": "response_field", "field": s.Name}
	case Struct:
		return object{"kind": "struct", "fields": writeAssigns(s.Members)}
	case Select:
		return object{"kind": "related_selection", "selection": object{"entity": s.Hops[0].Entity.Name,
			"where": s.Where.Written()}, "field": s.Hops[0].Field.Name}
	case Follow:
		through, last := s.Hops[:len(s.Hops)-1], s.Hops[len(s.Hops)-1]
		return object{"kind": "related_field", "via": writeVia(s.Operand), "entity": last.Entity.Name,
			"field": last.Field.Name}.
			with("through", listOf(through, func(h Hop) object {
				return object{"entity": h.Entity.Name, "field": h.Field.Name}
			}), len(through) > 0)
	}
	o := s.Operand
	host, field, _ := strings.Cut(o.Path, ".")
	switch {
	case o.Root == Literal:
		return object{"kind": "literal", "value": literalText(o.Const)}
	case o.Root == Computed:
		return object{"kind": "expression", "expr": o.Path}
	case o.Root == Variable && host == changedRow && field != "" && inputKind != "event_field":
		return object{"kind": "changed_field", "field": field}
	case o.Root == Caller:
		return object{"kind": "caller_attribute", "attribute": o.Path}
	case o.Root == SubjectRow && o.Path == "state":
		return object{"kind": "subject_state"}
	case o.Root == SubjectRow:
		return object{"kind": "subject_field", "field": o.Path}
	case o.Root == Variable && inputKind == "event_field":
		return object{"kind": host, "field": field}
	case o.Root == Variable:
		return object{"kind": "element_field", "field": o.Path}
	case s.Else == nil:
		return object{"kind": inputKind, "field": o.Path, "type_ref": writeRef(o.Type)}
	}
	out := object{"kind": "input_or_generated", "field": o.Path}
	if v, ok := s.Else.Constant(); ok {
		out["otherwise"] = literalText(v)
	} else if s.Else.Kind == Read {
		out["otherwise"] = object{"input": object{"field": s.Else.Operand.Path}}
	}
	return out
}

func writeView(v *View) object {
	fields, functions, groupBy := writeFields(v.Fields), object{}, []string{}
	for i, col := range v.Columns {
		if col.Hop != nil {
			fields[i]["field"] = object{"related": object{"via": col.Fact.Name, "field": col.Hop.Field.Name}}
		}
		if col.Function == "" && col.Computed != nil {
			fields[i]["expr"] = col.Computed.Path
		}
		if col.Function == "" {
			groupBy = append(groupBy, v.Fields[i].Name)
			continue
		}
		function := object{"function": col.Function}.with("skip_absent", true, col.SkipAbsent).withPredicate("where",
			col.Where)
		if col.Fact != nil {
			function["input"] = writeField(col.Fact)
		} else if col.Computed != nil {
			function["input"] = object{"expr": col.Computed.Path}
		}
		functions[v.Fields[i].Name] = function
	}
	out := v.object().with("params", writeFields(v.Params), len(v.Params) > 0).withPredicate("filter", v.Filter).
		with("order_by", listOf(v.OrderBy, Ranking.String), len(v.OrderBy) > 0).with("aggregation",
		object{"group_by": groupBy, "functions": functions}, v.Aggregated)
	out["source"], out["fields"], out["consistency"] = v.Source.Name, fields, "eventual"
	if v.Default != nil {
		out["absent"] = object{"row": v.Fields.Object(v.Default.Record)}
	}
	if p := v.Paging; p != nil {
		out["paging"] = object{"page": p.Page.Name, "size": p.Size.Name, "first_page": p.First, "total": p.Total}
	}
	return out.with("consistency", "read_your_writes", v.ReadYourWrites)
}

func writeBinding(b *Binding) object {
	out := object{"command": b.Command.Name, "mapping": writeMapping(b), "delivery": "at_most_once"}
	if b.Periodic != nil {
		out["periodic"] = b.Periodic.Profile
	} else {
		out["event"] = b.Event.Name
	}
	if b.Authority != "" {
		out["context"] = object{"authority": b.Authority, "fields": writeFields(b.Context)}
	}
	if len(b.Selections) > 0 {
		out["selection_inputs"] = b.source.get("selection_inputs").value()
		out["selections"] = b.source.get("selections").value()
	}
	if len(b.Policies) > 1 {
		out["failure"] = b.source.get("on_failure").value()
	} else {
		writePolicy(out, b.Policies[0])
	}
	return out.withPredicate("where", b.Where).with("delivery", "at_least_once", b.AtLeastOnce)
}

func writePolicy(binding object, p *Policy) {
	binding["failure"] = p.Action
	if p.Escalation != nil {
		binding["escalation"] = p.Escalation.Name
	}
	binding.with("retry", object{"attempts": p.Attempts, "final": Names(p.Final)}, p.Attempts > 0)
}

func writeMapping(b *Binding) []object {
	mapping := writeSources(b.Command.Input, b.Mapping, "event_field")
	for _, assign := range mapping {
		if written := b.source.get("mapping").get(assign["target"].(string)); written.get("selection") != nil {
			assign["value"] = object{"kind": "selection", "selected": written.value()}
		}
	}
	return mapping
}
