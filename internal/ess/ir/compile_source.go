package ir

import (
	"slices"
	"strings"
)

// sources compiles the values that one outcome writes and emits.
type sources struct {
	*compiler
	outcome *Outcome
	scope   scope
}

func (s sources) sets(n *node, e *Entity) (assigns []Assign) {
	s.entries(n, func(key, item *node) {
		if f := s.field(key, "field of "+e.Name, e.Facts[:len(e.Facts)-1]); f != nil {
			e.Sourced[f.Index] = true
			assigns = append(assigns, Assign{f, s.source(item, f)})
		}
	})
	slices.SortFunc(assigns, func(a, b Assign) int { return a.Field.Index - b.Field.Index })
	return assigns
}

func (s sources) emissions(n *node) {
	o := s.outcome
	var names []string
	for _, entry := range s.list(n.get("emits")) {
		name, e, src := entry, Emission{}, s
		if entry.is(mapNode) {
			name = entry.get("event")
			e, src = s.eachChanged(entry)
		}
		names = append(names, name.str())
		e.Message = lookup(s.compiler, name, "event", s.spec.Events)
		if e.Message == nil {
			continue
		}
		if other := o.EmissionOf(e.Name); other != nil && (other.Each || e.Each) {
			s.errorf(entry, "an event for each changed row can be listed only once")
		}
		e.Sources = src.payload(n, e.Message)
		o.Emits = append(o.Emits, e)
	}
	if m := lookup(s.compiler, n.get("error"), "error", s.spec.Errors); m != nil {
		o.Error = Emission{Message: m, Sources: s.payload(n, m)}
	}
	s.entries(n.get("payload"), func(key, _ *node) {
		if key.text == n.get("error").str() {
			s.needs(key, 19, "the payload of an error")
		} else {
			s.among(key, "event of this outcome", names)
		}
	})
}

// changedRow is the variable that {changed: ...} reads.
const changedRow = "changed"

// eachChanged compiles an event that occurs for each changed row, and returns the
// sources that can read that row.
func (s sources) eachChanged(n *node) (Emission, sources) {
	s.needs(n, 25, "an event for each changed row")
	s.keys(n, "an entry of emits", "event! each! when_state")
	s.word(n.get("each"), "value of each", "changed")
	o := s.outcome
	if o.Where == nil {
		s.errorf(n, "an event for each changed row needs an outcome with instances")
		return Emission{}, s
	}
	states := o.Entity.States
	if o.Move != nil {
		states = o.Move.From
	}
	if n.get("when_state").is(listNode) && len(n.get("when_state").items) == 0 {
		s.errorf(n, "when_state needs a state")
	}
	s.scope = s.scope.with(changedRow, &Type{Decl: o.Entity.Decl, Kind: Record, Fields: o.Entity.Facts})
	return Emission{Each: true, States: s.allAmong(n.get("when_state").oneOrMore(), "state of a changed row",
		states)}, s
}

// payload compiles the source of each field of an event or error of an outcome.
func (s sources) payload(outcome *node, m *Message) []*Source {
	list := make([]*Source, len(m.Fields))
	s.entries(outcome.get("payload").get(m.Name), func(key, item *node) {
		if f := s.field(key, "field of "+m.Name, m.Fields); f != nil {
			list[f.Index] = s.source(item, f)
			if list[f.Index].Kind == Increment {
				s.errorf(item, "increment belongs in sets")
			}
		}
	})
	return list
}

func (s sources) affects(n *node) (Change, bool) {
	if !s.keys(n, "an entry of affects", "entity! where sets moves:22 deletes:23 each:23 instance"+notes) {
		return Change{}, false
	}
	e, ch := lookup(s.compiler, n.get("entity"), "entity", s.spec.Entities), s.change(n)
	if e == nil {
		return ch, false
	}
	if ch.Effect == NoEffect {
		ch = Change{Effect: Updates, Entity: e}
	} else if ch.Entity != e {
		s.errorf(n, "the entry names both %s and %s", e.Name, ch.Entity.Name)
		return ch, false
	}
	each, instance := n.get("each"), n.get("instance")
	switch {
	case each == nil && n.get("where") != nil:
		ch.Where = s.predicate(n.get("where"), s.scope.over(e))
	case each == nil || instance == nil || n.get("where") != nil || ch.Effect != Updates:
		s.errorf(n, "an entry of affects needs where, or else each and instance with sets alone")
		return ch, false
	case !s.keys(each, "each", "in! as!"):
		return ch, false
	default:
		ch.As = s.name(each.get("as"), "a variable", fieldName)
		ch.Each, s.scope = s.ranged(each.get("in"), ch.As, s.scope)
		ch.Key = s.path(instance, s.text(instance), s.scope)
		s.assignable(instance, ch.Key.Type, e.Identity())
	}
	ch.Sets = s.sets(n.get("sets"), e)
	return ch, true
}

