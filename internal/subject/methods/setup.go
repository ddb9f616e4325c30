package methods

import (
	"fmt"
	"reflect"
	"slices"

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
	Contracts   map[string][]Term
	// These are nil if they were not given.
	Model, Invariant, Cleanup *any
}

// A Program is a checked Setup. It implements subject.Program.
type Program struct {
	setup          Setup
	subject, model *maker
	invariant      reflect.Value

	// callable has every method that can be called, and chosen those that scenarios may call.
	callable, chosen []*method
	byName           map[string]*method
	// notCalled names the exported methods that cannot be called, each with the reason.
	notCalled []string

	// inferred is nil until the subject has been probed, and carried has the contracts of the
	// last case that came with others.
	inferred *inference
	carried  *contracts
	// spoiledBy has, for each kind of panic so far, the answer of script.spoiledProcess.
	spoiledBy map[string]bool
	// lasting, if a trial has set it, compares only the results that last.
	lasting *lasting
	// raced, if a trial has set it, names the only methods for the goroutines to call.
	raced []string

	funcs map[methodKey]reflect.Value
	// scratch is for writing results under the scheduler.
	scratch *value.Writer
}

var errorType = reflect.TypeFor[error]()

// New checks a set-up.
func New(s Setup) (*Program, error) {
	tested, err := newMaker("Methods", s.Constructor)
	if err != nil {
		return nil, err
	}
	p := &Program{
		setup: s, subject: tested, model: tested,
		byName: map[string]*method{}, funcs: map[methodKey]reflect.Value{}, spoiledBy: map[string]bool{},
	}
	if s.Invariant != nil {
		p.invariant, err = tested.function("Invariant", *s.Invariant)
		if err != nil {
			return nil, err
		}
		if t := p.invariant.Type(); t.NumOut() != 1 || t.Out(0) != errorType {
			return nil, fmt.Errorf("Invariant needs a func(%v) error, not a %v", tested.typ, t)
		}
	}
	if s.Cleanup != nil {
		if err := tested.setCleanup(*s.Cleanup); err != nil {
			return nil, err
		}
	}
	if s.Model != nil {
		p.model, err = newMaker("Against", *s.Model)
		if err != nil {
			return nil, err
		}
	}
	return p, p.choose()
}

// Outline implements subject.Program.
func (p *Program) Outline() subject.Outline {
	o := subject.Outline{OwnModel: p.ownModel()}
	if len(p.notCalled) > 0 {
		o.Notes = subject.Remarks{"not called": p.notCalled}.Lines()
	}
	for _, m := range p.chosen {
		if m.source != nil {
			continue
		}
		o.Methods = append(o.Methods, m.name)
		if !m.has(borrowed) && !m.closes && !slices.ContainsFunc(m.results, streams) {
			o.Alphabet = append(o.Alphabet, m.plainCall())
		}
	}
	return o
}

func (p *Program) ownModel() bool { return p.model == p.subject }
