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
	// Authored lists the files of hand-written scenarios, which are not read.
	Authored []string
	// UsesNow says whether any guard reads the present instant.
	UsesNow bool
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
	if i, ok := slices.BinarySearchFunc(list, name, func(d T, name string) int { return strings.Compare(d.declName(), name) }); ok {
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
	Name    string
	Index   int
	Type    *Type
	Example value.Value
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

// An Actor sends commands and reads views.
type Actor struct {
	Decl
	May        []string
	Attributes Fields
	System     bool
}

// A Command is a request with named outcomes.
type Command struct {
	Decl
	Index           int
	Input, Response Fields
	Outcomes        []*Outcome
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

var effectKeys = [...]string{Creates: "creates", Moves: "moves", Updates: "updates", Deletes: "deletes", Preserves: "preserves"}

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

// Changes returns the outcome's own change, if any, and those of Affects.
func (o *Outcome) Changes() []Change {
	if o.Effect == NoEffect {
		return o.Affects
	}
	return append([]Change{o.Change}, o.Affects...)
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
}

// Missing reports whether the guard is "exists: false".
func (r *Related) Missing() bool { return r != nil && r.Holds == nil && r.Op == Eq && r.Count == 0 }

// An Emission is an event or error, with a source for each of its fields. A
// nil source leaves the field to the target.
type Emission struct {
	*Message
	Sources []*Source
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

// A Hop reads a field of a row.
type Hop struct {
	Entity *Entity
	Field  *Field
}

// A View shows the rows of an entity.
type View struct {
	Decl
	Index          int
	Source         *Entity
	Fields, Params Fields
	Columns        []Column // one for each field
	ReadYourWrites bool
	Filter         *Predicate
	OrderBy        []Ranking
	Paging         *Paging
	Aggregated     bool
	// Key is the position of the identity among the fields, or -1.
	Key int
	// Joins are the other entities that the view reads.
	Joins []*Entity
	// Actors have the grant. A view with none is open to all.
	Actors []*Actor
}

// A Column says how a field of a view is computed.
type Column struct {
	// Fact is the fact of the source row that it shows, aggregates or follows.
	// It is nil for a count.
	Fact *Field
	// Hop is the field shown of the row that Fact names, or nil.
	Hop *Hop
	// Function is the aggregate, or "".
	Function   string
	Where      *Predicate
	SkipAbsent bool
}

// A Ranking is one key of a view's order.
type Ranking struct {
	Field      *Field
	Descending bool
}

func (r Ranking) String() string {
	if r.Descending {
		return r.Field.Name + " desc"
	}
	return r.Field.Name + " asc"
}

// Paging names the parameters that choose a page.
type Paging struct {
	Page, Size *Field
	First      int
	Total      bool
}

// A Binding invokes a command after an event, or periodically.
type Binding struct {
	Decl
	Event    *Message
	Where    *Predicate
	Periodic *Periodic
	Command  *Command
	// Mapping has a source, or nil, for each input of Command.
	Mapping     []*Source
	AtLeastOnce bool
	OnFailure   string // retry, drop or escalate
	Escalation  *Message
	// Attempts bounds a retry, unless it is 0. A Final outcome ends it.
	Attempts int
	Final    []*Outcome
	// Writes says that the command, or one that it sets off, can change a row.
	Writes bool
}

// A Periodic is a cause that recurs on a host.
type Periodic struct {
	Seconds       int
	Context, Read Fields
	// Profile is the declaration as written, which a target is handed.
	Profile value.Value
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
