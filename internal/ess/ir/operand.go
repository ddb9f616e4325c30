package ir

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Root is where an operand starts.
type Root uint8

// The roots. Input also holds the parameters of a view and the payload of a
// binding's event.
const (
	Literal Root = iota
	Input
	Row
	SubjectRow
	Caller
	Variable
	Now
	Computed // by the operand's Expression
)

// An Operand is a literal, a path or an expression.
type Operand struct {
	Root Root
	// Path is the path as written, without the prefix that names its root.
	Path  string
	Index int
	// Const is a literal, or the default of a path under coalesce.
	Const value.Value
	// Offset is added to a number, or in seconds to an instant.
	Offset value.Value
	// Type is that of the value. It is Json where nothing says.
	Type *Type
	// Field is the last field on the path. Measure says that the path ends in
	// the count or byte length of its value.
	Field   *Field
	Measure bool
	// Trimmed takes ASCII white space off both ends of a text.
	Trimmed    bool
	Expression *Expression

	steps    []step
	optional bool
}

// Whole reports whether o is one field, and not a part of one.
func (o *Operand) Whole() bool { return len(o.steps) == 0 }

// MayBeAbsent reports whether the value at o's path may be absent.
func (o *Operand) MayBeAbsent() bool { return o.optional }

// Head returns the first part of the path.
func (o *Operand) Head() string {
	head, _, _ := strings.Cut(o.Path, ".")
	return head
}

// A step selects part of a value.
type step struct {
	name     string
	position int   // in a list, or -1
	enum     *Type // name is an attribute of this enum
	hop      *Hop  // the value is the identity of a row
	member   bool  // name is a declared member, even if it is "count"
}

// An Env holds the values that operands read.
type Env struct {
	Input, Row, Subject []value.Value
	Caller              value.Value
	Variables           []value.Value
	// The decision is made at some instant from Now to Until.
	Now, Until value.Value
	// Calendar, unless absent, is the instant to hold to a window in their place.
	Calendar value.Value
	// Assumed, if set, gives the results of some tests in place of the values.
	Assumed map[*Predicate]Truth
	// Rows finds the rows that a view reads through a reference.
	Rows interface {
		Facts(e *Entity, identity value.Value) []value.Value
	}
}

// Eval returns the value of o.
func (o *Operand) Eval(env *Env) value.Value {
	var v value.Value
	switch o.Root {
	case Literal:
		return o.Const
	case Input:
		v = env.Input[o.Index]
	case Row:
		v = env.Row[o.Index]
	case SubjectRow:
		if env.Subject != nil {
			v = env.Subject[o.Index]
		}
	case Caller:
		v = env.Caller
	case Variable:
		v = env.Variables[o.Index]
	case Now:
		v = env.Now
	case Computed:
		v = o.Expression.eval(env, o.Type)
	}
	for i := range o.steps {
		v = o.steps[i].take(v, env)
	}
	return o.adjust(v)
}

// adjust returns the value of o, given the value at its path.
func (o *Operand) adjust(v value.Value) value.Value {
	if v.IsAbsent() {
		v = o.Const
	}
	if o.Trimmed && v.Kind() == value.Text {
		v = value.OfText(strings.Trim(v.Text(), " \t\n\v\f\r"))
	}
	return o.shift(v)
}

// Paths calls f for each path that o reads.
func (o *Operand) Paths(f func(*Operand)) {
	switch {
	case o == nil || o.Root == Literal || o.Root == Now:
	case o.Root != Computed:
		f(o)
	default:
		for _, argument := range o.Expression.Arguments {
			argument.Paths(f)
		}
		o.Expression.Condition.Paths(f)
	}
}

func (o *Operand) shift(v value.Value) value.Value {
	if o.Offset.IsAbsent() {
		return v
	}
	if t, ok := v.Instant(); ok {
		seconds, _ := o.Offset.Int()
		return value.OfTime(t.Add(time.Duration(seconds) * time.Second))
	}
	return value.Add(v, o.Offset)
}

func (s *step) take(v value.Value, env *Env) value.Value {
	switch kind := v.Kind(); {
	case kind == value.Absent || kind == value.Unknown:
		return v
	case s.hop != nil:
		if facts := env.Rows.Facts(s.hop.Entity, v); facts != nil {
			return facts[s.hop.Field.Index]
		}
	case v.Symbolic():
		return value.OfUnknown()
	case s.enum != nil:
		if variant := s.enum.Variant(v.Text()); variant != nil {
			return variant.Attributes.Get(s.name)
		}
	case s.member:
		return v.Get(s.name)
	case s.name == "count" && kind == value.Text:
		return value.OfInt(int64(utf8.RuneCountInString(v.Text())))
	case s.name == "utf8_bytes" && kind == value.Text:
		return value.OfInt(int64(len(v.Text())))
	case kind == value.List && s.position >= 0:
		if s.position < len(v.Items()) {
			return v.Items()[s.position]
		}
	case s.name == "count" && (kind == value.List || kind == value.Object):
		return value.OfInt(int64(len(v.Items())))
	}
	return value.Value{}
}

// unknown returns what a test of o may give when its value is unknown.
func (o *Operand) unknown() Truth {
	if o.optional && o.Const.IsAbsent() {
		return Either | Undefined
	}
	return Either
}
