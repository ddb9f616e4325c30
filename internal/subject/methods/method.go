package methods

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// A method is something that a scenario can call: a method of the subject and of the model,
// or a follow-up to one. All of it comes from signatures and from the set-up.
type method struct {
	name string
	// number is its place in Program.callable, index its place in the subject's type, and
	// modelIndex in the model's.
	number, index, modelIndex int
	params                    []param
	results                   []reflect.Type
	variadic                  bool

	// named says that the user named it, which holds it to linearizability.
	named bool
	// closes says that it ends the instance, as the clean-up does.
	closes bool
	// locks is as in names.go.
	locks bool
	// valued has a bit for each result that is read through its Value method.
	valued uint64

	// source is set for a follow-up: see followups.go. Its first parameter is result number
	// output of a call of source. If it is one of that result's methods, ender is its name.
	source *method
	action action
	output int
	ender  string
	// channel names the field or the method that has the result's channel, if it receives and the result is none.
	channel string
}

// A role says where the arguments for a parameter come from.
type role int

const (
	madeUp    role = iota // value.Nth, or a result of an earlier call
	generated             // the user's generator
	cancelled             // a context, which a step may cancel
	callback              // a function, whose return may wait for a step
	visitor               // a function, a channel or a writer that is shown results, now or later
	omitted               // variadic options
	borrowed              // only ever a result of an earlier call
)

type param struct {
	typ  reflect.Type
	role role
	// gen makes values of type drawn, which may be the element type of a
	// variadic parameter.
	gen   *rapid.Generator[any]
	drawn reflect.Type
	// isSink says that it is the callback to which the method hands the instance's contents.
	isSink bool
}

// isData reports whether the parameter takes plain data, such as a key or a value.
func (p *param) isData() bool { return p.role == madeUp || p.role == generated }

// canStop reports whether a visitor has a result, with which it could end the visits.
func (p *param) canStop() bool { return p.typ.Kind() == reflect.Func && p.typ.NumOut() > 0 }

// mayListen reports whether what p is shown after its call has returned is compared.
func (p *param) mayListen() bool { return p.role == visitor && p.typ != writerType }

// returnsOnlyError reports whether p is a callback with no other result.
func (p *param) returnsOnlyError() bool {
	return p.role == callback && p.typ.NumOut() == 1 && p.typ.Out(0) == errorType
}

// acceptsData reports whether p is a callback that is handed data, and only says whether it took them.
func (p *param) acceptsData() bool {
	if !p.returnsOnlyError() {
		return false
	}
	data := slices.DeleteFunc(slices.Collect(p.typ.Ins()), func(t reflect.Type) bool { return t == contextType })
	return len(data) > 0 && !slices.ContainsFunc(data, func(t reflect.Type) bool { return !value.Plain(t) })
}

// A noDefault says that a method can be called only with more from the user.
type noDefault struct{ method, why string }

func (e *noDefault) Error() string {
	return fmt.Sprintf("cannot call %s: %s; give it a generator with Args, or wrap the method in an adapter type",
		e.method, e.why)
}

var (
	contextType = reflect.TypeFor[context.Context]()
	writerType  = reflect.TypeFor[io.Writer]()
	bytesType   = reflect.TypeFor[[]byte]()
)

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

func (p *Program) newMethod(found reflect.Method) (*method, error) {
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
		results: slices.Collect(found.Type.Outs()), variadic: found.Type.IsVariadic(),
		named: p.isNamed(name), closes: p.isCloser(found), locks: locks(name),
	}
	for _, t := range parameters(p.subject.typ, found) {
		m.params = append(m.params, param{typ: t})
	}
	if err := m.assign(p.setup.Args[name]); err != nil {
		return nil, err
	}
	for i := range m.params {
		switch param := &m.params[i]; {
		case param.role == generated:
		case !m.has(borrowed) && p.takesResult(m, i):
			param.role = borrowed
		case !param.setRole(m.variadic && i == len(m.params)-1):
			return nil, &noDefault{name, fmt.Sprintf("no default for a %v", param.typ)}
		case param.role == visitor && param.canStop() && len(m.params) > 1 && !visitorName.MatchString(name):
			param.role = callback
		}
	}
	m.markSink()
	for i, t := range m.results {
		if _, ok := valueOf(t); ok && t.Kind() == reflect.Pointer && value.Live(t) {
			m.valued |= 1 << i
		}
	}
	return m, nil
}

func (m *method) has(r role) bool { return m.place(r) >= 0 }

// place returns the index of the first parameter that has a role, or -1.
func (m *method) place(r role) int {
	return slices.IndexFunc(m.params, func(p param) bool { return p.role == r })
}

// madeUpPlaces returns the indexes of the parameters whose arguments are made up.
func (m *method) madeUpPlaces() (places []int) {
	for i, p := range m.params {
		if p.role == madeUp {
			places = append(places, i)
		}
	}
	return places
}

// keyed reports whether a call is about what its arguments name, and not about the whole instance.
func (m *method) keyed() bool { return m.has(madeUp) || m.has(generated) || m.has(borrowed) }

// answers reports whether a call shows its caller anything.
func (m *method) answers() bool { return len(m.results) > 0 || m.shows() || m.observes() }

