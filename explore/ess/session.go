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
	// owedAtFirst is what the bindings owe in a new session.
	owedAtFirst []interp.Owed
}

func newPlan(g *gen.Generator, newTarget func() Target) *plan {
	p := &plan{Generator: g, newTarget: newTarget, initial: interp.Init(g.Spec)}
	for _, v := range g.Spec.Views {
		p.bound = append(p.bound, slices.ContainsFunc(g.Spec.Bindings, func(b *ir.Binding) bool {
			return b.Writes && b.Command.Reaches(v)
		}))
	}
	for _, b := range g.Spec.Bindings {
		p.owedAtFirst = append(p.owedAtFirst, interp.Owed{Binding: b, Incomplete: publishedUnseen(g.Spec, b.Event)})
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
	fixtures fixtures
	secrets  secrets
	// patience is how often something that comes eventually is asked for.
	patience int

	mu sync.Mutex
	// created holds the rows that steps created, and identities the same by label.
	created    []creation
	identities map[int]value.Value
	// owed holds what each binding has to invoke, in the order of the specification.
	owed []interp.Owed
	// forced holds the commands that have been told to take an external outcome.
	forced []*ir.Command
	// needed is the most asks that anything has taken to come.
	needed int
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
	s := &session{
		plan: p, scenario: scenario, now: time.Now().Truncate(time.Second), patience: attempts,
		identities: map[int]value.Value{}, owed: slices.Clone(p.owedAtFirst), shadow: p.initial,
	}
	err := unmutedErr(func() (err error) {
		s.target, s.fixtures, err = begin(p.newTarget, scenario, p.Spec.Fixtures)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot begin a scenario: %w", err)
	}
	for _, pre := range p.Spec.Preconditions {
		if err := s.prepare(pre); err != nil {
			return nil, errors.Join(fmt.Errorf("the precondition %s failed: %w", pre.Command.Name, err), s.close())
		}
	}
	return s, nil
}

func (s *session) prepare(pre ir.Precondition) error {
	call := &interp.Call{Command: pre.Command, Input: pre.Command.Input.Record(pre.Input)}
	if err := s.resolve(call); err != nil {
		return err
	}
	request := CommandRequest{Command: pre.Command.Name, Input: s.spelled(call.Fields(), call.Input),
		Correlation: s.scenario.Correlation}
	if pre.Actor != nil {
		request.Actor = pre.Actor.Name
	}
	got, err := unmuted(func() (CommandResult, error) { return s.target.ExecuteCommand(request) })
	if err != nil {
		return err
	}
	if o := pre.Command.Outcome(got.Outcome); o == nil || o.Refuses() {
		return fmt.Errorf("it answered %q", got.Outcome)
	}
	answer, err := commandAnswer(got)
	s.token = got.Consistency
	s.noteEvents(call, answer, err)
	return err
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
	r := &result{call: call, secrets: &s.secrets}
	switch err := s.resolve(call); {
	case errors.Is(err, errNoSuchRow):
		r.status = notSent
	case err != nil:
		r.fail(err)
	case call.View != nil:
		s.read(r)
	case call.Observe != nil:
		s.observe(r)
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

// errNoSuchRow says that a step names a row that has not been created, whose
// identity no client could know, or a row of another kind than it takes.
var errNoSuchRow = errors.New("the step names a row that no step has created")

// resolve replaces the symbolic values of a call.
func (s *session) resolve(call *interp.Call) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	concrete := func(v value.Value) value.Value {
		switch v.Kind() {
		case value.FromNow:
			return value.OfTime(s.now.Add(time.Duration(v.Seconds()) * time.Second))
		case value.Fixture:
			if s.fixtures.err == nil {
				return s.fixtures.values.Get(v.FixtureName())
			}
			err = s.fixtures.err
		case value.Ref:
			if identity, ok := s.identities[v.Label()]; ok {
				return identity
			}
			err = errNoSuchRow
		}
		return v
	}
	for i, f := range call.Fields() {
		if v := call.Input[i]; v.Contains(value.Value.Symbolic) {
			call.Input[i] = v.Replace(concrete)
			if err == nil && f.Type.Base().Check(call.Input[i]) != nil && v.Kind() == value.Ref {
				err = errNoSuchRow
			}
		}
	}
	call.Caller, call.Context = call.Caller.Replace(concrete), call.Context.Replace(concrete)
	if s.Spec.UsesOneTime {
		s.secrets.send(value.OfList(call.Input), call.Caller, call.Context)
	}
	return err
}

func (s *session) restart() *result {
	r := &result{status: restarted, secrets: &s.secrets}
	t, err := optional[RestartTarget](s.target)
	if err == nil {
		err = unmutedErr(func() error { return t.Restart(s.scenario) })
	}
	// The new process need not know the old one's tokens, nor what that invoked.
	s.token = ""
	for i := range s.owed {
		s.owed[i].Excuse()
	}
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
	r, fault = s.do(st)
	if fault == nil {
		fault = s.catchUp()
	}
	return r, fault
}
