package ir

import (
	"maps"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// record reads the mapping under a key of n, which must give each required field.
func (a *author) record(n *node, key string, fields Fields) Values {
	values := Values{}
	a.entries(n.get(key), func(name, item *node) {
		if f := a.field(name, "field", fields); f != nil {
			values[f.Name] = a.value(item, f.Type)
		}
	})
	for _, f := range fields {
		if _, given := values[f.Name]; !given && !f.Type.MayBeAbsent() {
			a.errorf(n, "%s needs the field %q", key, f.Name)
		}
	}
	return values
}

// values reads a mapping of some of the fields, or of members within them.
func (a *author) values(n *node, fields Fields) Values {
	values := Values{}
	a.entries(n, func(path, item *node) {
		if t := a.member(path, fields); t != nil {
			values[path.text] = a.value(item, t)
		}
	})
	return values
}

// member returns the type at a dotted path through structs, or nil.
func (a *author) member(path *node, fields Fields) (t *Type) {
	for name := range strings.SplitSeq(a.text(path), ".") {
		f := a.field(path.withText(name), "field", fields)
		if f == nil {
			return nil
		}
		t, fields = f.Type, nil
		if t.Base().Kind == Record {
			fields = t.Base().Fields
		}
	}
	return t
}

// value reads a value of t, in which a reference may stand for any part.
func (a *author) value(n *node, t *Type) value.Value {
	if !refers(n) {
		return a.literal(n, t)
	}
	if ref := n.get("$instance"); ref != nil && a.keys(n, "a reference", "$instance") {
		name, e := a.instance(ref)
		if e == nil {
			return value.Value{}
		}
		if a.bound[name].IsAbsent() {
			a.errorf(ref, "no setup or earlier capture gives %q an identity", name)
		}
		if identity := e.Identity().Type; t.Required() != identity {
			a.errorf(ref, "%q is identified by %s, and this takes %s", name, identity.Name, t.Name)
		}
		return a.bound[name]
	}
	if ref := n.get("$fixture"); ref != nil && a.keys(n, "a reference", "$fixture") {
		if f := a.field(ref, "fixture", a.scenario.Fixtures); f != nil {
			a.assignable(ref, f.Type, &Field{Name: "the value", Type: t})
		}
		return value.OfFixture(ref.text)
	}
	if ref := n.get("$observed"); ref != nil && a.keys(n, "a reference", "$observed") {
		if !a.keys(ref, "$observed", "event! field!") {
			return value.Value{}
		}
		seen, from := a.observation(ref)
		if from != nil {
			a.assignable(ref, from, &Field{Name: "the value", Type: t})
		}
		return a.refer(seen)
	}
	v := a.parts(n, t.Base())
	if err := t.Check(v); err != nil && len(a.errors) == 0 {
		a.errorf(n, "%v", err)
	}
	return v
}

// refers reports whether there is a reference at or below n. No field's name
// begins with a dollar sign.
func refers(n *node) bool {
	return slices.ContainsFunc(n.keys, func(key *node) bool {
		return strings.HasPrefix(key.text, "$")
	}) || slices.ContainsFunc(n.items, refers)
}

// parts reads a list or mapping that has a reference within it.
func (a *author) parts(n *node, t *Type) value.Value {
	if t.Kind == List {
		return value.OfList(listOf(a.list(n), func(item *node) value.Value { return a.value(item, t.Of) }))
	}
	fields := t.Fields
	if variant := t.Variant(n.get(t.Tag).str()); t.Kind == Union && variant != nil && variant.Type != nil {
		fields = Fields{{Name: t.Tag, Type: Primitive(String)}, {Name: t.ContentKey(), Type: variant.Type}}
	}
	var members []value.Member
	a.entries(n, func(key, item *node) {
		if t.Kind == Map {
			members = append(members, value.Member{Key: key.text, Value: a.value(item, t.Of)})
		} else if f := a.field(key, "part of "+t.Name, fields); f != nil {
			members = append(members, value.Member{Key: key.text, Value: a.value(item, f.Type)})
		}
	})
	return value.OfObject(members)
}

// instance returns the name at n and the entity that it was arranged as, or nil.
func (a *author) instance(n *node) (string, *Entity) {
	name := a.among(n, "instance", slices.Sorted(maps.Keys(a.arranged)))
	return name, a.arranged[name]
}

// observation reads the event and field of n. The type is nil after an error.
func (a *author) observation(n *node) (Observation, *Type) {
	seen := Observation{Event: a.event(n.get("event")), Field: n.get("field").str()}
	if seen.Event == nil {
		return seen, nil
	}
	return seen, a.member(n.get("field"), seen.Event.Fields)
}

func (a *author) refer(seen Observation) value.Value {
	a.scenario.Unknowns = append(a.scenario.Unknowns, seen)
	return value.OfRef(len(a.scenario.Unknowns) - 1)
}

// known returns v, which stands where a suite holds only plain values.
func (a *author) known(n *node, v value.Value) value.Value {
	if v.Contains(value.Value.Symbolic) {
		a.errorf(n, "a value that is captured, observed or a fixture cannot stand here")
	}
	return v
}
