package methods

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// maxCalls is the most calls in a scenario: the model keeps a bit for each.
const maxCalls = 60

// A script is a scenario bound to the program. It implements subject.Script.
type script struct {
	program   *Program
	contracts *contracts
	env       *subject.Env
	// origin is the case that it was bound from.
	origin scenario.Case

	calls []call
	slots int
	// hasHandles says that there are contexts or callbacks, hasSources that results are used
	// as arguments, and sleeps that there is a step that lets time pass.
	hasHandles, hasSources, sleeps bool
	// probing says that it runs only once, so that nothing is worth preparing.
	probing bool

	// judges has one judge for the histories in which time counts, and one for the rest.
	// The last history went to judge.
	judges [2]*judge
	judge  *judge
	// results serves each execution in turn.
	results []result
	// called has a bit for each call that has been made, and served for each that has returned no error.
	called, served callSet
}

var errAvoided = errors.New("it calls a method that the subject does not allow once it is closed")

// Bind implements subject.Program.
func (p *Program) Bind(c scenario.Case, env *subject.Env) (subject.Script, error) {
	calls := c.Scenario.Calls()
	if len(calls) > maxCalls {
		return nil, fmt.Errorf("a scenario may have at most %d calls, not %d", maxCalls, len(calls))
	}
	all, err := p.contractsOf(c.Contracts)
	if err != nil {
		return nil, err
	}
	s, err := p.bind(calls, all, env)
	if err != nil {
		return nil, err
	}
	s.origin = c
	for n := range s.calls {
		s.calls[n].sequential = n < len(c.Scenario.Prefix) || n >= len(calls)-len(c.Scenario.Suffix)
	}
	if closer := s.closerMisused(); closer != nil && !closer.named {
		return nil, errAvoided
	}
	return s, nil
}

func (p *Program) bind(calls []scenario.Call, all *contracts, env *subject.Env) (*script, error) {
	s := &script{program: p, contracts: all, env: env, calls: make([]call, len(calls))}
	for n := range calls {
		c, err := p.bindCall(calls[n], all)
		if err != nil {
			return nil, err
		}
		c.number = n
		s.calls[n] = c
		s.sleeps = s.sleeps || c.Method == scenario.Sleep
		s.hasHandles = s.hasHandles || c.isSignal() ||
			c.method != nil && (c.method.has(cancelled) || c.method.has(callback))
	}
	s.linkSources()
	s.assignSlots()
	return s, nil
}

// closerMisused returns a method that closes, if the scenario may call after it one that cannot follow it.
func (s *script) closerMisused() *method {
	for n := range s.calls {
		closer := &s.calls[n]
		if closer.method == nil || !closer.method.closes {
			continue
		}
		for _, other := range s.calls[min(n, len(s.origin.Scenario.Prefix)):] {
			if other.method != closer.method && slices.Contains(closer.contract.Avoids, other.Method) {
				return closer.method
			}
		}
	}
	return nil
}

// cleansUp reports whether instances of m have a clean-up.
func (s *script) cleansUp(m *maker) bool { return m.cleanup.IsValid() || s.closerOf(m) != "" }

// closerOf returns the method that the clean-up of m's instances is, or "".
func (s *script) closerOf(m *maker) string {
	if m.closer == "" && m == s.program.subject && s.program.setup.Cleanup == nil && s.contracts.Cleanup != "" {
		if _, exists := m.typ.MethodByName(s.contracts.Cleanup); exists {
			return s.contracts.Cleanup
		}
	}
	return m.closer
}

// Traits implements subject.Script.
func (s *script) Traits() subject.Traits {
	p := s.program
	holdsCallback := slices.ContainsFunc(s.calls, func(c call) bool { return len(c.held()) > 0 })
	return subject.Traits{
		Invariant: p.invariant.IsValid(),
		// What is called after Close may start again what it has ended.
		Cleanup: s.cleansUp(p.subject) && s.closerMisused() == nil,
		// On real threads a slow call looks blocked, so there it takes a model
		// that has been seen to block, or a callback that is held.
		MayBlock: !s.env.Stress || holdsCallback || s.contracts.Blocks || s.contracts.guessed,
	}
}

// Describe implements subject.Script.
func (s *script) Describe(n int) string { return s.calls[n].String() }
