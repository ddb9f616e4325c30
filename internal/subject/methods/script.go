package methods

import (
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// maxCalls is the most calls in a scenario: the model keeps a bit for each.
const maxCalls = 60

// A script is a scenario bound to the program. It implements subject.Script.
type script struct {
	*Program
	env     *subject.Env
	seed    uint64
	patient bool

	calls      []call
	slots      int
	hasHandles bool
	// These have a bit for each call: one that is not atomic, one that has been made,
	// and one that has returned no error.
	loose, called, served uint64

	// judge is for the last history, and spare for those that differ from it in being timeless.
	judge, spare *judge
	// results serves each execution in turn.
	results []result
	// beforeFill, if set, is called before each part of a fill.
	beforeFill func(w subject.World, call int)
}

// Bind implements subject.Program.
func (p *Program) Bind(c scenario.Case, env *subject.Env) (subject.Script, error) {
	calls := c.Scenario.Calls()
	if len(calls) > maxCalls {
		return nil, fmt.Errorf("a scenario may have at most %d calls, not %d", maxCalls, len(calls))
	}
	s, err := p.bind(calls, env)
	if err != nil {
		return nil, err
	}
	s.seed, s.patient = c.Seed, c.Patient
	s.judge = newJudge(s, variant{salt: 1})
	for n := range s.calls {
		s.calls[n].apart = n < len(c.Scenario.Prefix) || n >= len(calls)-len(c.Scenario.Suffix)
		if m := s.calls[n].method; m != nil && (m.loose && !m.snapshot || m.sweeps && s.severalKeys()) {
			s.loose |= 1 << n
		}
	}
	return s, nil
}

func (p *Program) bind(calls []scenario.Call, env *subject.Env) (*script, error) {
	s := &script{Program: p, env: env, calls: make([]call, len(calls))}
	for n := range calls {
		c, err := p.bindCall(calls[n], env.Stress)
		if err != nil {
			return nil, err
		}
		s.hasHandles = s.hasHandles || c.Method == cancelStep || c.Method == finishStep ||
			c.method != nil && (c.method.has(cancelled) || c.method.has(callback))
		c.number = n
		s.calls[n] = c
	}
	s.assignSlots()
	return s, nil
}

// Traits implements subject.Script.
func (s *script) Traits() subject.Traits {
	return subject.Traits{
		Invariant: s.invariant.IsValid(),
		Cleanup:   s.subject.cleansUp() && !s.mayRestart(),
		// On real threads a slow call looks blocked, so there it takes a model
		// that has been seen to block, or a callback that is held.
		MayBlock: !s.env.Stress || s.learn(s.env).blocks || slices.ContainsFunc(s.calls, func(c call) bool { return len(c.held()) > 0 }),
	}
}

// mayRestart reports whether the scenario closes the subject itself, and may start it again.
func (s *script) mayRestart() bool {
	return slices.ContainsFunc(s.calls, func(c call) bool { return c.Method == s.subject.closer }) &&
		slices.ContainsFunc(s.calls, func(c call) bool { return starterName.MatchString(c.Method) })
}

// Describe implements subject.Script.
func (s *script) Describe(n int) string { return s.calls[n].String() }
