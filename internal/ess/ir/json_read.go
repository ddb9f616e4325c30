package ir

import (
	"slices"
	"strings"
)

// A lowering rewrites an ir.json as the YAML that says the same, so that one
// compiler checks both. A member that it does not know is carried over under
// its own name, for the compiler to refuse.
type lowering struct{ *diagnostics }

// derived are the members that follow from others or describe no behaviour.
var derived = strings.Fields("naming summary refs domain state_type test_strategy complete_refusal retains_result " +
	"decided_by_caller assertion_style system_issued workloads target_type conversion")

// rest returns a copy of the mapping n without null or derived members, and
// without those listed.
func rest(n *node, handled string) *node {
	out := &node{kind: mapNode}
	if n == nil {
		return out
	}
	out.pos = n.pos
	skip := strings.Fields(handled)
	for i, key := range n.keys {
		if !n.items[i].is(nullNode) && !slices.Contains(derived, key.text) && !slices.Contains(skip, key.text) {
			out.put(key.text, n.items[i])
			out.keys[len(out.keys)-1].pos = key.pos
		}
	}
	return out
}

// put adds a key to a mapping that is being built, unless item is nil.
func (n *node) put(key string, item *node) *node {
	if item != nil {
		n.keys, n.items = append(n.keys, item.withText(key)), append(n.items, item)
	}
	return n
}

// absorb adds every key of other to a mapping that is being built.
func (n *node) absorb(other *node) *node {
	n.keys, n.items = append(n.keys, other.keys...), append(n.items, other.items...)
	return n
}

// under returns the mapping {key: n}, or nil if n is nil.
func (n *node) under(key string) *node {
	if n == nil {
		return nil
	}
	return (&node{kind: mapNode, pos: n.pos}).put(key, n)
}

// prefixed returns the text of n after prefix, or nil if n is nil.
func (n *node) prefixed(prefix string) *node {
	if n == nil {
		return nil
	}
	return n.withText(prefix + n.text)
}

func (n *node) withBool(text string) *node { return &node{kind: boolNode, text: text, pos: n.pos} }

// each returns the list of f applied to the elements of n, or nil if it has none.
func (n *node) each(f func(*node) *node) *node {
	if len(n.elems()) == 0 {
		return nil
	}
	list := &node{kind: listNode, pos: n.pos}
	for _, item := range n.items {
		list.items = append(list.items, f(item))
	}
	return list
}

// lower returns the header and one document for each declaration.
func (d *diagnostics) lower(root *node) []*node {
	l := lowering{d}
	if !root.is(mapNode) {
		d.errorf(root, "an ir.json must be an object")
		return nil
	}
	header := rest(root, "domains types entities commands events errors views actors bindings components conversions "+
		"preconditions")
	if root.get("format") == nil {
		header.put("format", &node{pos: root.pos})
	}
	header.put("conversions", root.get("conversions").each(func(n *node) *node {
		return rest(n, "from to").put("from", l.typeRef(n.get("from"))).put("to", l.typeRef(n.get("to")))
	}))
	header.put("preconditions", root.get("preconditions").each(func(n *node) *node {
		return rest(n, "actor outcome").put("as", n.get("actor"))
	}))
	header.put("bindings", root.get("bindings").each(l.binding))
	header.put("components", root.get("components").each(func(n *node) *node {
		return rest(n, "owns accepts publishes").put("owns", n.get("owns").under("domains")).
			put("accepts", n.get("accepts").under("commands")).put("publishes", n.get("publishes").under("events"))
	}))
	docs := []*node{header}
	for _, domain := range root.get("domains").elems() {
		docs = append(docs, rest(nil, "").put("domain", domain.get("name")))
	}
	states := map[string]bool{}
	for _, e := range root.get("entities").elems() {
		states[e.get("name").str()+".State"] = true
	}
	message := func(n *node) *node { return rest(n, "fields").put("fields", l.fields(n.get("fields"))) }
	for list, lower := range map[string]func(*node) *node{
		"types": l.typeDecl, "entities": l.entity, "commands": l.command, "events": message, "errors": message,
		"views": l.view, "actors": l.actor,
	} {
		for _, n := range root.get(list).elems() {
			if list != "types" || !states[n.get("name").str()] {
				one := &node{kind: listNode, items: []*node{lower(n)}, pos: n.pos}
				docs = append(docs, one.under(list).put("domain", n.get("domain")))
			}
		}
	}
	return docs
}

func (l lowering) kind(n *node, what, kinds string) string {
	kind := n.get("kind").str()
	if valid := strings.Fields(kinds); n != nil && !slices.Contains(valid, kind) {
		l.unknown(n, "kind of "+what, kind, valid)
	}
	return kind
}

func (l lowering) typeRef(n *node) *node {
	if !n.is(mapNode) {
		return n
	}
	name := n.get("name").str()
	switch l.kind(n, "type", "primitive declared optional list map") {
	case "primitive":
		name = capitalize(name)
	case "optional":
		name = "Optional<" + l.typeRef(n.get("of")).str() + ">"
	case "list":
		name = "List<" + l.typeRef(n.get("of")).str() + ">"
	case "map":
		name = "Map<" + capitalize(l.typeRef(n.get("key")).str()) + ", " + l.typeRef(n.get("value")).str() + ">"
	}
	return n.withText(name)
}

