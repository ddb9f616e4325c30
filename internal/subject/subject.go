// Package subject says what a check can test, and runs scenarios of calls.
//
// A [Subject] is either a function or a [Program], which takes calls. This package turns a scenario
// of such calls into a body for package run: it starts a goroutine for each lane, keeps the history,
// and has the program's [Script] judge that.
package subject

import (
	"errors"
	"iter"
	"slices"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/run/function"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A Subject is what a check tests.
type Subject interface {
	// These are as in [Program].
	Outline() Outline
	Draw(t *rapid.T, env *Env, size int) scenario.Case
	Simpler(s scenario.Scenario) iter.Seq[scenario.Scenario]

	// Binder returns a case as a runner takes it.
	Binder(c scenario.Case, env *Env) run.Binder
	// Inspect describes a case without running it, or says why it does not fit the subject.
	Inspect(c scenario.Case, settings Settings) (Inspection, error)
}

// An Inspection is what is known of a case without running it.
type Inspection struct {
	// Calls has the text of each, by its number.
	Calls []string
	// Private is as in report.Timeline.
	Private bool
}

// OfProgram returns the subject that runs scenarios of a program's calls. It hands on the error
// with which the program was made.
func OfProgram(p Program, err error) (Subject, error) { return calls{p}, err }

type calls struct{ Program }

func (s calls) Binder(c scenario.Case, env *Env) run.Binder {
	return func(plan run.Plan) (run.Body, error) {
		c.Plan = plan
		return newBody(s.Program, c, env)
	}
}

func (s calls) Inspect(c scenario.Case, settings Settings) (Inspection, error) {
	if len(c.Scenario.Calls()) == 0 {
		return Inspection{}, errors.New("it has no calls")
	}
	script, err := s.Bind(c, &Env{Settings: settings})
	if err != nil {
		return Inspection{}, err
	}
	inspection := Inspection{Private: script.Traits().DescribePanic != nil}
	for n := range c.Scenario.Calls() {
		inspection.Calls = append(inspection.Calls, script.Describe(n))
	}
	return inspection, nil
}

// OfFunction returns the subject that runs a function.
func OfFunction(f function.Function) Subject { return oneFunction{function: f} }

// OfTest returns the subject that runs a test. If only workers have the test, f may be nil.
func OfTest(f function.Function) Subject { return oneFunction{function: f, test: true} }

type oneFunction struct {
	function function.Function
	test     bool
}

func (s oneFunction) Outline() Outline { return Outline{Function: true, Test: s.test} }

func (oneFunction) Draw(t *rapid.T, _ *Env, _ int) scenario.Case {
	return scenario.Case{Plan: DrawPlan(t)}
}

func (oneFunction) Simpler(scenario.Scenario) iter.Seq[scenario.Scenario] {
	return slices.Values([]scenario.Scenario(nil))
}

func (s oneFunction) Binder(_ scenario.Case, env *Env) run.Binder {
	return s.function.Binder(&env.Options)
}

func (oneFunction) Inspect(c scenario.Case, _ Settings) (Inspection, error) {
	if len(c.Scenario.Calls()) > 0 {
		return Inspection{}, errors.New("it has calls, and the subject is a function")
	}
	return Inspection{}, nil
}
