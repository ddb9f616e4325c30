package methods

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/fileguard"
	"github.com/unravel-go/unravel/internal/subject"
)

// A maker makes instances of the subject or of its model.
type maker struct {
	constructor reflect.Value
	prepared    func(unsafe.Pointer) []reflect.Value // the constructor, which ignores the receiver
	typ         reflect.Type                         // has the methods
	// cleanup is the user's clean-up, if there is one. Its error counts.
	cleanup reflect.Value
	// closer is the method that the clean-up is, or that it is taken to call.
	closer string
}

func newMaker(option string, constructor any) (*maker, error) {
	f := reflect.ValueOf(constructor)
	if f.Kind() != reflect.Func || f.IsNil() {
		return nil, fmt.Errorf("%s needs a constructor, such as func() *T, not %T", option, constructor)
	}
	t := f.Type()
	if t.NumIn() > 1 || t.NumIn() == 1 && !t.IsVariadic() {
		return nil, fmt.Errorf("%s needs a constructor without parameters, not a %v: wrap it in a func that gives them",
			option, t)
	}
	if t.NumOut() != 1 && (t.NumOut() != 2 || t.Out(1) != errorType) {
		return nil, fmt.Errorf("%s needs a constructor that returns a value, or a value and an error, not a %v",
			option, t)
	}
	m := &maker{constructor: f, typ: t.Out(0)}
	if kind := m.typ.Kind(); kind != reflect.Pointer && kind != reflect.Interface {
		m.typ = reflect.PointerTo(m.typ)
	}
	for _, name := range closers {
		if found, ok := m.typ.MethodByName(name); ok && onlyContext(parameters(m.typ, found)) {
			m.closer = name
			break
		}
	}
	return m, nil
}

// setCleanup replaces the default clean-up with a function, or with none if that is nil.
func (m *maker) setCleanup(f any) (err error) {
	if f == nil {
		m.closer = ""
		return nil
	}
	m.cleanup, err = m.function("Cleanup", f)
	if err != nil {
		return err
	}
	if _, isMethod := m.typ.MethodByName(methodName(m.cleanup)); isMethod {
		m.closer = methodName(m.cleanup)
	}
	return nil
}

// function checks that f takes an instance, and at most a context after it.
func (m *maker) function(option string, f any) (reflect.Value, error) {
	v := reflect.ValueOf(f)
	if v.Kind() == reflect.Func && !v.IsNil() && v.Type().NumIn() > 0 {
		in := slices.Collect(v.Type().Ins())
		if (m.typ.AssignableTo(in[0]) || m.constructor.Type().Out(0) == in[0]) && onlyContext(in[1:]) {
			return v, nil
		}
	}
	return v, fmt.Errorf("%s needs a function of a %v, not %T", option, m.typ, f)
}

// methodName returns the name of the method that f is, if it is one.
func methodName(f reflect.Value) string {
	if !f.IsValid() {
		return ""
	}
	name := strings.TrimSuffix(runtime.FuncForPC(f.Pointer()).Name(), "-fm")
	return name[strings.LastIndexByte(name, '.')+1:]
}

func (m *maker) construct(env *subject.Env) []reflect.Value {
	fileguard.Constructing(true)
	defer fileguard.Constructing(false)
	t := m.constructor.Type()
	if m.prepared == nil && !env.Stress && t.NumIn() == 0 && t.NumOut() == 1 && t.Out(0).Kind() == reflect.Pointer {
		m.prepared = sim.Prepare(m.constructor, nil)
	}
	if m.prepared == nil || env.Stress {
		sim.UnmuteReflectCall()
		return m.constructor.Call(nil)
	}
	// This is a copy, which the next call leaves alone.
	return []reflect.Value{reflect.ValueOf(m.prepared(nil)[0].Interface())}
}
