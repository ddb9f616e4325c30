package ir

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Command is a request with named outcomes.
type Command struct {
	Decl
	Index           int
	Input, Response Fields
	// OpenResponse says that a response may have members that are not declared.
	OpenResponse bool
	Outcomes     []*Outcome
	// Actors have the grant. Served says that a component on the network accepts
	// the command, and so checks grants. Forbidden says that it then refuses
	// every declared actor.
	Actors            []*Actor
	Served, Forbidden bool
	// Awaited says that only the system itself sends the command. AwaitWithin
	// is the declared bound in seconds, or 0.
	Awaited     bool
	AwaitWithin int
	// Subject is the existing row that the command addresses, or nil.
	Subject *Subject

	// These are the outcomes by the step at which they answer, each list in the
	// order of precedence. Any may be nil.
	InputAbsent, Existing, UnknownInstance, WrongState, Default *Outcome
	Early, OnSubject, OnRelated, Accepting                      []*Outcome
	// NotFound answers for a missing row: UnknownInstance or what stands in.
	NotFound *Outcome
	// Order says when Existing and the outcomes for a missing related row answer.
	Order Order

	// Touches lists the entities that the command reads or writes. Local says
	// that it touches no row but the one that it addresses or creates.
	Touches []*Entity
	Local   bool
}

// Outcome returns the outcome with this name, or nil.
func (c *Command) Outcome(name string) *Outcome {
	for _, o := range c.Outcomes {
		if o.Name == name {
			return o
		}
	}
	return nil
}

// Reaches reports whether the command touches an entity that a view reads.
func (c *Command) Reaches(v *View) bool {
	return slices.ContainsFunc(c.Touches, func(e *Entity) bool { return e == v.Source || slices.Contains(v.Joins, e) })
}

// Overlaps reports whether two commands touch the same entity.
func (c *Command) Overlaps(other *Command) bool {
	return slices.ContainsFunc(c.Touches, func(e *Entity) bool { return slices.Contains(other.Touches, e) })
}

// MayEmit reports whether any outcome of the command itself emits the event.
func (c *Command) MayEmit(event *Message) bool {
	return slices.ContainsFunc(c.Outcomes, func(o *Outcome) bool { return o.Emitted(event) >= 0 })
}

// Decides reports whether an input names the command's row, or a guard reads it.
func (c *Command) Decides(input *Field) (decides bool) {
	read := func(o *Operand) { decides = decides || o.Root == Input && o.Index == input.Index }
	for _, o := range c.Outcomes {
		o.When.Paths(read)
		o.WhenSubject.Paths(read)
		for r := o.Related; r != nil; r = r.And {
			r.Via.Paths(read)
			r.Where.Paths(read)
			r.Holds.Paths(read)
		}
		if o.Addresses() && o.Subject != nil {
			o.Subject.Key.Paths(read)
		}
	}
	return decides
}

// Replayed reports whether a retry of the command gets a retained result.
func (c *Command) Replayed() bool {
	return slices.ContainsFunc(c.Outcomes, func(o *Outcome) bool { return o.Replays != nil })
}

// Key returns the input that names the one row of a Local command, or nil if the
// target chooses its identity.
func (c *Command) Key() *Operand {
	if c.Subject != nil {
		return c.Subject.Key
	}
	for _, o := range c.Outcomes {
		if key := o.SuppliedIdentity(); key != nil {
			return key
		}
	}
	return nil
}

// An Order is a rule of precedence, which depends on the format.
type Order uint8

// The orders.
const (
	InputFirst   Order = iota // from ess/27, and without a guard through an input
	RelatedFirst              // up to ess/26
	EitherFirst               // the format is not known
)

// A Subject is the row that an input names.
type Subject struct {
	Entity *Entity
	Key    *Operand
}

// An Effect is what an outcome does to rows.
type Effect uint8

// The effects.
const (
	NoEffect Effect = iota
	Creates
	Moves
	Updates
	Deletes
	Preserves
)

var effectKeys = [...]string{Creates: "creates", Moves: "moves", Updates: "updates", Deletes: "deletes",
	Preserves: "preserves"}

// A Change is an effect on rows of one entity.
type Change struct {
	Effect Effect
	Entity *Entity
	Move   *Transition
	Sets   []Assign
	// Where selects the rows of a set change.
	Where *Predicate
	// Each is a list, for each element of which the row Key is created or updated.
	Each, Key *Operand
	As        string
}

// An Outcome is one way in which a command can end.
type Outcome struct {
	Name    string
	Index   int
	Command *Command

	// All the guards that are set must hold.
	When        *Predicate
	States      []string
	StateChange *bool // how States was declared, if by when_state_changes
	WhenSubject *Predicate
	Related     *Related
	External    string
	BeforeRow   bool

	// Subject is the row that the guards and sources read, or nil.
	Subject *Subject
	Change
	// Into is the state of a created row. Its identity is IdentityField of
	// Emits[IdentityEvent].
	Into          string
	IdentityEvent int
	IdentityField *Field
	Affects       []Change

	Emits []Emission
	// Error is a refusal, if its Message is set.
	Error   Emission
	Replays *Outcome
	// Returns says that the answer must carry the command's response.
	Returns bool
	// OneTime are the fields of the response whose values nothing else may show.
	OneTime Fields
	// Retained says that another outcome replays this one.
	Retained bool
}

