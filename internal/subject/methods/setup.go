// Package methods makes a subject of the methods of a Go type, and a model of a Go
// type that is run sequentially.
package methods

import (
	"fmt"
	"reflect"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/value"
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
	Include     []string
	Loose       []string
	Args        map[string][]Generator
	// These are nil if they were not given.
	Model, Invariant, Cleanup *any
}

// A Program is a checked Setup. It implements subject.Program.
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
		if p.invariant, err = subject.function("Invariant", *s.Invariant); err != nil {
			return nil, err
		}
		if t := p.invariant.Type(); t.NumOut() != 1 || t.Out(0) != errorType {
			return nil, fmt.Errorf("Invariant needs a func(%v) error, not a %v", subject.typ, t)
		}
	}
	if s.Cleanup != nil && *s.Cleanup == nil {
		subject.closer = ""
	} else if s.Cleanup != nil {
		if subject.cleanup, err = subject.function("Cleanup", *s.Cleanup); err != nil {
			return nil, err
		}
		subject.ownCleanup = true
		if _, isMethod := subject.typ.MethodByName(methodName(subject.cleanup)); isMethod {
			subject.closer = methodName(subject.cleanup)
		}
	}
	if s.Model != nil {
		if p.model, err = newMaker("Against", *s.Model); err != nil {
			return nil, err
		}
	}
	return p, p.choose(s)
}

var errorType = reflect.TypeFor[error]()

// Outline implements subject.Program.
func (p *Program) Outline() subject.Outline {
	o := subject.Outline{OwnModel: p.ownModel(), Notes: p.notes}
	for _, m := range p.chosen {
		if o.Methods = append(o.Methods, m.name); !m.snapshot && !m.has(borrowed) {
			o.Alphabet = append(o.Alphabet, m.plainCall())
		}
	}
	return o
}

func (p *Program) ownModel() bool { return p.model == p.subject }