func capitalize(s string) string { return strings.ToUpper(s[:min(1, len(s))]) + s[min(1, len(s)):] }

func (l lowering) field(n *node) *node {
	if n == nil {
		return nil
	}
	return rest(n, "type_ref").put("type", l.typeRef(n.get("type_ref"))).put("presence",
		rest(n.get("naming"), "").get("presence"))
}

func (l lowering) fields(n *node) *node { return n.each(l.field) }

func (l lowering) typeDecl(n *node) *node {
	body := n.get("body")
	out := rest(n, "body").absorb(rest(body, "of fields attributes variants")).put("of", l.typeRef(body.get("of"))).
		put("fields", l.fields(body.get("fields"))).put("attributes", l.fields(body.get("attributes")))
	variants := body.get("variants")
	if variants.is(mapNode) {
		variants = &node{kind: mapNode, keys: variants.keys, items: variants.each(l.typeRef).elems(), pos: variants.pos}
	}
	return out.put("variants", variants)
}

func (l lowering) entity(n *node) *node {
	return rest(n, "identity fields").put("identity", l.field(n.get("identity"))).put("fields",
		l.fields(n.get("fields")))
}

func (l lowering) actor(n *node) *node {
	may := &node{kind: listNode, items: slices.Concat(n.get("may").elems(), n.get("may_read").elems()), pos: n.pos}
	return rest(n, "may may_read attributes").put("may", may).put("attributes", l.fields(n.get("attributes")))
}

func (l lowering) command(n *node) *node {
	input := n.get("input").each(func(f *node) *node {
		return l.field(f).put("example", n.get("examples").get(f.get("name").str()))
	})
	return rest(n, "input response examples outcomes").put("input", input).put("response", l.fields(n.get("response"))).
		put("outcomes", n.get("outcomes").each(l.outcome))
}

func (l lowering) outcome(n *node) *node {
	out := rest(n, "condition emits subject instances sets payload error_payload accepts_nothing replays affects")
	l.condition(out, n.get("condition"))
	out.put("emits", n.get("emits").each(func(name *node) *node {
		for _, each := range n.get("instances").get("events").elems() {
			if each.get("event").str() == name.text {
				return rest(each, "").put("each", name.withText("changed"))
			}
		}
		return name
	}))
	if s := n.get("subject"); s != nil {
		l.effect(out, s).absorb(rest(s, "entity effect transition instance")).put("instance",
			s.get("instance").get("field").get("name"))
	}
	if s := n.get("instances"); s != nil {
		l.effect(out, s).put("instances", rest(s, "entity effect transition filter events").put("where",
			s.get("filter")))
	}
	if n.get("accepts_nothing").str() == "true" {
		out.put("accepts", n.withText("nothing"))
	}
	payload := rest(nil, "").put(n.get("error").str(), l.assigns(n.get("error_payload")))
	for _, p := range n.get("payload").elems() {
		payload.put(p.get("event").str(), l.assigns(p.get("fields")))
	}
	return out.put("payload", payload).put("sets", l.assigns(n.get("sets"))).put("replays",
		n.get("replays").get("origin")).
		put("affects", n.get("affects").each(func(a *node) *node {
			entry := rest(a, "filter sets moves deletes").put("where", a.get("filter")).put("sets",
				l.assigns(a.get("sets"))).
				put("moves", a.get("moves").get("name").prefixed(a.get("entity").str()+"."))
			if a.get("deletes").str() == "true" {
				entry.put("deletes", a.get("entity"))
			}
			return entry
		}))
}

func (l lowering) effect(out, n *node) *node {
	if move := n.get("transition").get("name"); move != nil {
		return out.put("moves", move.prefixed(n.get("entity").str()+"."))
	}
	return out.put(n.get("effect").str(), n.get("entity"))
}

func (l lowering) condition(out, n *node) {
	kind := l.kind(n, "condition",
		"otherwise wrong_state unknown_instance existing_instance input_absent when external external_when "+
			"subject_state state_change subject_field subject_predicate related related_set")
	guard, handled := "predicate", ""
	switch kind {
	case "wrong_state", "unknown_instance", "existing_instance", "input_absent":
		out.put(kind, n.withBool("true"))
	case "external", "external_when":
		out.put("external", n.get("cause"))
		handled = "cause"
	case "subject_state":
		out.put("when_subject_state", n.get("state"))
		handled = "state"
	case "state_change":
		out.put("when_state_changes", n.get("changes"))
		handled = "changes states"
	case "subject_field":
		out.put("when_subject", rest(n, "kind predicate"))
		handled = "field equals"
	case "subject_predicate":
		out.put("when_subject", n.get("predicate").under("predicate"))
		guard, handled = "input", "predicate"
	case "related":
		related := rest(n, "kind via test input and also").put("via", l.via(n.get("via")))
		if test := n.get("test"); test.str() == "absent" {
			related.put("exists", test.withBool("false"))
		} else {
			related.put("predicate", test.get("holds").get("predicate")).put("exists", test.get("exists"))
		}
		others := n.get("and").each(func(other *node) *node {
			return rest(other, "via").put("via", l.via(other.get("via")))
		})
		if others != nil {
			others.items = slices.Insert(others.items, 0, related)
			related = others.under("all")
		}
		out.put("when_related", related)
		guard, handled = "input", "via test entity and"
	case "related_set":
		out.put("when_related", rest(n.get("selection"), "").absorb(rest(n.get("test"), "")))
		guard, handled = "input", "selection test"
	}
	out.put("when", n.get(guard))
	// Ours writes the guards that one kind cannot hold as a further condition.
	if also := n.get("also"); also != nil {
		l.condition(out, also)
	}
	out.absorb(rest(n, "kind also "+guard+" "+handled))
}

