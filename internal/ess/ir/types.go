package ir

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Kind is the sort of a Type.
type Kind uint8

// The kinds. Those up to JSON are the primitives.
const (
	String Kind = iota
	Boolean
	Integer
	Decimal
	Binary64
	UUID
	Bytes
	Timestamp
	Duration
	JSON
	Optional
	List
	Map
	Newtype
	Record
	Enum
	Union
)

var primitives = func() (types []*Type) {
	const primitives = "String Boolean Integer Decimal Binary64 Uuid Bytes Timestamp Duration Json"
	for kind, name := range strings.Fields(primitives) {
		types = append(types, &Type{Decl: Decl{Name: name}, Kind: Kind(kind)})
	}
	return types
}()

// Primitive returns the primitive type of this kind.
func Primitive(kind Kind) *Type { return primitives[kind] }

// A Type is a set of values. Its Name is the way that a specification writes it.
type Type struct {
	Decl
	Kind Kind
	// Of is the inner type of an Optional, List, Map or Newtype.
	Of, Key *Type
	// Fields are the members of a Record or the attributes of an Enum.
	Fields           Fields
	Variants         []Variant
	Tag              string
	Invariants       []*Predicate
	Alphabet, Prefix string
	// Reading is the contract of a clock reading, as written.
	Reading value.Value
	// Open says that a Record may have members that are not declared.
	Open bool
	// Lifecycle marks the enum of an entity's states.
	Lifecycle bool
}

// A Variant is one case of an enum or union.
type Variant struct {
	Name       string
	Type       *Type // the payload in a union, or nil
	Attributes value.Value
}

// Required returns t without any Optional around it.
func (t *Type) Required() *Type {
	for t.Kind == Optional {
		t = t.Of
	}
	return t
}

// Base returns t without any Optional or Newtype around it.
func (t *Type) Base() *Type {
	for t.Kind == Optional || t.Kind == Newtype {
		t = t.Of
	}
	return t
}

// MayBeAbsent reports whether t admits the absent value.
func (t *Type) MayBeAbsent() bool {
	for t.Kind == Newtype {
		t = t.Of
	}
	return t.Kind == Optional || t.Kind == JSON
}

// IsNumber reports whether the values of t are numbers.
func (t *Type) IsNumber() bool { k := t.Base().Kind; return Integer <= k && k <= Binary64 }

// Variant returns the variant with this name, or nil.
func (t *Type) Variant(name string) *Variant {
	for i := range t.Variants {
		if t.Variants[i].Name == name {
			return &t.Variants[i]
		}
	}
	return nil
}

// VariantNames returns the names of the variants.
func (t *Type) VariantNames() (names []string) {
	for _, v := range t.Variants {
		names = append(names, v.Name)
	}
	return names
}

// ContentKey returns the key under which a union holds its payload.
func (t *Type) ContentKey() string {
	if t.Tag == "value" {
		return "content"
	}
	return "value"
}

// Check says why v is not a value of t, or returns nil. It accepts unknown and
// symbolic values.
func (t *Type) Check(v value.Value) error {
	if v.Kind() == value.Unknown || v.Symbolic() {
		return nil
	}
	if !t.admits(v) {
		if t.Kind == Enum {
			return fmt.Errorf("%v is not one of %s", v, strings.Join(t.VariantNames(), ", "))
		}
		return fmt.Errorf("%v is not a value of %s", v, t.Name)
	}
	if err := t.checkParts(v); err != nil || len(t.Invariants) == 0 {
		return err
	}
	env := Env{Row: []value.Value{v}}
	if t.Kind == Record {
		env.Row = t.Fields.Record(v)
	}
	for _, p := range t.Invariants {
		if p.Eval(&env) == False {
			return fmt.Errorf("%v breaks the invariant %v of %s", v, p, t.Name)
		}
	}
	return nil
}

// admits checks v but not the values within it.
func (t *Type) admits(v value.Value) bool {
	switch t.Kind {
	case String, Duration:
		return v.Kind() == value.Text
	case Boolean:
		return v.Kind() == value.Bool
	case Integer:
		_, ok := v.Int()
		return ok
	case Decimal, Binary64:
		return v.Kind() == value.Number
	case UUID:
		return isUUID(v.Text())
	case Bytes:
		_, err := base64.StdEncoding.DecodeString(v.Text())
		return v.Kind() == value.Text && err == nil
	case Timestamp:
		_, ok := v.Instant()
		return ok
	case List:
		return v.Kind() == value.List
	case Map, Record:
		return v.Kind() == value.Object
	case Enum:
		return t.Variant(v.Text()) != nil
	case Union:
		return t.Variant(v.Get(t.Tag).Text()) != nil
	case Newtype:
		outside := func(r rune) bool { return !strings.ContainsRune(t.Alphabet, r) }
		return v.Kind() != value.Text || strings.HasPrefix(v.Text(), t.Prefix) &&
			(t.Alphabet == "" || !strings.ContainsFunc(v.Text(), outside))
	}
	return true
}

