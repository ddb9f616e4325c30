package ir

import (
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Truth is the set of results that a predicate may have. ESS's logic has
// three: a comparison with an absent value is Undefined. A predicate that reads
// a value that the model cannot predict has more than one.
type Truth uint8

// The three results, and the usual set of them.
const (
	True Truth = 1 << iota
	False
	Undefined

	Either = True | False
)

func truthOf(b bool) Truth {
	if b {
		return True
	}
	return False
}

// May reports whether the result may be true.
func (t Truth) May() bool { return t&True != 0 }

// Not returns the negation.
func (t Truth) Not() Truth { return t&Undefined | t&True<<1 | t&False>>1 }

// And returns every result that the conjunction may have.
func (t Truth) And(u Truth) Truth {
	result := t&u&True | (t|u)&False
	if t&Undefined != 0 && u != False || u&Undefined != 0 && t != False {
		result |= Undefined
	}
	return result
}

// Or returns every result that the disjunction may have.
func (t Truth) Or(u Truth) Truth { return t.Not().And(u.Not()).Not() }

// An Op is the operator of a predicate.
type Op uint8

// The operators.
const (
	All Op = iota
	Any
	Not
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	Defined
	Truthy
	In
	InFold
	StartsWith
	EndsWith
	Contains
	InWindow
	ForAll
	Exists
	Distinct
)

var opKeys = [...]string{Eq: "eq", Ne: "ne", Lt: "lt", Le: "lte", Gt: "gt", Ge: "gte"}

// Holds reports whether a comparison holds of two values in this order.
func (op Op) Holds(order int) bool {
	switch op {
	case Eq:
		return order == 0
	case Ne:
		return order != 0
	case Lt:
		return order < 0
	case Le:
		return order <= 0
	case Gt:
		return order > 0
	}
	return order >= 0
}

// A Predicate is a condition. A nil Predicate is true.
type Predicate struct {
	Op   Op
	Kids []*Predicate
	// A quantifier ranges over Left, and Distinct compares Right.
	Left, Right *Operand
	// Values are the literals of In and the text operators.
	Values   []value.Value
	Window   *Window
	instants bool
	variable string // what a quantifier calls each element
	source   *node  // set on a whole predicate, not on its parts
}

// String returns the predicate as it was written.
func (p *Predicate) String() string { return p.source.String() }

// Written returns the predicate as it was written, as plain data.
func (p *Predicate) Written() value.Value { return p.source.value() }

// Walk calls f for p and every predicate within it.
func (p *Predicate) Walk(f func(*Predicate)) {
	if p != nil {
		f(p)
		for _, kid := range p.Kids {
			kid.Walk(f)
		}
	}
}

// Paths calls f for each path that p reads.
func (p *Predicate) Paths(f func(*Operand)) {
	p.Walk(func(p *Predicate) {
		p.Left.Paths(f)
		p.Right.Paths(f)
	})
}

// Eval returns the results that p may have.
func (p *Predicate) Eval(env *Env) Truth {
	if p == nil {
		return True
	}
	switch p.Op {
	case All:
		t := True
		for i := 0; i < len(p.Kids) && t != False; i++ {
			t = t.And(p.Kids[i].Eval(env))
		}
		return t
	case Any:
		t := False
		for i := 0; i < len(p.Kids) && t != True; i++ {
			t = t.Or(p.Kids[i].Eval(env))
		}
		return t
	case Not:
		return p.Kids[0].Eval(env).Not()
	}
	if env.Assumed != nil && env.Assumed[p] != 0 {
		return env.Assumed[p]
	}
	return p.holdsOf(p.Left.Eval(env), env)
}

// Given returns the result of a test against literals, where its path holds v.
func (p *Predicate) Given(v value.Value) Truth { return p.holdsOf(p.Left.adjust(v), &Env{}) }

func (p *Predicate) holdsOf(left value.Value, env *Env) Truth {
	switch {
	case p.Op == Defined && left.Kind() == value.Unknown && p.Left.optional:
		return Either
	case p.Op == Defined:
		return truthOf(!left.IsAbsent())
	case left.IsAbsent():
		return Undefined
	case p.Op <= Ge:
		t := p.compare(left, p.Right.Eval(env))
		if p.Right.Root == Now {
			t |= p.compare(left, p.Right.shift(env.Until))
		}
		return t
	case left.Kind() == value.Unknown:
		return p.Left.unknown()
	case left.Kind() == value.Fixture:
		return Either
	case p.Op == InWindow && p.Left.Root == Now && !env.Calendar.IsAbsent():
		return p.Window.holds(env.Calendar)
	case p.Op == InWindow && p.Left.Root == Now:
		return p.Window.holds(left) | p.Window.holds(env.Until)
	case p.Op == InWindow:
		return p.Window.holds(left)
	case p.Op >= ForAll:
		return p.quantify(left, env)
	case left.Kind() == value.Ref && p.Op != In:
		return Either
	}
	return p.test(left)
}

func (p *Predicate) compare(a, b value.Value) Truth {
	switch {
	case b.IsAbsent():
		return Undefined
	case a.Kind() == value.Unknown:
		return p.Left.unknown()
	case b.Kind() == value.Unknown:
		return p.Right.unknown()
	case (a.Kind() == value.Fixture || b.Kind() == value.Fixture) && !value.Same(a, b):
		return Either
	case p.Op <= Ne && !p.instants:
		return truthOf(value.Same(a, b) == (p.Op == Eq))
	case a.Kind() == value.Ref || b.Kind() == value.Ref:
		return Either
	}
	if c, ok := order(a, b, p.instants); ok {
		return truthOf(p.Op.Holds(c))
	}
	return Undefined
}

func (p *Predicate) test(v value.Value) Truth {
	switch p.Op {
	case Truthy:
		n, whole := v.Int()
		return truthOf(v.Kind() == value.Bool && v.Bool() || v.Kind() == value.Number && (!whole || n != 0) ||
			v.Text() != "")
	case In:
		return truthOf(slices.ContainsFunc(p.Values, func(w value.Value) bool {
			c, ok := order(v, w, p.instants)
			return ok && c == 0 || value.Same(v, w)
		}))
	}
	if v.Kind() != value.Text {
		return Undefined
	}
	switch p.Op {
	case StartsWith:
		return truthOf(strings.HasPrefix(v.Text(), p.Values[0].Text()))
	case EndsWith:
		return truthOf(strings.HasSuffix(v.Text(), p.Values[0].Text()))
	case Contains:
		return truthOf(strings.Contains(v.Text(), p.Values[0].Text()))
	}
	folded := lowerASCII(v.Text())
	return truthOf(slices.ContainsFunc(p.Values, func(w value.Value) bool { return lowerASCII(w.Text()) == folded }))
}

func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

func (p *Predicate) quantify(collection value.Value, env *Env) Truth {
	if collection.Kind() != value.List && collection.Kind() != value.Object {
		return Undefined
	}
	outer := len(env.Variables)
	defer func() { env.Variables = env.Variables[:outer] }()
	t := truthOf(p.Op != Exists)
	seen := map[string]bool{}
	for _, item := range collection.Items() {
		env.Variables = append(env.Variables[:outer], item)
		switch p.Op {
		case ForAll:
			t = t.And(p.Kids[0].Eval(env))
		case Exists:
			t = t.Or(p.Kids[0].Eval(env))
		default:
			key := p.Right.Eval(env)
			if instant, ok := key.Instant(); ok && p.instants {
				key = value.OfTime(instant)
			}
			switch key.Kind() {
			case value.Absent:
				t = t.And(Undefined)
			case value.Unknown:
				t = t.And(Either)
			default:
				t = t.And(truthOf(!seen[key.Key()]))
				seen[key.Key()] = true
			}
		}
	}
	return t
}
