// Package value holds the values of an ESS specification: JSON with exact
// numbers, in which a value that nobody can predict is not an absent one.
//
// Workloads have values of their own, because theirs must be those of CEL, whose
// numbers are 64 bits wide and which has nothing unknown or symbolic.
package value

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Kind is the sort of a Value.
type Kind uint8

// The kinds. The last three are symbolic: a scenario holds them in place of what
// is only known once it runs.
const (
	Absent  Kind = iota // null, or a missing member
	Unknown             // some value that the model cannot predict
	Bool
	Number
	Text
	List
	Object
	Ref     // the identity that a labelled call creates
	FromNow // the instant some seconds after the call is sent
	Fixture // the value that the target provides under a name
)

// A Value is immutable. The zero Value is absent.
type Value struct {
	kind Kind
	n    int64  // Bool, Ref, FromNow, and a Number that fits
	s    string // Text, Fixture, and the shortest decimal form of any other Number
	c    *composite
}

type composite struct {
	keys  []string // sorted; nil for a list
	items []Value
	nulls []string // the keys that were spelled with null; no part of the value
}

// A Member is one entry of an object.
type Member struct {
	Key   string
	Value Value
}

// OfUnknown returns the unknown value.
func OfUnknown() Value { return Value{kind: Unknown} }

// OfBool returns b as a Value.
func OfBool(b bool) Value {
	if b {
		return Value{kind: Bool, n: 1}
	}
	return Value{kind: Bool}
}

// OfInt returns n as a Value.
func OfInt(n int64) Value { return Value{kind: Number, n: n} }

// OfText returns s as a Value.
func OfText(s string) Value { return Value{kind: Text, s: s} }

// OfTime returns t as RFC 3339 text.
func OfTime(t time.Time) Value { return OfText(t.UTC().Format(time.RFC3339Nano)) }

// OfRef returns the identity that the call with this label creates.
func OfRef(label int) Value { return Value{kind: Ref, n: int64(label)} }

// OfFromNow returns the instant that lies seconds after a call is sent.
func OfFromNow(seconds int64) Value { return Value{kind: FromNow, n: seconds} }

// OfFixture returns the value that the target provides under this name.
func OfFixture(name string) Value { return Value{kind: Fixture, s: name} }

// OfList returns a list, which takes ownership of items.
func OfList(items []Value) Value { return Value{kind: List, c: &composite{items: items}} }

// OfObject returns an object. It drops absent members, so that a null and a
// missing key are the same, and it reorders its argument.
func OfObject(members []Member) Value {
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
	c := &composite{keys: make([]string, 0, len(members)), items: make([]Value, 0, len(members))}
	for i, m := range members {
		if m.Value.kind != Absent && (i == 0 || m.Key != members[i-1].Key) {
			c.keys, c.items = append(c.keys, m.Key), append(c.items, m.Value)
		}
	}
	return Value{kind: Object, c: c}
}

// OfJSONObject is OfObject, but remembers which members were null, for HasNull,
// Members and Map.
func OfJSONObject(members []Member) Value {
	v := OfObject(members)
	for _, m := range members {
		if m.Value.kind == Absent {
			v.c.nulls = append(v.c.nulls, m.Key)
		}
	}
	return v
}

// OfMap is OfObject for members in a map.
func OfMap(m map[string]Value) Value {
	members := make([]Member, 0, len(m))
	for key, v := range m {
		members = append(members, Member{key, v})
	}
	return OfObject(members)
}

// Kind returns the sort of v.
func (v Value) Kind() Kind { return v.kind }

// IsAbsent reports whether v is null or missing.
func (v Value) IsAbsent() bool { return v.kind == Absent }

// Bool returns the value of a Bool.
func (v Value) Bool() bool { return v.n != 0 }

// Text returns the value of a Text, and "" for any other kind.
func (v Value) Text() string {
	if v.kind != Text {
		return ""
	}
	return v.s
}

// Label returns the label of a Ref.
func (v Value) Label() int { return int(v.n) }

// Seconds returns the offset of a FromNow.
func (v Value) Seconds() int64 { return v.n }

// FixtureName returns the name of a Fixture.
func (v Value) FixtureName() string { return v.s }

// Items returns the elements of a list or the values of an object, in the
// order of Keys. The caller must not change them.
func (v Value) Items() []Value {
	if v.c == nil {
		return nil
	}
	return v.c.items
}