var sourceKeys = strings.Fields("generated cleared subject increment input else related caller response count " +
	"literal changed expr")

// source compiles the source of the field to.
func (s sources) source(n *node, to *Field) *Source {
	base := to.Type.Base()
	if n.scalar() {
		head, _, dotted := strings.Cut(n.text, ".")
		switch {
		case dotted && head == s.scope.inputPrefix, s.scope.variables.Get(head) != nil && namesVariable(head, dotted):
			sc := s.scope
			sc.bare = nil
			return s.read(n, s.path(n, n.text, sc), to)
		case dotted && (head == "subject" || head == "caller"):
			s.errorf(n, "write {%s: %s}", head, n.text[len(head)+1:])
			return &Source{Kind: Generated}
		}
		return s.constantSource(n, to)
	}
	if !n.is(mapNode) {
		s.errorf(n, "expected input.x, a literal or a mapping such as {generated: true}")
		return &Source{Kind: Generated}
	}
	isMember := func(key *node) bool { return !slices.Contains(sourceKeys, key.text) }
	countsMember := base.Fields.Get("count") != nil && n.get("count") != nil && n.get("count").text != "changed"
	laterMember := slices.ContainsFunc([]string{"changed", "expr"}, func(key string) bool {
		return n.get(key) != nil && base.Fields.Get(key) != nil
	})
	if base.Kind == Record && (len(n.keys) == 0 || countsMember || laterMember ||
		slices.ContainsFunc(n.keys, isMember)) {
		src := &Source{Kind: Struct}
		s.entries(n, func(key, _ *node) { s.field(key, "field of "+base.Name, base.Fields) })
		for _, f := range base.Fields {
			if item := n.get(f.Name); item != nil {
				src.Members = append(src.Members, Assign{f, s.source(item, f)})
			} else if !f.Type.MayBeAbsent() {
				s.errorf(n, "the field %q of %s needs a source", f.Name, base.Name)
			}
		}
		return src
	}
	s.keys(n, "a source", "generated cleared subject increment input else related:16 caller:16 response count:16 "+
		"literal changed:25 expr:27")
	if alone := len(n.keys) == 1 || len(n.keys) == 2 && n.get("input") != nil && n.get("else") != nil; !alone {
		s.errorf(n, "a source has one key, or input and else")
		return &Source{Kind: Generated}
	}
	return s.keyed(n, to)
}

func (s sources) constantSource(n *node, to *Field) *Source {
	return &Source{Operand: &Operand{Const: s.literal(n, to.Type), Type: to.Type}}
}

// keyed compiles a source that is written as a mapping with one key.
func (s sources) keyed(n *node, to *Field) *Source {
	key, item := n.keys[0].text, n.items[0]
	if n.get("input") != nil {
		key, item = "input", n.get("input")
	}
	prefixed := func() *Source {
		sc := s.scope
		sc.bare = nil
		return s.read(item, s.path(item, key+"."+s.text(item), sc), to)
	}
	switch key {
	case "literal": // only an ir.json lowers to this
		return s.constantSource(item, to)
	case "subject", "caller":
		return prefixed()
	case "changed":
		if s.scope.variables.Get(changedRow) != nil {
			return prefixed()
		}
		s.errorf(n, "{changed: ...} belongs in the payload of an event for each changed row")
	case "expr":
		sc := s.scope
		sc.bare = nil
		return s.read(item, s.expression(item, s.text(item), sc, to.Type), to)
	case "input":
		src := prefixed()
		if fallback := n.get("else"); fallback != nil {
			src.Else = s.source(fallback, to)
		}
		return src
	case "cleared":
		if !s.flag(item) || !to.Type.MayBeAbsent() {
			s.errorf(item, "only an Optional field can be cleared, with {cleared: true}")
		}
		return &Source{Kind: Cleared}
	case "increment":
		if to.Type.Base().Kind != JSON && !to.Type.IsNumber() {
			s.errorf(item, "%s cannot be incremented", to.Type.Name)
		}
		return &Source{Kind: Increment, Operand: &Operand{Const: s.literal(item, to.Type.Base()), Type: to.Type}}
	case "response":
		if f := s.field(item, "field of the response", s.outcome.Command.Response); f != nil {
			return &Source{Kind: Response, Name: f.Name, Converted: s.assignable(item, f.Type, to)}
		}
	case "count":
		s.word(item, "count", "changed")
		s.assignable(item, Primitive(Integer), to)
		if s.outcome.Where == nil {
			s.errorf(item, "{count: changed} needs an outcome with instances")
		}
		return &Source{Kind: ChangedRows}
	case "related":
		return s.relatedField(item, to)
	case "generated":
		if !s.flag(item) {
			s.errorf(item, "write {generated: true}")
		}
	case "else":
		s.errorf(n, "else needs input")
	}
	return &Source{Kind: Generated}
}