func (o *Outcome) declName() string { return o.Name }

// String returns the outcome's name after its command's.
func (o *Outcome) String() string { return o.Command.Name + "/" + o.Name }

// Refuses reports whether the outcome is a refusal.
func (o *Outcome) Refuses() bool { return o.Error.Message != nil }

// Addresses reports whether the outcome acts on the row that an input names.
func (o *Outcome) Addresses() bool { return o.Effect > Creates && o.Where == nil }

// IdentitySource returns what gives a created row its identity. Nil means that
// the target chooses.
func (o *Outcome) IdentitySource() *Source {
	return o.Emits[o.IdentityEvent].Sources[o.IdentityField.Index]
}

// SuppliedIdentity returns where the caller gives the identity of the row that
// the outcome creates, or nil.
func (o *Outcome) SuppliedIdentity() *Operand {
	if o.IdentityField != nil {
		if src := o.IdentitySource(); src != nil && src.Kind == Read {
			return src.Operand
		}
	}
	return nil
}

// SetsOffWrites reports whether an event of the outcome sets off a binding that
// can change a row.
func (o *Outcome) SetsOffWrites() bool {
	return slices.ContainsFunc(o.Emits, func(e Emission) bool { return e.Writes() })
}

// Emitted returns the position of an event among those of the outcome, or -1.
func (o *Outcome) Emitted(event *Message) int {
	return slices.IndexFunc(o.Emits, func(e Emission) bool { return e.Message == event })
}

// EmissionOf returns how the outcome emits the event with this name, or nil.
func (o *Outcome) EmissionOf(name string) *Emission {
	for i := range o.Emits {
		if o.Emits[i].Name == name {
			return &o.Emits[i]
		}
	}
	return nil
}

// EmitsEach reports whether the outcome has an event for each row that it changes.
func (o *Outcome) EmitsEach() bool {
	return slices.ContainsFunc(o.Emits, func(e Emission) bool { return e.Each })
}

// Changes returns the outcome's own change, if any, and those of Affects.
func (o *Outcome) Changes() []Change {
	if o.Effect == NoEffect {
		return o.Affects
	}
	return append([]Change{o.Change}, o.Affects...)
}

// ViaInput reports whether o is guarded by a row that an input names.
func (o *Outcome) ViaInput() bool {
	return o.Related != nil && o.Related.Via != nil && o.Related.Via.Root == Input
}

// Sources calls f for every source of the outcome, with the field it fills.
func (o *Outcome) Sources(f func(*Field, *Source)) {
	var visit func(*Field, *Source)
	visit = func(field *Field, s *Source) {
		if s != nil {
			f(field, s)
			visit(field, s.Else)
			for _, m := range s.Members {
				visit(m.Field, m.Source)
			}
		}
	}
	for _, ch := range o.Changes() {
		for _, a := range ch.Sets {
			visit(a.Field, a.Source)
		}
	}
	for _, e := range append([]Emission{o.Error}, o.Emits...) {
		for i, s := range e.Sources {
			visit(e.Fields[i], s)
		}
	}
}

// A Related is a guard over other rows: the one that Via names, or those that
// Where selects.
type Related struct {
	Entity *Entity
	Via    *Operand
	Where  *Predicate
	// Holds must be true of the row, or of every row. If it is nil, the number
	// of rows must compare with Count as Op says.
	Holds *Predicate
	Op    Op
	Count int
	// And is another guard that must hold too, or nil.
	And *Related
}

// Missing reports whether the guard is "exists: false".
func (r *Related) Missing() bool { return r != nil && r.Holds == nil && r.Op == Eq && r.Count == 0 }

// An Emission is an event or error, with a source for each of its fields. A
// nil source leaves the field to the target.
type Emission struct {
	*Message
	Sources []*Source
	// Each says that the event occurs once for each changed row that was in one of
	// States, or in any if that is nil. Its sources read that row as variable 0.
	Each   bool
	States []string
}

// An Assign writes one field.
type Assign struct {
	Field  *Field
	Source *Source
}

// A SourceKind is where a value comes from.
type SourceKind uint8

// The kinds of source.
const (
	Read      SourceKind = iota // Operand, or else Else
	Generated                   // the target chooses
	Cleared
	Increment   // the old value plus Operand
	Struct      // Members
	Follow      // the last of Hops, starting from the identity in Operand
	Select      // the only Hop, in the one row that Where selects
	Response    // field Name of the answer's response
	ChangedRows // how many rows the outcome changed
)

// A Source gives a value.
type Source struct {
	Kind    SourceKind
	Operand *Operand
	Else    *Source
	Members []Assign
	Hops    []Hop
	Where   *Predicate
	Name    string
	// Converted says that a declared conversion changes the representation, so
	// that the value cannot be predicted.
	Converted bool
}

// Constant returns the value of a source that is a literal.
func (s *Source) Constant() (value.Value, bool) {
	if s == nil || s.Kind != Read || s.Operand.Root != Literal {
		return value.Value{}, false
	}
	return s.Operand.Const, true
}

// A Hop reads a field of a row.
type Hop struct {
	Entity *Entity
	Field  *Field
}