// Keys returns the sorted keys of an object. The caller must not change them.
func (v Value) Keys() []string {
	if v.c == nil {
		return nil
	}
	return v.c.keys
}

// Members returns the members of an object, and then those that were null.
func (v Value) Members() []Member {
	if v.kind != Object {
		return nil
	}
	members := make([]Member, 0, len(v.c.keys)+len(v.c.nulls))
	for i, key := range v.c.keys {
		members = append(members, Member{key, v.c.items[i]})
	}
	for _, key := range v.c.nulls {
		members = append(members, Member{Key: key})
	}
	return members
}

// HasNull reports whether an object was spelled with null for key.
func (v Value) HasNull(key string) bool { return v.c != nil && slices.Contains(v.c.nulls, key) }

// Get returns a member of an object. Every member of the unknown value is
// unknown, and every member of anything else is absent.
func (v Value) Get(key string) Value {
	if v.kind == Unknown {
		return v
	}
	if i := slices.Index(v.Keys(), key); i >= 0 {
		return v.c.items[i]
	}
	return Value{}
}

// Same reports whether a and b are the same value, taking two unknowns as the
// same.
func Same(a, b Value) bool {
	if a.kind != b.kind || a.n != b.n || a.s != b.s {
		return false
	}
	return a.c == b.c || slices.Equal(a.c.keys, b.c.keys) && slices.EqualFunc(a.c.items, b.c.items, Same)
}

// Contains reports whether v or any value within it satisfies f.
func (v Value) Contains(f func(Value) bool) bool {
	return f(v) || slices.ContainsFunc(v.Items(), func(item Value) bool { return item.Contains(f) })
}

// Open reports whether v stands for a value that only the target knows: it is
// unknown, or the identity of a row whose creation nobody saw, which is a Ref
// with a negative label.
func (v Value) Open() bool { return v.kind == Unknown || v.kind == Ref && v.n < 0 }

// Symbolic reports whether v is a Ref, a FromNow or a Fixture.
func (v Value) Symbolic() bool { return v.kind >= Ref }

// Replace returns v with f applied to everything but lists and objects.
func (v Value) Replace(f func(Value) Value) Value {
	if v.c == nil {
		return f(v)
	}
	items := make([]Value, len(v.c.items))
	for i, item := range v.c.items {
		items[i] = item.Replace(f)
	}
	return Value{kind: v.kind, c: &composite{keys: v.c.keys, items: items, nulls: v.c.nulls}}
}

// Key returns a string that tells identities of one type apart.
func (v Value) Key() string {
	if v.kind == Text {
		return v.s
	}
	return "\x00" + v.String()
}

// symbolicNow is the present of a scenario that has not run yet.
var symbolicNow = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// Instant returns the instant that v names.
func (v Value) Instant() (time.Time, bool) {
	if v.kind == FromNow {
		return symbolicNow.Add(time.Duration(v.n) * time.Second), true
	}
	// Package time also reads a comma and more than nine fraction digits.
	const longest = len("2006-01-02T15:04:05.999999999")
	if v.kind != Text || strings.Contains(v.s, ",") || strings.LastIndexAny(v.s, "Z+-") > longest {
		return time.Time{}, false
	}
	t, err := time.Parse(time.RFC3339Nano, v.s)
	return t, err == nil
}

// String writes v for people.
func (v Value) String() string { return v.Format(nil) }

// Format is String, but writes what rename returns for a value, unless that is
// empty.
func (v Value) Format(rename func(Value) string) string {
	if rename != nil {
		if name := rename(v); name != "" {
			return name
		}
	}
	switch v.kind {
	case Absent:
		return "null"
	case Unknown:
		return "?"
	case Bool:
		return strconv.FormatBool(v.Bool())
	case Number:
		return v.decimal()
	case Text:
		return strconv.Quote(v.s)
	case Ref:
		if v.n < 0 {
			return "?" + strconv.FormatInt(-v.n, 10)
		}
		return "#" + strconv.FormatInt(v.n, 10)
	case Fixture:
		return "$" + v.s
	case FromNow:
		if v.n < 0 {
			return "now" + (time.Duration(v.n) * time.Second).String()
		}
		return "now+" + (time.Duration(v.n) * time.Second).String()
	}
	parts := make([]string, len(v.c.items))
	for i, item := range v.c.items {
		parts[i] = item.Format(rename)
		if v.kind == Object {
			parts[i] = v.c.keys[i] + ": " + parts[i]
		}
	}
	if v.kind == List {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
