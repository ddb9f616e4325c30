package ess

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/internal/sched"
)

// clockSkew is how far a target's clock may be from the test's.
const clockSkew = 2 * time.Second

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
		p.bound = append(p.bound, slices.ContainsFunc(g.Spec.Bindings, func(b *ir.Binding) bool {
			return b.Writes && slices.ContainsFunc(b.Command.Touches, func(e *ir.Entity) bool { return e == v.Source || slices.Contains(v.Joins, e) })
		}))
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
	sched.Unmute()
	defer sched.Mute()
	return f()
}

func unmutedErr(f func() error) error {
	sched.Unmute()
	defer sched.Mute()
	return f()
}

// open returns a session on a new target that has run the preconditions.
func (p *plan) open(scenario ScenarioContext) (*session, error) {
	sched.Mute()
	defer sched.Unmute()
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
		if s.token = got.Consistency; err != nil {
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
	sched.Mute()
	defer sched.Unmute()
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
// identity of a row that has not been created, which no client could know.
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
	for i, v := range call.Input {
		if v.Contains(value.Value.Symbolic) {
			call.Input[i] = v.Replace(concrete)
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
	if r.fail(err); r.answer != nil {
		s.log = append(s.log, r)
	}
	return r
}

// write performs a command, or establishes a row.
func (s *session) write(st *gen.Step, r *result) {
	call := r.call
	if call.Redeliverable = s.inject; call.Command != nil && call.Command.Replayed() {
		call.Request = "request-" + strconv.Itoa(cmp.Or(st.RetryOf, st.Label))
	}
	s.mu.Lock()
	before := s.returned
	s.overlapped = s.overlapped || s.running > 0
	s.begun, s.running = s.begun+1, s.running+1
	correlation := s.scenario.Correlation
	if s.concurrent {
		correlation += "-" + cmp.Or(call.Request, strconv.Itoa(s.begun))
	}
	s.mu.Unlock()

	got, err := s.send(st, r, correlation)
	if err == nil && r.status == answered {
		r.answer, err = commandAnswer(got)
	}
	if r.fail(err); st.Lose && err == nil && r.status == answered {
		r.status, r.answer = lost, nil
	}
	if r.status == answered && st.Redeliver && err == nil {
		s.redeliver(r, correlation)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running--; s.concurrent {
		call.By.Seq = interp.Unordered
	}
	if r.status != answered || err != nil {
		return
	}
	if s.returned++; s.concurrent {
		call.By.Seq = s.returned
	}
	// A client that saw earlier commands return has a token no older than theirs.
	s.token, s.fresh = got.Consistency, interp.Freshness{Through: before, Last: s.returned}
	if call.Command == nil {
		return
	}
	if o := call.Command.Outcome(got.Outcome); o != nil && o.Effect == ir.Creates && o.IdentityEvent < len(r.answer.Events) {
		if identity := r.answer.Events[o.IdentityEvent].Payload.Get(o.IdentityField.Name); !identity.IsAbsent() {
			key := o.SuppliedIdentity()
			chosen := key == nil || key.Eval(&ir.Env{Input: call.Input, Caller: call.Caller}).IsAbsent()
			s.created = append(s.created, creation{st.Label, o.Entity, identity, chosen})
		}
	}
}

// send makes the requests of a step that writes.
func (s *session) send(st *gen.Step, r *result, correlation string) (CommandResult, error) {
	call := r.call
	if e := call.Establish; e != nil {
		t, err := optional[EntitySetupTarget](s.target)
		request := EntitySetupRequest{e.Name, call.Input[0].Go(), e.Stored().Object(call.Input[1:]).Map(), call.Input[e.State().Index].Text(), correlation}
		if err == nil {
			err = unmutedErr(func() error { return t.EstablishEntity(request) })
		}
		return CommandResult{}, err
	}
	if st.Force != "" {
		err := unmutedErr(func() error {
			return s.target.ConfigureExternalOutcome(ExternalOutcomeControl{st.Command, st.Force, correlation})
		})
		if err != nil {
			r.unforced = true
			return CommandResult{}, fmt.Errorf("forcing %s: %w", st.Force, err)
		}
	}
	if s.Spec.UsesNow {
		if s.holdNow(call) {
			return s.execute(st, r, correlation)
		}
		call.Now = value.OfTime(time.Now().Add(-clockSkew))
		defer func() { call.Until = value.OfTime(time.Now().Add(clockSkew)) }()
	}
	return s.execute(st, r, correlation)
}

func (s *session) holdNow(call *interp.Call) bool {
	holder, ok := s.target.(NowHolder)
	call.Now, call.Until = value.OfTime(s.now), value.OfTime(s.now)
	return ok && !s.concurrent && holder.HoldNow(NowHold{call.Now.Text(), s.scenario.Correlation}) == nil
}

func (s *session) execute(st *gen.Step, r *result, correlation string) (CommandResult, error) {
	call, cmd := r.call, r.call.Command
	if cmd.Awaited {
		return s.await(r, correlation)
	}
	request := CommandRequest{Command: cmd.Name, Actor: st.Actor, Caller: mapOrNil(call.Caller), Input: recordMap(cmd.Input, call.Input), Correlation: correlation}
	halves, interleaved := s.target.(InterleavedTarget)
	return unmuted(func() (CommandResult, error) {
		switch {
		case call.NoInput:
			return executeWithoutInput(s.target, AbsentInputRequest{request.Command, request.Actor, request.Caller, correlation})
		case interleaved && s.concurrent:
			pending := halves.InvokeCommand(request)
			runtime.Gosched()
			return pending.Complete()
		}
		return s.target.ExecuteCommand(request)
	})
}

func recordMap(fields ir.Fields, record []value.Value) map[string]Node {
	m := make(map[string]Node, len(fields))
	for i, f := range fields {
		if !record[i].IsAbsent() {
			m[f.Name] = record[i].Go()
		}
	}
	return m
}

// await lets the system send a command, and takes the input that it chose.
func (s *session) await(r *result, correlation string) (CommandResult, error) {
	call, cmd := r.call, r.call.Command
	key := cmd.Subject.Key.Index
	instance := call.Input[key]
	request := AwaitRequest{Command: cmd.Name, Instance: instance.Go(), Within: cmd.AwaitWithin, Correlation: correlation}
	answer, err := unmuted(func() (AwaitAnswer, error) { return awaitOutcome(s.target, request) })
	if err != nil || !answer.Reached {
		r.status = notSent
		return CommandResult{}, err
	}
	input, err := value.From(answer.Input)
	if call.Input = cmd.Input.Record(input); err == nil && !value.Same(call.Input[key], instance) {
		err = fmt.Errorf("awaited for %v, the system sent the command for %v", instance, call.Input[key])
	}
	return answer.Result, cmp.Or(err, cmd.Input.Check(input))
}

func (s *session) redeliver(r *result, correlation string) {
	for _, e := range r.answer.Events {
		if event := ir.Find(s.Spec.Events, e.Name); event != nil && gen.Redeliverable(event) {
			switch err := unmutedErr(func() error { return s.target.RedeliverEvent(RedeliveryRequest{e.Name, correlation}) }); {
			case errors.Is(err, ErrUnsupported):
				r.gap = "redelivering " + e.Name + ": " + err.Error()
			case err != nil:
				r.answer = &interp.Answer{Failed: "redelivering " + e.Name + ": " + err.Error()}
				return
			default:
				r.redelivered = append(r.redelivered, event)
			}
		}
	}
}

// read reads a view. One that may lag is read again while no command runs, until
// it has caught up with the shadow. Only if it never does is the read marked as
// one that must be current, so the shadow can save attempts but cannot blame.
func (s *session) read(r *result) {
	call, v := r.call, r.call.View
	request := ViewRequest{View: v.Name, Correlation: s.scenario.Correlation}
	if call.Actor != nil {
		request.Actor = call.Actor.Name
	}
	s.mu.Lock()
	quiet, begun := s.running == 0, s.begun
	if v.ReadYourWrites {
		if request.AtLeast, call.Fresh = s.token, s.fresh; s.token == "" {
			call.Fresh = interp.Freshness{Through: s.returned}
		}
	}
	s.mu.Unlock()
	call.Fresh.Current = s.linearizableViews
	lags := s.bound[v.Index] || !v.ReadYourWrites && !s.linearizableViews
	settled := *call
	settled.Fresh = interp.Freshness{Current: true, Settled: true}
	for left := attempts; ; left-- {
		request.Params, request.Deadline.Attempts = recordMap(v.Params, call.Input), left
		got, err := unmuted(func() (ViewResult, error) { return s.target.QueryView(request) })
		if err == nil {
			r.answer, err = viewAnswer(v, got)
		}
		if r.fail(err); err != nil || !lags || !quiet {
			return
		}
		overtaken, caughtUp, trusted := s.compare(&settled, r.answer, begun)
		switch {
		case overtaken || caughtUp:
			r.judged = caughtUp && !s.bound[v.Index]
			return
		case left == 1:
			r.call = &settled
			return
		}
		pause(left, trusted)
	}
}

// compare reports whether a command has begun since a read did, whether the
// shadow accepts the read, and whether the shadow is known to be right.
func (s *session) compare(read *interp.Call, got *interp.Answer, begun int) (overtaken, accepted, trusted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun != begun {
		return true, false, false
	}
	if s.catchUp() != nil || s.shadow == nil {
		return false, false, false
	}
	_, err := s.shadow.Step(read, got)
	return false, err == nil, !s.overlapped
}

// pause comes between two attempts. A target that needs time should wait, but
// one that does not gets a quarter of a second before it is blamed. Real time is
// spent only if the view is known to be behind.
func pause(left int, behind bool) {
	const sleeps = 8
	sched.Unmute()
	defer sched.Mute()
	switch n := sleeps + 1 - left; {
	case n >= 0 && sched.Available():
		time.Sleep(100 * time.Millisecond << n)
	case n >= 0 && behind:
		time.Sleep(time.Millisecond << n)
	default:
		runtime.Gosched()
	}
}

// catchUp steps the shadow through the log, and returns why a result did not fit.
func (s *session) catchUp() (err error) {
	for i := 0; i < len(s.log) && s.shadow != nil; i++ {
		s.shadow, err = s.log[i].step(s.shadow)
	}
	s.log = s.log[:0]
	return err
}