func (l lowering) via(n *node) *node { return n.get("field").prefixed(n.get("from").str() + ".") }

func (l lowering) assigns(list *node) *node {
	if len(list.elems()) == 0 {
		return nil
	}
	out := &node{kind: mapNode, pos: list.pos}
	for _, a := range list.items {
		out.put(a.get("target").str(), l.source(a.get("value")))
	}
	return out
}

func (l lowering) source(n *node) *node {
	field := n.get("field")
	switch kind := l.kind(n, "value", "input_field subject_field response_field literal generated cleared "+
		"subject_state increment input_or_generated struct related_field related_selection caller_attribute "+
		"changed_count element_field event_field host_context host_read context selection expression "+
		"changed_field changed_state"); kind {
	case "input_field":
		return field.prefixed("input.")
	case "event_field":
		return field.prefixed("event.")
	case "host_context", "host_read", "context":
		return field.prefixed(kind + ".")
	case "selection":
		return n.get("selected")
	case "expression":
		return n.get("expr").under("expr")
	case "changed_field":
		return field.under("changed")
	case "changed_state":
		return n.withText("state").under("changed")
	case "element_field":
		return field
	case "subject_field":
		return field.under("subject")
	case "subject_state":
		return n.withText("state").under("subject")
	case "response_field":
		return field.under("response")
	case "caller_attribute":
		return n.get("attribute").under("caller")
	case "literal":
		return n.get("value").under("literal")
	case "generated", "cleared":
		return n.withBool("true").under(kind)
	case "increment":
		return n.get("by").under("increment")
	case "changed_count":
		return n.withText("changed").under("count")
	case "struct":
		return l.assigns(n.get("fields"))
	case "input_or_generated":
		fallback := n.withBool("true").under("generated")
		if otherwise := n.get("otherwise"); otherwise.scalar() {
			fallback = otherwise.under("literal")
		} else if otherwise != nil {
			fallback = otherwise.get("input").get("field").prefixed("input.")
		}
		return rest(n, "kind field type_ref otherwise").put("input", field).put("else", fallback)
	case "related_field":
		via := &node{kind: listNode, items: l.via(n.get("via")).oneOrMore(), pos: n.pos}
		for _, hop := range n.get("through").elems() {
			via.items = append(via.items, hop.withText(hop.get("field").str()))
		}
		return rest(n, "kind via through type_ref").put("via", via).under("related")
	case "related_selection":
		return rest(n, "kind selection type_ref").absorb(rest(n.get("selection"), "")).under("related")
	}
	return nil
}

func (l lowering) view(n *node) *node {
	aggregation := n.get("aggregation")
	fields := n.get("fields").each(func(f *node) *node {
		out := l.field(f)
		if a := aggregation.get("functions").get(f.get("name").str()); a != nil {
			argument := a.get("input").get("name")
			if a.get("input").get("expr") != nil {
				argument = a.get("input")
			} else if argument == nil {
				argument = &node{kind: mapNode, pos: a.pos}
			}
			out.put("aggregate", rest(a, "function input").put(a.get("function").str(), argument))
		}
		return out
	})
	return rest(n, "shape fields params aggregation").put("fields", fields).put("params", l.fields(n.get("params"))).
		put("group_by", aggregation.get("group_by").each(func(n *node) *node { return n }))
}

func (l lowering) binding(n *node) *node {
	when := rest(nil, "").put("event", n.get("event")).put("where", n.get("where"))
	if p := n.get("periodic"); p.get("contract") != nil {
		when.put("periodic", p.get("contract"))
	} else {
		when.put("periodic", p)
	}
	when.put("context_authority", n.get("context").get("authority")).put("context_fields",
		l.fields(n.get("context").get("fields")))
	when.pos = n.pos
	failure := n.get("failure")
	if event := n.get("escalation"); event != nil {
		failure = event.under("emits").under("escalate")
	} else if retry := n.get("retry"); retry != nil {
		failure = retry.under("retry")
	}
	return rest(n, "event where periodic context command mapping failure escalation retry").put("when", when).
		put("invoke", n.get("command").under("command")).put("mapping", l.assigns(n.get("mapping"))).put("on_failure",
		failure)
}
