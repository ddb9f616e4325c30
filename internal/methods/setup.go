// Package methods makes a subject of the methods of a Go type, and a model of a Go
// type that is run sequentially.
package methods

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/engine"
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

// Outline implements engine.Program.
func (p *Program) Outline() engine.Outline {
	o := engine.Outline{OwnModel: p.ownModel(), Notes: p.notes}
	for _, m := range p.chosen {
		if !m.snapshot {
			o.Alphabet = append(o.Alphabet, m.plainCall())
		}
	}
	return o
}

func (p *Program) ownModel() bool { return p.model == p.subject }