func (t *Type) checkParts(v value.Value) error {
	switch t.Kind {
	case Optional:
		if !v.IsAbsent() {
			return t.Of.Check(v)
		}
	case Newtype:
		return t.Of.Check(v)
	case List, Map:
		for _, key := range v.Keys() {
			if k, ok := literalOf(t.Key, key); !ok || t.Key.Check(k) != nil {
				return fmt.Errorf("the key %q is not a value of %s", key, t.Key.Name)
			}
		}
		for _, item := range v.Items() {
			if err := t.Of.Check(item); err != nil {
				return err
			}
		}
	case Record:
		return t.Fields.Check(v)
	case Union:
		if payload := t.Variant(v.Get(t.Tag).Text()).Type; payload != nil {
			return payload.Check(v.Get(t.ContentKey()))
		}
	}
	return nil
}

// Check says why an object does not have these fields, or returns nil.
func (fs Fields) Check(object value.Value) error {
	for _, f := range fs {
		if err := f.Type.Check(object.Get(f.Name)); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return nil
}

// CheckClosed names a member of an object that is not among the fields, at any
// depth, or returns nil. The object itself may have such members if it is open.
func (fs Fields) CheckClosed(object value.Value, open bool) (err error) {
	root := &Type{Kind: Record, Fields: fs, Open: open}
	root.eachRecord(object, func(t *Type, record value.Value) value.Value {
		for _, key := range record.Keys() {
			if !t.Open && t.Fields.Get(key) == nil && err == nil {
				err = fmt.Errorf("the field %q is not declared", key)
			}
		}
		return record
	})
	return err
}

func isUUID(s string) bool {
	if len(s) != 36 {
		return false
	}
	for i := range len(s) {
		c := s[i]
		hex := '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f'
		if dash := i == 8 || i == 13 || i == 18 || i == 23; dash && c != '-' || !dash && !hex {
			return false
		}
	}
	return true
}

// literalOf reads text as the number, boolean or text that t asks for.
func literalOf(t *Type, text string) (value.Value, bool) {
	switch kind := t.Base().Kind; {
	case t.IsNumber():
		return value.ParseNumber(text)
	case kind == Boolean:
		b, _ := strconv.ParseBool(text)
		return value.OfBool(b), text == "true" || text == "false"
	default:
		return value.OfText(text), !slices.Contains([]Kind{List, Map, Record, Union}, kind)
	}
}

// Agrees reports whether got may be the value that the model wants, as values
// of t: timestamps agree as instants, durations by their length, and an open value
// with any value of its type.
func (t *Type) Agrees(want, got value.Value) bool {
	if value.Same(want, got) {
		return true
	}
	if want.Open() {
		return t.Check(got) == nil
	}
	t = t.Base()
	switch {
	case want.Kind() != got.Kind():
	case t.Kind == Timestamp:
		a, okA := want.Instant()
		b, okB := got.Instant()
		return okA && okB && a.Equal(b)
	case t.Kind == Duration:
		a, okA := want.Elapsed()
		b, okB := got.Elapsed()
		return okA && okB && value.Same(a, b)
	case t.Kind == UUID:
		return want.Kind() == value.Text && strings.EqualFold(want.Text(), got.Text())
	case t.Kind == List || t.Kind == Map:
		return slices.Equal(want.Keys(), got.Keys()) && slices.EqualFunc(want.Items(), got.Items(), t.Of.Agrees)
	case t.Kind == Record:
		return !slices.ContainsFunc(t.Fields, func(f *Field) bool {
			return !f.Type.Agrees(want.Get(f.Name), got.Get(f.Name))
		})
	case t.Kind == Union:
		v, key := t.Variant(want.Get(t.Tag).Text()), t.ContentKey()
		return v != nil && v.Name == got.Get(t.Tag).Text() &&
			(v.Type == nil || v.Type.Agrees(want.Get(key), got.Get(key)))
	}
	return false
}

// Compare orders two values of t, and reports false if they have no order.
func (t *Type) Compare(a, b value.Value) (int, bool) {
	if t.Base().Kind == Duration {
		a, _ = a.Elapsed()
		b, _ = b.Elapsed()
	}
	return order(a, b, t.Base().Kind == Timestamp)
}

func order(a, b value.Value, instants bool) (int, bool) {
	if !instants {
		return value.Compare(a, b)
	}
	x, okA := a.Instant()
	y, okB := b.Instant()
	return x.Compare(y), okA && okB
}
