// Package body makes a subject of a function that starts goroutines of its own.
package body

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/sched"
)

// A Program runs the function with a new State in each execution. It implements
// engine.Program and engine.Script.
type Program func(*State)

// Draw implements engine.Program.
func (Program) Draw(t *rapid.T, _ *engine.Env, _ int) scenario.Case {
	return scenario.Case{Scenario: scenario.Scenario{Prefix: []scenario.Call{{Method: "func"}}}, Seed: engine.DrawSeed(t)}
}

// Simpler implements engine.Program.
func (Program) Simpler(scenario.Scenario) iter.Seq[scenario.Scenario] {
	return slices.Values([]scenario.Scenario(nil))
}

// Alphabet implements engine.Program.
func (Program) Alphabet() []scenario.Call { return nil }

// Concurrent implements engine.Program.
func (Program) Concurrent(scenario.Call) bool { return false }

// Notes implements engine.Program.
func (Program) Notes() []string { return nil }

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

// A State is what an explore.T holds. Its methods take no steps, and are safe from
// any goroutine.
type State struct {
	mu       sync.Mutex
	failed   bool
	message  string
	log      []string
	helpers  []string
	cleanups []func()
	ctx      context.Context
	cancel   context.CancelFunc
	ended    bool
}

func (s *State) lock() (unlock func()) {
	sched.Mute()
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		sched.Unmute()
	}
}

// maxLog is how many lines of an execution's log are kept.
const maxLog = 50

// Log keeps what format returns, and fails the execution if told to.
func (s *State) Log(fail bool, format func() string) {
	sched.Mute()
	defer sched.Unmute()
	text := strings.TrimRight(format(), "\n")
	var pcs [16]uintptr
	callers := report.Resolve(pcs[:runtime.Callers(2, pcs[:])]).User
	defer s.lock()()
	if at := slices.IndexFunc(callers, func(p report.Place) bool { return !slices.Contains(s.helpers, p.Function) }); at >= 0 {
		text = fmt.Sprintf("%s: %s", callers[at], text)
	}
	if fail && !s.failed {
		s.failed, s.message = true, text
	}
	if len(s.log) < maxLog {
		s.log = append(s.log, text)
	}
}

// Failed reports whether the execution has failed.
func (s *State) Failed() bool {
	defer s.lock()()
	return s.failed
}

// Helper leaves the function at pc out of the places in the log.
func (s *State) Helper(pc uintptr) {
	defer s.lock()()
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	if !slices.Contains(s.helpers, frame.Function) {
		s.helpers = append(s.helpers, frame.Function)
	}
}

// Cleanup has f called when the function ends.
func (s *State) Cleanup(f func()) {
	defer s.lock()()
	s.cleanups = append(s.cleanups, f)
}

// Context returns a context that is cancelled when the function ends.
func (s *State) Context() context.Context {
	defer s.lock()()
	if s.ctx == nil {
		if s.ctx, s.cancel = context.WithCancel(context.Background()); s.ended {
			s.cancel()
		}
	}
	return s.ctx
}

// end cancels the context and runs the clean-ups, the last first.
func (s *State) end() {
	unlock := s.lock()
	next := s.cancel
	if s.cancel = nil; next == nil && len(s.cleanups) > 0 {
		last := len(s.cleanups) - 1
		next, s.cleanups = s.cleanups[last], s.cleanups[:last]
	}
	s.ended = next == nil
	unlock()
	if next != nil {
		defer s.end() // even if it calls Fatal
		next()
	}
}