// shows reports whether what a call hands to one of its arguments is a part of its result.
func (m *method) shows() bool { return m.has(visitor) || m.sink() >= 0 }

// takesEditor reports whether the visitor of m could change what it is shown, as in Update(func(*Config)).
func (m *method) takesEditor() bool {
	t := m.params[m.place(visitor)].typ
	return t.Kind() == reflect.Func && t.NumIn() == 1 && t.In(0).Kind() == reflect.Pointer
}

// markSink marks the callback that m hands the instance's contents to, as Flush(send) does, if there is one.
// A method with a key may instead show its callback one entry, again after each conflict.
func (m *method) markSink() {
	at := slices.IndexFunc(m.params, func(p param) bool { return p.acceptsData() })
	if at >= 0 && !m.keyed() {
		m.params[at].isSink = true
	}
}

// sink returns the index of the parameter that is a sink, or -1.
func (m *method) sink() int {
	return slices.IndexFunc(m.params, func(p param) bool { return p.isSink })
}

// answersInText reports whether m returns or writes text.
func (m *method) answersInText() bool {
	writes := slices.ContainsFunc(m.params, func(p param) bool { return p.role == visitor && p.typ == writerType })
	return writes || slices.ContainsFunc(m.results, isText)
}

// onlyErrors reports whether the method returns nothing but errors.
func (m *method) onlyErrors() bool {
	return !slices.ContainsFunc(m.results, func(t reflect.Type) bool { return t != errorType })
}

// fillsBuffer reports whether the method has the signature of Read, and of Write.
func (m *method) fillsBuffer() bool {
	return len(m.params) == 1 && m.params[0].typ == bytesType && m.params[0].isData() &&
		len(m.results) == 2 && m.results[0].Kind() == reflect.Int
}

// takesBatch reports whether a made-up argument can have several elements.
func (m *method) takesBatch() bool {
	return slices.ContainsFunc(m.params, func(p param) bool { return p.role == madeUp && value.Batch(p.typ) })
}

// plainCall returns a call with the first value of each parameter.
func (m *method) plainCall() scenario.Call {
	c := scenario.Call{Method: m.name, Args: make([]scenario.Arg, len(m.params))}
	for i, p := range m.params {
		if p.role == madeUp || p.role == callback {
			c.Args[i].N = 1
		}
	}
	return c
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
		return fmt.Errorf("Args for %s needs a generator for each of its %d parameters, not %d",
			m.name, len(m.params), len(gens))
	}
	for k, i := range targets {
		gen := reflect.ValueOf(gens[k])
		if !gen.IsValid() || gen.IsZero() {
			continue
		}
		p := &m.params[i]
		p.role, p.gen, p.drawn = generated, gens[k].AsAny(), gen.MethodByName("Draw").Type().Out(0)
		spread := m.variadic && i == len(m.params)-1 && p.drawn.AssignableTo(p.typ.Elem())
		if !spread && !p.drawn.AssignableTo(p.typ) {
			return fmt.Errorf("Args for %s: parameter %d is of type %v, but its generator makes %v",
				m.name, i+1, p.typ, p.drawn)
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
	switch t := p.typ; {
	case t == contextType:
		p.role = cancelled
	case t.Kind() == reflect.Func && t.NumIn() > 0 && (t.NumOut() == 0 || returnsOnlyBool(t)):
		p.role = visitor
	case t == writerType, t.Kind() == reflect.Chan && t.ChanDir() == reflect.SendDir:
		p.role = visitor
	case t.Kind() == reflect.Func:
		p.role = callback
		for out := range t.Outs() {
			if !canMakeUp(out) {
				return false
			}
		}
	case variadic && isOption(t.Elem()):
		p.role = omitted
	case canMakeUp(t):
		p.role = madeUp
	default:
		return false
	}
	return true
}

func isOption(t reflect.Type) bool {
	return t.Kind() == reflect.Func || opaque(t) && optionName.MatchString(t.String())
}

func canMakeUp(t reflect.Type) bool {
	_, ok := value.Nth(t, 1)
	return ok
}

// opaque reports whether a made-up value of type t is at best a guess, since it has state or
// behaviour that is not in its exported fields.
func opaque(t reflect.Type) bool {
	hasBehaviour := t.Kind() == reflect.Interface && t.NumMethod() > 0 && t != errorType
	return hasBehaviour || value.Live(t) || !canMakeUp(t)
}

func returnsOnlyBool(f reflect.Type) bool { return f.NumOut() == 1 && f.Out(0).Kind() == reflect.Bool }

// isFlag reports whether a result of type t says how a call went.
func isFlag(t reflect.Type) bool { return t == errorType || t.Kind() == reflect.Bool }

func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

func isInteger(t reflect.Type) bool {
	return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 && t.String() != "time.Duration"
}

// streams reports whether t is a channel to receive from.
func streams(t reflect.Type) bool {
	return t.Kind() == reflect.Chan && t.ChanDir()&reflect.RecvDir != 0
}

// iterates reports whether t is an iter.Seq or an iter.Seq2.
func iterates(t reflect.Type) bool { return t.Kind() == reflect.Func && (t.CanSeq() || t.CanSeq2()) }
