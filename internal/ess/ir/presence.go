package ir

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Presence says how a field travels when it is absent. The zero Presence allows
// both null and a missing key. The model never tells the two apart: Spell and
// CheckPresence work on what goes to a target and what comes back.
type Presence string

// The policies that allow only one of the two.
const (
	NullWhenAbsent    Presence = "null_when_absent"
	OmittedWhenAbsent Presence = "omitted_when_absent"
)

// Check says why an object's member breaks the policy, or returns nil.
func (p Presence) Check(object value.Value, key string) error {
	switch null := object.HasNull(key); {
	case p == OmittedWhenAbsent && null:
		return fmt.Errorf("%s is null, but it is declared %s", key, p)
	case p == NullWhenAbsent && !null && object.Get(key).IsAbsent():
		return fmt.Errorf("%s is left out, but it is declared %s", key, p)
	}
	return nil
}

// CheckPresence says which field of an object breaks its policy, at any depth, or
// returns nil.
func (fs Fields) CheckPresence(object value.Value) (err error) {
	(&Type{Fields: fs}).eachMember(object, func(t *Type, record value.Value) value.Value {
		for _, f := range t.Fields {
			err = cmp.Or(err, f.Presence.Check(record, f.Name))
		}
		return record
	})
	return err
}

// Spell returns an object with a null for each absent field, at any depth, that is
// declared NullWhenAbsent.
func (fs Fields) Spell(object value.Value) value.Value {
	return (&Type{Fields: fs}).eachMember(object, func(t *Type, record value.Value) value.Value {
		members := slices.DeleteFunc(record.Members(), func(m value.Member) bool { return m.Value.IsAbsent() })
		for _, f := range t.Fields {
			if f.Presence == NullWhenAbsent && record.Get(f.Name).IsAbsent() {
				members = append(members, value.Member{Key: f.Name})
			}
		}
		return value.OfJSONObject(members)
	})
}

type recordFunc func(*Type, value.Value) value.Value

// eachMember replaces each record within an object of t's fields, and then the
// object, with what f returns for it.
func (t *Type) eachMember(object value.Value, f recordFunc) value.Value {
	members := object.Members()
	for i, m := range members {
		if field := t.Fields.Get(m.Key); field != nil {
			members[i].Value = field.Type.eachRecord(m.Value, f)
		}
	}
	return f(t, value.OfJSONObject(members))
}

func (t *Type) eachRecord(v value.Value, f recordFunc) value.Value {
	t = t.Base()
	if !t.admits(v) {
		return v
	}
	switch t.Kind {
	case Record:
		return t.eachMember(v, f)
	case List:
		items := slices.Clone(v.Items())
		for i, item := range items {
			items[i] = t.Of.eachRecord(item, f)
		}
		return value.OfList(items)
	case Map:
		members := v.Members()
		for i, m := range members {
			members[i].Value = t.Of.eachRecord(m.Value, f)
		}
		return value.OfJSONObject(members)
	case Union:
		if payload := t.Variant(v.Get(t.Tag).Text()).Type; payload != nil {
			fields := Fields{{Name: t.Tag, Type: Primitive(String)}, {Name: t.ContentKey(), Type: payload}}
			return (&Type{Fields: fields}).eachMember(v, f)
		}
	}
	return v
}

// presence compiles the policy of a field of type t.
func (c *compiler) presence(n *node, t *Type) Presence {
	if n == nil {
		return ""
	}
	c.needs(n, 15, `"presence"`)
	p := Presence(c.word(n, "presence", "null_when_absent omitted_when_absent omitted_or_null"))
	switch {
	case !t.MayBeAbsent():
		c.errorf(n, "only an Optional has a presence, and this is %s", t.Name)
	case p == OmittedWhenAbsent && t.Base().Kind == JSON:
		c.errorf(n, "%s cannot be %s, since null is a value of Json", t.Name, p)
	case p == NullWhenAbsent || p == OmittedWhenAbsent:
		c.spec.UsesPresence = true
		return p
	}
	return ""
}

// inheritPresence gives each column that shows a fact the policy of that fact.
func (v *View) inheritPresence() {
	for i, col := range v.Columns {
		if f := v.Fields[i]; col.Fact != nil && col.Hop == nil && f.Presence == "" && f.Type.MayBeAbsent() {
			f.Presence = col.Fact.Presence
		}
	}
}
