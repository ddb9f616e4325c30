// Package body makes a subject of a function that starts goroutines of its own.
package body

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A Program runs the function with a new State in each execution. It implements
// subject.Program and subject.Script.
type Program func(*State)

// Outline implements subject.Program.
func (Program) Outline() subject.Outline { return subject.Outline{Whole: true} }

// Draw implements subject.Program.
func (Program) Draw(t *rapid.T, _ *subject.Env, _ int) scenario.Case {
	return scenario.Case{Scenario: scenario.Scenario{Prefix: []scenario.Call{{Method: "func"}}}, Seed: subject.DrawSeed(t)}
}

// Simpler implements subject.Program.
func (Program) Simpler(scenario.Scenario) iter.Seq[scenario.Scenario] {
	return slices.Values([]scenario.Scenario(nil))
}

// Bind implements subject.Program.
func (p Program) Bind(c scenario.Case, _ *subject.Env) (subject.Script, error) {
	if s := c.Scenario; len(s.Calls()) != 1 || len(s.Prefix) != 1 || s.Prefix[0].Method != "func" {
		return nil, errors.New("it has calls, and the subject is a function")
	}
	return p, nil
}

// Traits implements subject.Script.
func (Program) Traits() subject.Traits { return subject.Traits{Cleanup: true, Whole: true} }

// New implements subject.Script.
func (p Program) New(subject.World) (subject.Instance, error) { return instance{p, new(State)}, nil }

// Describe implements subject.Script.
func (Program) Describe(int) string { return "the function" }

// Judge implements subject.Script.
func (Program) Judge(h *subject.History, inst subject.Instance) (*subject.Finding, error) {
	s := inst.(instance).state
	defer s.lock()()
	switch {
	case s.failed:
		return &subject.Finding{Kind: report.Assertion, Call: -1, Message: s.message}, nil
	case h.Calls[0].Pending() && !s.ended:
		return &subject.Finding{Kind: report.Deadlock, Call: -1, Message: "the function never returned"}, nil
	}
	return nil, nil
}

// Explain implements subject.Script.
func (Program) Explain(f *subject.Finding, _ *subject.History, inst subject.Instance) error {
	s := inst.(instance).state
	defer s.lock()()
	if len(s.log) > 1 || len(s.log) == 1 && s.log[0] != f.Message {
		f.Details = append(f.Details, strings.Join(s.log, "\n"))
	}
	return nil
}

type instance struct {
	run   Program
	state *State
}

func (instance) Skip(int) bool     { return false }
func (instance) Returned(int)      {}
func (instance) Result(int) string { return "" }
func (instance) Invariant() error  { return nil }
func (instance) Unblock()          {}
func (instance) Cleanup() error    { return nil }

func (inst instance) Do(int) error {
	sim.Unmute()
	defer sim.Mute()
	defer inst.state.end()
	inst.run(inst.state)
	return nil
}
