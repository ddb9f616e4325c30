package ess

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/internal/sim"
)

// A plan is what the sessions of one test share.
type plan struct {
	*gen.Generator
	newTarget func() Target
	initial   interp.State
	// concurrent says that steps may overlap. The other two are options.
	concurrent, linearizableViews, inject bool
	// bound says of each view whether bindings write to what it shows.
	bound []bool
}

func newPlan(g *gen.Generator, newTarget func() Target) *plan {
	p := &plan{Generator: g, newTarget: newTarget, initial: interp.Init(g.Spec)}
	for _, v := range g.Spec.Views {
		p.bound = append(p.bound, slices.ContainsFunc(g.Spec.Bindings, func(b *ir.Binding) bool { return b.Writes && b.Command.Reaches(v) }))
	}
	return p
}

// A session performs generated steps on one target. It turns what is symbolic
// in a step into what the target chose, and each answer into a result that the
// model can judge with nothing else.
//
// Its methods run muted, so that only the target's own code takes steps under
// the scheduler.
type session struct {
	*plan
	target   Target
	scenario ScenarioContext
	now      time.Time

	mu sync.Mutex
	// created holds the rows that steps created, by label.
	created []creation
	// begun and returned count commands, and running those in between.
	begun, returned, running int
	// token is that of the last command to return, and fresh what it promises.
	token string
	fresh interp.Freshness

	// The shadow is the model after the results so far, in the order in which
	// they returned, but for those in log. It is nil once one did not fit.
	shadow     interp.State
	log        []*result
	overlapped bool
}

type creation struct {
	label    int
	entity   *ir.Entity
	identity value.Value
	// chosen says that the target chose the identity.
	chosen bool
}

// unmuted runs the target's code.
func unmuted[T any](f func() (T, error)) (T, error) {
	sim.Unmute()
	defer sim.Mute()
	return f()
}

func unmutedErr(f func() error) error {
	sim.Unmute()
	defer sim.Mute()
	return f()
}

// open returns a session on a new target that has run the preconditions.
func (p *plan) open(scenario ScenarioContext) (*session, error) {
	sim.Mute()
	defer sim.Unmute()
	s := &session{plan: p, scenario: scenario, now: time.Now().Truncate(time.Second), shadow: p.initial}
	var err error
	if s.target, err = unmuted(func() (Target, error) { return begin(p.newTarget, scenario) }); err != nil {
		return nil, fmt.Errorf("cannot begin a scenario: %w", err)
	}
	for _, pre := range p.Spec.Preconditions {
		request := CommandRequest{Command: pre.Command.Name, Input: pre.Input.Map(), Correlation: scenario.Correlation}
		if pre.Actor != nil {
			request.Actor = pre.Actor.Name
		}
		got, err := unmuted(func() (CommandResult, error) { return s.target.ExecuteCommand(request) })
		if o := pre.Command.Outcome(got.Outcome); err == nil && (o == nil || o.Refuses()) {
			err = fmt.Errorf("it answered %q", got.Outcome)
		}
		s.token = got.Consistency
		if err != nil {
			return nil, errors.Join(fmt.Errorf("the precondition %s failed: %w", pre.Command.Name, err), s.close())
		}
	}
	return s, nil
}

func (s *session) close() error {
	if err := s.target.EndScenario(s.scenario); err != nil {
		return fmt.Errorf("EndScenario: %w", err)
	}
	return nil
}

// do performs a step. The error is for a step that the specification lacks.
func (s *session) do(st *gen.Step) (*result, error) {
	sim.Mute()
	defer sim.Unmute()
	if st.Restart {
		return s.restart(), nil
	}
	call, err := st.Call(s.Spec)
	if err != nil {
		return nil, err
	}
	r := &result{call: call}
	switch {
	case !s.resolve(call):
		r.status = notSent
	case call.View != nil:
		s.read(r)
	default:
		s.write(st, r)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r.created = s.created
	if !r.judged {
		s.log = append(s.log, r)
	}
	return r, nil
}

// resolve replaces the symbolic values of a call. It reports false if one is the
// identity of a row that has not been created, which no client could know, or of a
// row of another kind than the call takes.
func (s *session) resolve(call *interp.Call) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := true
	concrete := func(v value.Value) value.Value {
		switch v.Kind() {
		case value.FromNow:
			return value.OfTime(s.now.Add(time.Duration(v.Seconds()) * time.Second))
		case value.Ref:
			if i := slices.IndexFunc(s.created, func(c creation) bool { return c.label == v.Label() }); i >= 0 {
				return s.created[i].identity
			}
			known = false
		}
		return v
	}
	for i, f := range call.Fields() {
		if v := call.Input[i]; v.Contains(value.Value.Symbolic) {
			call.Input[i] = v.Replace(concrete)
			known = known && f.Type.Check(call.Input[i]) == nil
		}
	}
	call.Caller = call.Caller.Replace(concrete)
	return known
}

func (s *session) restart() *result {
	r := &result{status: restarted}
	t, err := optional[RestartTarget](s.target)
	if err == nil {
		err = unmutedErr(func() error { return t.Restart(s.scenario) })
	}
	// The new process need not know the old one's tokens.
	s.token = ""
	r.fail(err)
	if r.answer != nil {
		s.log = append(s.log, r)
	}
	return r
}

// catchUp steps the shadow through the log, and returns why a result did not fit.
func (s *session) catchUp() (err error) {
	for i := 0; i < len(s.log) && s.shadow != nil; i++ {
		s.shadow, err = s.log[i].step(s.shadow)
	}
	s.log = s.log[:0]
	return err
}

// check performs a step. The fault is why the model does not accept its result.
func (s *session) check(st *gen.Step) (r *result, fault error) {
	if r, fault = s.do(st); fault == nil {
		fault = s.catchUp()
	}
	return r, fault
}
