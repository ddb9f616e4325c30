// Package typed makes a subject of functions that the user writes, with a
// model.Model as its model.
package typed

import (
	"context"
	"errors"
	"iter"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/model"
)

// ErrUnknown is explore.ErrUnknown.
var ErrUnknown = errors.New("the result of the call is unknown")

// A Setup has the fields of explore.Calls, which documents them.
type Setup[Sys, S, I, O any] struct {
	New       func() (Sys, error)
	Inputs    *rapid.Generator[I]
	Scenarios *rapid.Generator[scenario.Of[I]]
	Do        func(ctx context.Context, sys Sys, in I) (O, error)
	Model     model.Model[S, I, O]
	Simplify  func(in I) []I
	Fits      func(in I) error
	Invariant func(sys Sys) error
	Cleanup   func(sys Sys) error

	DescribePanic func(value any) string

	Why    func(s S, in I, out O) string
	Labels func(in I, out O) []string
	Goals  []string
	First  []scenario.Of[I]
}

// A Program is a checked Setup. It implements subject.Program.
type Program[Sys, S, I, O any] struct {
	Setup[Sys, S, I, O]
	first []scenario.Scenario
}

// New checks a set-up.
func New[Sys, S, I, O any](s Setup[Sys, S, I, O]) (*Program[Sys, S, I, O], error) {
	switch {
	case s.New == nil || s.Do == nil:
		return nil, errors.New("Calls needs both New and Do")
	case (s.Inputs == nil) == (s.Scenarios == nil):
		return nil, errors.New("Calls needs either Inputs or Scenarios")
	}
	p := &Program[Sys, S, I, O]{Setup: s}
	for _, inputs := range s.First {
		calls, err := encodeAll(inputs)
		if err != nil {
			return nil, err
		}
		p.first = append(p.first, calls)
	}
	return p, s.Model.Validate()
}

// Outline implements subject.Program.
func (p *Program[Sys, S, I, O]) Outline() subject.Outline {
	return subject.Outline{First: p.first, Goals: p.Goals}
}

// Draw implements subject.Program.
func (p *Program[Sys, S, I, O]) Draw(t *rapid.T, env *subject.Env, size int) scenario.Case {
	var inputs scenario.Of[I]
	if p.Scenarios != nil {
		inputs = p.Scenarios.Draw(t, "scenario")
	} else {
		inputs = subject.Lay(t, env, size, func(t *rapid.T, _ subject.Part) I { return p.Inputs.Draw(t, "input") })
	}
	calls, err := encodeAll(inputs)
	if err != nil {
		panic(err) // as a generator does
	}
	return scenario.Case{Scenario: calls, Plan: subject.DrawPlan(t)}
}

// Simpler implements subject.Program.
func (p *Program[Sys, S, I, O]) Simpler(s scenario.Scenario) iter.Seq[scenario.Scenario] {
	return func(yield func(scenario.Scenario) bool) {
		for n, call := range s.Calls() {
			in, err := decode[I](call)
			if err != nil || p.Simplify == nil {
				return
			}
			for _, simpler := range p.Simplify(in) {
				args, err := encode(simpler)
				if err == nil && !yield(scenario.Edit(s, n, func(c *scenario.Call) { c.Args = args })) {
					return
				}
			}
		}
	}
}
