package methods

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/subject/value"
)

// A method is a method of the subject, and of the model.
type method struct {
	name string
	// index is its index in the subject's type, and modelIndex in the model's.
	index, modelIndex int
	params            []param
	results           []reflect.Type
	variadic          bool
	// closes, if set, is the method that ends the iterator in its first result.
	closes string
	// valued has a bit for each result whose type hasValue.
	valued uint64

	snapshot  bool // its results are compared only in the prefix and the suffix
	lists     bool // by its name, it shows what the instance holds
	iterator  bool // it does so through a channel, or something to close
	unordered bool // the order within its results means nothing
	jumbled   bool // nor does the order within a text among them, such as that of a set
	mayRefuse bool // it may fail, with no effect, whenever another call is under way
	lasts     bool // what it starts may go on until its context ends
	loose     bool // neither its results nor the calls that it overlaps are held to the model
	sweeps    bool // it is loose in a scenario that has several keys

	// releasers undo what it acquires, and acquirers acquire what it releases.
	releasers, acquirers []*method
	// lends is the type of the result that may be a loan. If something can end that,
	// loan is its index plus one.
	lends reflect.Type
	loan  int
	// shares is the index, plus one, of a result that points to a lock or an atomic.
	shares int
	// onLoan, if set, makes this a method of its first parameter: see loanMethods.
	onLoan string
}

// A role says where the arguments for a parameter come from.
type role int

const (
	nth       role = iota // value.Nth
	generated             // the user's generator
	cancelled             // a context, which a step may cancel
	callback              // a function, whose return may wait for a step
	visitor               // a function that is shown results
	omitted               // variadic options
	borrowed              // a loan: Arg.N is the salt of the call that returned it
)

type param struct {
	typ  reflect.Type
	role role
	// gen makes values of type drawn, which may be the element type of a
	// variadic parameter.
	gen   *rapid.Generator[any]
	drawn reflect.Type
}

// A noDefault says that a method can be called only with more from the user.
type noDefault struct{ method, why, remedy string }

func (e *noDefault) Error() string {
	return fmt.Sprintf("cannot call %s: %s; %s", e.method, e.why, e.remedy)
}

var contextType = reflect.TypeFor[context.Context]()

// parameters returns the parameter types of a method of t, without the receiver.
func parameters(t reflect.Type, m reflect.Method) []reflect.Type {
	in := slices.Collect(m.Type.Ins())
	if t.Kind() != reflect.Interface {
		return in[1:]
	}
	return in
}

func onlyContext(in []reflect.Type) bool {
	return len(in) == 0 || len(in) == 1 && in[0] == contextType
}

func signature(t reflect.Type, m reflect.Method) reflect.Type {
	return reflect.FuncOf(parameters(t, m), slices.Collect(m.Type.Outs()), m.Type.IsVariadic())
}

func (p *Program) newMethod(found reflect.Method, gens []Generator) (*method, error) {
	name := found.Name
	inModel, ok := p.model.typ.MethodByName(name)
	if !ok {
		return nil, fmt.Errorf("the model %v has no method %s: add it, or leave it out with Except", p.model.typ, name)
	}
	if want, got := signature(p.subject.typ, found), signature(p.model.typ, inModel); want != got {
		return nil, fmt.Errorf("method %s is a %v in the subject, but a %v in the model", name, want, got)
	}
	m := &method{
		name: name, index: found.Index, modelIndex: inModel.Index,
		results: slices.Collect(found.Type.Outs()), variadic: found.Type.IsVariadic(), lends: p.lent(found),
	}
	for _, t := range parameters(p.subject.typ, found) {
		m.params = append(m.params, param{typ: t})
	}
	if err := m.assign(gens); err != nil {
		return nil, err
	}
	for i := range m.params {
		param := &m.params[i]
		if param.role != generated && !m.has(borrowed) && p.takesBack(m, i) {
			param.role = borrowed
		} else if param.role != generated && !param.setRole(m.variadic && i == len(m.params)-1) {
			return nil, &noDefault{name, fmt.Sprintf("no default for a %v", param.typ), "give it a generator with Args, or wrap the method in an adapter type"}
		}
	}
	m.applyConventions(p.subject.typ)
	return m, nil
}

func (m *method) has(r role) bool {
	return slices.ContainsFunc(m.params, func(p param) bool { return p.role == r })
}

// assign gives the generators to the parameters: to all, or to those that are
// neither contexts nor functions.
func (m *method) assign(gens []Generator) error {
	if gens == nil {
		return nil
	}
	var targets []int
	for i, p := range m.params {
		if len(gens) == len(m.params) || p.typ != contextType && p.typ.Kind() != reflect.Func {
			targets = append(targets, i)
		}
	}
	if len(gens) != len(targets) {
		return fmt.Errorf("Args for %s needs a generator for each of its %d parameters, not %d", m.name, len(m.params), len(gens))
	}
	for k, i := range targets {
		gen := reflect.ValueOf(gens[k])
		if !gen.IsValid() || gen.IsZero() {
			continue
		}
		p := &m.params[i]
		p.role, p.gen, p.drawn = generated, gens[k].AsAny(), gen.MethodByName("Draw").Type().Out(0)
		if !p.drawn.AssignableTo(p.typ) && (!m.variadic || i < len(m.params)-1 || !p.drawn.AssignableTo(p.typ.Elem())) {
			return fmt.Errorf("Args for %s: parameter %d is of type %v, but its generator makes %v", m.name, i+1, p.typ, p.drawn)
		}
		if cause := tryOut(p.gen); cause != nil {
			return fmt.Errorf("Args for %s: parameter %d: %v", m.name, i+1, cause)
		}
	}
	return nil
}

// tryOut returns what a generator panics with if it can make no value.
func tryOut(gen *rapid.Generator[any]) (cause any) {
	defer func() { cause = recover() }()
	gen.Example(0)
	return nil
}

// setRole reports whether there are default arguments for p.
func (p *param) setRole(variadic bool) bool {
	_, hasValues := value.Nth(p.typ, 1)
	switch t := p.typ; {
	case t == contextType:
		p.role = cancelled
	case t.Kind() == reflect.Func && t.NumIn() > 0 && (t.NumOut() == 0 || t.NumOut() == 1 && t.Out(0).Kind() == reflect.Bool):
		p.role = visitor
	case t.Kind() == reflect.Func:
		p.role = callback
		for out := range t.Outs() {
			if _, ok := value.Nth(out, 1); !ok {
				return false
			}
		}
	case hasValues:
		p.role = nth
	case variadic && (t.Elem().Kind() == reflect.Func || optionName.MatchString(t.Elem().String())):
		p.role = omitted
	default:
		return false
	}
	return true
}

func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// streams reports whether t is a channel to receive from.
func streams(t reflect.Type) bool {
	return t.Kind() == reflect.Chan && t.ChanDir()&reflect.RecvDir != 0
}

// iterates reports whether t is an iter.Seq or an iter.Seq2.
func iterates(t reflect.Type) bool { return t.Kind() == reflect.Func && (t.CanSeq() || t.CanSeq2()) }