func (s sources) read(n *node, from *Operand, to *Field) *Source {
	return &Source{Operand: from, Converted: s.assignable(n, from.Type, to)}
}

// assignable checks that a value of type from can fill a field, and reports
// whether it takes a conversion that changes the value.
func (c *compiler) assignable(n *node, from *Type, to *Field) (converted bool) {
	if alike(from, to.Type) {
		return false
	}
	if !slices.ContainsFunc(c.spec.Conversions, func(conv Conversion) bool {
		return conv.From.Required().Name == from.Required().Name && conv.To.Required().Name == to.Type.Required().Name
	}) {
		c.errorf(n, "%s has type %s, which %s cannot fill without a conversion", to.Name, to.Type.Name, from.Name)
	}
	return true
}

// alike reports whether the values of from are written as those of to are.
func alike(from, to *Type) bool {
	a, b := from.Base(), to.Base()
	switch {
	case a == b, a.Kind == JSON, b.Kind == JSON, a.Kind == Integer && b.Kind == Decimal:
		return true
	case a.Kind == b.Kind && (a.Kind == List || a.Kind == Map):
		return a.Name == b.Name || a.Of.Base().Kind != List && a.Of.Base().Kind != Map && alike(a.Of, b.Of)
	}
	return false
}

// reference compiles a "via": an input, or a field of the subject. The entity
// that it names is known already when it comes from an ir.json.
func (s sources) reference(n *node, known *Entity) (*Operand, *Entity) {
	o, text := s.outcome, s.text(n)
	carrier, field := o.Entity, ""
	if o.Subject != nil {
		carrier = o.Subject.Entity
	}
	written := s.written[o]
	if !strings.HasPrefix(text, "input.") {
		field = strings.TrimPrefix(text, "subject.")
		text = "subject." + field
		if o.Effect == Creates { // there is no row yet, so read the input that fills the field
			text = written.get("sets").get(field).str()
			if text == "" {
				text = "input." + field
			}
		}
	} else if sets := written.get("sets"); sets.is(mapNode) {
		if i := slices.IndexFunc(sets.items, func(item *node) bool { return item.text == text }); i >= 0 {
			field = sets.keys[i].text
		}
	}
	sc := s.scope
	sc.bare = nil
	via := s.path(n, text, sc)
	if known != nil {
		return via, known
	}
	if field == "" {
		field = via.Path
	}
	if i := slices.IndexFunc(o.Command.Outcomes, func(o *Outcome) bool {
		return o.Entity != nil
	}); carrier == nil && i >= 0 {
		carrier = o.Command.Outcomes[i].Entity
	}
	return via, s.referent(n, via.Type, carrier, field)
}

func (s sources) relatedField(n *node, to *Field) *Source {
	broken := &Source{Kind: Generated}
	if !s.keys(n, "related", "via entity where:22 field! -order_by") {
		return broken
	}
	src := &Source{Kind: Follow}
	e := lookup(s.compiler, n.get("entity"), "entity", s.spec.Entities)
	via := n.get("via").oneOrMore()
	switch {
	case len(via) == 1:
		src.Operand, e = s.reference(via[0], e)
	case len(via) > 1:
		src.Operand, e = s.reference(via[0], nil)
	case n.get("where") == nil || n.get("entity") == nil:
		s.errorf(n, "related needs via, or entity and where")
		return broken
	case e != nil:
		src.Kind, src.Where = Select, s.predicate(n.get("where"), s.scope.over(e))
	}
	for _, name := range append(slices.Clone(via[min(1, len(via)):]), n.get("field")) {
		if len(src.Hops) > 0 {
			last := src.Hops[len(src.Hops)-1]
			e = s.referent(name, last.Field.Type, last.Entity, last.Field.Name)
		}
		if e == nil {
			return broken
		}
		f := s.field(name, "field of "+e.Name, e.Facts)
		if f == nil {
			return broken
		}
		src.Hops = append(src.Hops, Hop{e, f})
	}
	src.Converted = s.assignable(n, src.Hops[len(src.Hops)-1].Field.Type, to)
	return src
}
