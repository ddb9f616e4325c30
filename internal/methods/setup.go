// Package methods makes a subject of the methods of a Go type, and a model of a Go
// type that is run sequentially.
package methods

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/value"
)

// A Generator is any *rapid.Generator.
type Generator interface {
	AsAny() *rapid.Generator[any]
}

// A Setup is what the user said about the subject. See explore.Methods.
type Setup struct {
	Constructor any
	Names       []string
	Except      []string
	Args        map[string][]Generator
	Model       any
	Invariant   any
	Cleanup     any
}

// A Program is a checked Setup. It implements engine.Program.
type Program struct {
	subject, model *maker
	invariant      reflect.Value

	// callable has every method that can be called, and chosen those that
	// scenarios do call.
	callable, chosen []*method
	notes            []string
	profile          *profile
	funcs            map[methodKey]reflect.Value
	// scratch is for writing results under the scheduler.
	scratch *value.Writer
}

// A maker makes instances of the subject or of its model.
type maker struct {
	constructor reflect.Value
	prepared    func(unsafe.Pointer) []reflect.Value // the constructor, which ignores the receiver
	typ         reflect.Type                         // has the methods
	cleanup     reflect.Value
	// ownCleanup says that the user gave the clean-up, so its error counts.
	ownCleanup bool
	closer     string // the method that the clean-up is, if any
}

// New checks a set-up.
func New(s Setup) (*Program, error) {
	subject, err := newMaker("Methods", s.Constructor)
	if err != nil {
		return nil, err
	}
	p := &Program{subject: subject, model: subject, funcs: map[methodKey]reflect.Value{}}
	if s.Invariant != nil {
		if p.invariant, err = subject.function("Invariant", s.Invariant); err != nil {
			return nil, err
		}
		if t := p.invariant.Type(); t.NumOut() != 1 || t.Out(0) != errorType {
			return nil, fmt.Errorf("Invariant needs a func(%v) error, not a %v", subject.typ, t)
		}
	}
	if s.Cleanup != nil {
		if subject.cleanup, err = subject.function("Cleanup", s.Cleanup); err != nil {
			return nil, err
		}
		subject.ownCleanup = true
		if _, isMethod := subject.typ.MethodByName(methodName(subject.cleanup)); isMethod {
			subject.closer = methodName(subject.cleanup)
		}
	}
	if s.Model != nil {
		if p.model, err = newMaker("Against", s.Model); err != nil {
			return nil, err
		}
	}
	return p, p.choose(s)
}

var errorType = reflect.TypeFor[error]()

func newMaker(option string, constructor any) (*maker, error) {
	f := reflect.ValueOf(constructor)
	if f.Kind() != reflect.Func || f.IsNil() {
		return nil, fmt.Errorf("%s needs a constructor, such as func() *T, not %T", option, constructor)
	}
	t := f.Type()
	if t.NumIn() > 1 || t.NumIn() == 1 && !t.IsVariadic() {
		return nil, fmt.Errorf("%s needs a constructor without parameters, not a %v: wrap it in a func that gives them", option, t)
	}
	if t.NumOut() != 1 && (t.NumOut() != 2 || t.Out(1) != errorType) {
		return nil, fmt.Errorf("%s needs a constructor that returns a value, or a value and an error, not a %v", option, t)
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

// choose decides which methods to call, and how.
func (p *Program) choose(s Setup) error {
	typ := p.subject.typ
	var names, uncallable []string
	for m := range typ.Methods() {
		if m.IsExported() {
			names = append(names, m.Name)
		}
	}
	for _, name := range slices.Concat(s.Names, s.Except, slices.Sorted(maps.Keys(s.Args))) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%v has no exported method %s; it has %s", typ, name, cmp.Or(report.List(names, "and"), "none"))
		}
	}
	for _, name := range names {
		named, hasArgs := slices.Contains(s.Names, name), s.Args[name] != nil
		wanted := named || len(s.Names) == 0 && !slices.Contains(closers, name) && name != p.subject.closer && name != methodName(p.invariant)
		wanted = wanted && !slices.Contains(s.Except, name)
		m, err := p.newMethod(name, s.Args[name])
		switch unknown := new(noDefault); {
		case hasArgs && !wanted:
			return fmt.Errorf("Args is for %s, which is not among the methods to call", name)
		case err == nil:
			m.snapshot = m.snapshot && !named
			if p.callable = append(p.callable, m); wanted {
				p.chosen = append(p.chosen, m)
			}
		case errors.As(err, &unknown) && !named && !hasArgs:
			if wanted {
				uncallable = append(uncallable, fmt.Sprintf("%s (%s)", name, unknown.why))
			}
		case wanted:
			return err
		}
	}
	if len(uncallable) > 0 {
		p.notes = append(p.notes, "not called: "+strings.Join(uncallable, ", "))
	}
	if len(p.chosen) == 0 {
		return errors.New(strings.Join(append([]string{fmt.Sprintf("%v has no method to call", typ)}, p.notes...), "; "))
	}
	p.pairReleases()
	p.noteConventions()
	return nil
}

// Notes implements engine.Program.
func (p *Program) Notes() []string { return p.notes }

// OwnModel reports whether the subject is its own model.
func (p *Program) OwnModel() bool { return p.model == p.subject }
