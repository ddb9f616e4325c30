// Package ir reads an ESS specification, from YAML or from ir.json, and
// compiles it. In a compiled specification every name is a pointer or an index,
// so running it looks nothing up. Nothing in one changes after it is compiled.
package ir

import (
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Spec is a compiled specification. Its lists are sorted by name.
type Spec struct {
	// Format is the N of "ess/N", or 0 for an ir.json that does not say.
	Format          int
	System, Version string
	Domains         []string
	Types           []*Type
	Entities        []*Entity
	Commands        []*Command
	Events, Errors  []*Message
	Views           []*View
	Actors          []*Actor
	Bindings        []*Binding
	Components      []*Component
	Conversions     []Conversion
	Preconditions   []Precondition // in the order written
	// Authored holds the scenarios that ess-inputs.yaml lists, in its order.
	Authored []*Scenario
	// UsesNow says whether any guard reads the present instant.
	UsesNow bool
	// NowWindows are the calendar windows that guards hold the present instant to.
	NowWindows []*Window
	// UsesPresence says whether any field has a Presence.
	UsesPresence bool
	// UsesOneTime says whether any outcome has a one-time response.
	UsesOneTime bool
	// Fixtures are the values that commands take from the target, sorted by name.
	Fixtures Fields
}

// BindingsWrite reports whether any binding can change a row.
func (s *Spec) BindingsWrite() bool {
	return slices.ContainsFunc(s.Bindings, func(b *Binding) bool { return b.Writes })
}

// A Handle lets a public package carry a Spec without exposing it.
type Handle struct{ spec *Spec }

// NewHandle wraps s.
func NewHandle(s *Spec) *Handle { return &Handle{s} }

// Spec returns what h wraps.
func (h *Handle) Spec() *Spec { return h.spec }

// Decl is what all declarations have.
type Decl struct {
	Name   string
	Domain string
}

func (d *Decl) declName() string { return d.Name }

// Short returns the last segment of the name.
func (d *Decl) Short() string { return d.Name[strings.LastIndexByte(d.Name, '.')+1:] }

type named interface{ declName() string }

// Find returns the declaration with this name in one of a Spec's lists, or nil.
func Find[T named](list []T, name string) (found T) {
	if i, ok := slices.BinarySearchFunc(list, name, func(d T, name string) int {
		return strings.Compare(d.declName(), name)
	}); ok {
		return list[i]
	}
	return found
}

// Names returns the names in a list of declarations or fields.
func Names[T named](list []T) []string {
	names := make([]string, len(list))
	for i, d := range list {
		names[i] = d.declName()
	}
	return names
}

// A Field is a typed name. Index is its position among its siblings.
type Field struct {
	Name     string
	Index    int
	Type     *Type
	Example  value.Value
	Presence Presence
	// Fixture, unless empty, names the value that the target provides for an input.
	Fixture string
}

func (f *Field) declName() string { return f.Name }

// Fields describes a record, whose values are held in a slice in this order.
type Fields []*Field

// Get returns the field with this name, or nil.
func (fs Fields) Get(name string) *Field {
	for _, f := range fs {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Record returns the members of an object in the order of fs.
func (fs Fields) Record(object value.Value) []value.Value {
	record := make([]value.Value, len(fs))
	for i, f := range fs {
		record[i] = object.Get(f.Name)
	}
	return record
}

// Object is the inverse of Record.
func (fs Fields) Object(record []value.Value) value.Value {
	members := make([]value.Member, len(fs))
	for i, f := range fs {
		members[i] = value.Member{Key: f.Name, Value: record[i]}
	}
	return value.OfObject(members)
}

// An Entity is a kind of row.
type Entity struct {
	Decl
	Index int
	// Facts are the identity, the declared fields and the state, in that order.
	Facts       Fields
	Initial     string
	States      []string
	Terminal    []string
	Transitions []*Transition
	Invariants  []*Predicate
	Relations   []Relation
	// Sourced says of each fact whether any outcome gives it a value. The
	// others are the target's choice.
	Sourced []bool
	// Viewed says whether any view shows the entity.
	Viewed bool
}

// Identity returns the field that identifies a row.
func (e *Entity) Identity() *Field { return e.Facts[0] }

// State returns the field that holds a row's lifecycle state.
func (e *Entity) State() *Field { return e.Facts[len(e.Facts)-1] }

// Stored returns the declared fields.
func (e *Entity) Stored() Fields { return e.Facts[1 : len(e.Facts)-1] }

// A Transition is a move in a lifecycle.
type Transition struct {
	Name string
	From []string
	To   string
}

func (t *Transition) declName() string { return t.Name }

// StartsIn reports whether a row in this state can take the move.
func (t *Transition) StartsIn(state string) bool { return slices.Contains(t.From, state) }

// A Relation ties an entity to another.
type Relation struct {
	Name, Kind, Cardinality, Via string
	Target                       *Entity
}

// A Message is an event or an error.
type Message struct {
	Decl
	Fields Fields
	// Bindings are those that an event sets off.
	Bindings []*Binding
}

// Writes reports whether the event sets off a binding that can change a row.
func (m *Message) Writes() bool {
	return m != nil && slices.ContainsFunc(m.Bindings, func(b *Binding) bool { return b.Writes })
}

// An Actor sends commands and reads views.
type Actor struct {
	Decl
	May        []string
	Attributes Fields
	System     bool
}

// A Component owns domains.
type Component struct {
	Decl
	Owns, Accepts, Publishes []string
	ReachedBy                string
}

// A Conversion allows a value of one type to be used as another.
type Conversion struct {
	From, To *Type
	Because  string
}

// A Precondition is a command that runs before every scenario.
type Precondition struct {
	Command *Command
	Actor   *Actor
	Input   value.Value
}
