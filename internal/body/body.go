// Package body makes a subject of a function that starts goroutines of its own.
package body

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/sched"
)

// A Program runs the function with a new State in each execution. It implements
// engine.Program and engine.Script.
type Program func(*State)

// Outline implements engine.Program.
func (Program) Outline() engine.Outline { return engine.Outline{Whole: true} }

// Draw implements engine.Program.
func (Program) Draw(t *rapid.T, _ *engine.Env, _ int) scenario.Case {
	return scenario.Case{Scenario: scenario.Scenario{Prefix: []scenario.Call{{Method: "func"}}}, Seed: engine.DrawSeed(t)}
}

// Simpler implements engine.Program.
func (Program) Simpler(scenario.Scenario) iter.Seq[scenario.Scenario] {
	return slices.Values([]scenario.Scenario(nil))
}

// Bind implements engine.Program.
func (p Program) Bind(c scenario.Case, _ *engine.Env) (engine.Script, error) {
	if s := c.Scenario; len(s.Calls()) != 1 || len(s.Prefix) != 1 || s.Prefix[0].Method != "func" {
		return nil, errors.New("it has calls, and the subject is a function")
	}
	return p, nil
}

// Traits implements engine.Script.
func (Program) Traits() engine.Traits { return engine.Traits{Cleanup: true, Whole: true} }

// New implements engine.Script.
func (p Program) New(engine.World) (engine.Instance, error) { return instance{p, new(State)}, nil }

// Describe implements engine.Script.
func (Program) Describe(int) string { return "the function" }

// Judge implements engine.Script.
func (Program) Judge(h *engine.History, inst engine.Instance) (*engine.Finding, error) {
	s := inst.(instance).state
	defer s.lock()()
	switch {
	case s.failed:
		return &engine.Finding{Kind: report.Assertion, Call: -1, Message: s.message}, nil
	case h.Calls[0].Pending() && !s.ended:
		return &engine.Finding{Kind: report.Deadlock, Call: -1, Message: "the function never returned"}, nil
	}
	return nil, nil
}

// Explain implements engine.Script.
func (Program) Explain(f *engine.Finding, _ *engine.History, inst engine.Instance) error {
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
	sched.Unmute()
	defer sched.Mute()
	defer inst.state.end()
	inst.run(inst.state)
	return nil
}
