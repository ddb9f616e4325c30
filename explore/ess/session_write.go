package ess

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// clockSkew is how far a target's clock may be from the test's.
const clockSkew = 2 * time.Second

// write performs a command, establishes a row or delivers an event.
func (s *session) write(st *gen.Step, r *result) {
	call := r.call
	call.Redeliverable = s.inject
	if call.Command != nil && call.Command.Replayed() {
		call.Request = "request-" + strconv.Itoa(cmp.Or(st.RetryOf, st.Label))
	}
	s.mu.Lock()
	before := s.returned
	s.overlapped = s.overlapped || s.running > 0
	s.begun, s.running = s.begun+1, s.running+1
	if st.Force != "" && !slices.Contains(s.forced, call.Command) {
		s.forced = append(s.forced, call.Command)
	}
	correlation := s.scenario.Correlation
	if s.concurrent {
		correlation += "-" + cmp.Or(call.Request, strconv.Itoa(s.begun))
	}
	s.mu.Unlock()

	got, err := s.send(st, r, correlation)
	if err == nil && r.status == answered {
		r.answer, err = s.accept(call.Command, got)
	}
	seen := r.answer
	r.fail(err)
	if st.Lose && err == nil && r.status == answered {
		r.status, r.answer = lost, nil
	}
	if r.status == answered && st.Redeliver && err == nil {
		s.redeliver(r, correlation)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
	s.noteEvents(call, seen, err)
	if s.concurrent {
		call.By.Seq = interp.Unordered
	}
	if r.status != answered || err != nil || call.Deliver != nil { // a delivery gives no token
		return
	}
	s.returned++
	if s.concurrent {
		call.By.Seq = s.returned
	}
	// A client that saw earlier commands return has a token no older than theirs.
	s.token, s.fresh = got.Consistency, interp.Freshness{Through: before, Last: s.returned}
	if call.Command == nil {
		return
	}
	if o := call.Command.Outcome(got.Outcome); o != nil && o.Effect == ir.Creates &&
		o.IdentityEvent < len(r.answer.Events) {
		if identity := r.answer.Events[o.IdentityEvent].Payload.Get(o.IdentityField.Name); !identity.IsAbsent() {
			key := o.SuppliedIdentity()
			chosen := key == nil || key.Eval(&ir.Env{Input: call.Input, Caller: call.Caller}).IsAbsent()
			s.created, s.identities[st.Label] = append(s.created,
				creation{st.Label, o.Entity, identity, chosen}), identity
		}
	}
}

// accept converts the result of a command, which is nil for another step, and checks
// in it what the model does not.
func (s *session) accept(cmd *ir.Command, got CommandResult) (*interp.Answer, error) {
	answer, err := commandAnswer(got)
	if err == nil && s.Spec.UsesOneTime && cmd != nil {
		var oneTime []string
		if o := cmd.Outcome(got.Outcome); o != nil {
			oneTime = ir.Names(o.OneTime)
		}
		err = s.secrets.checkAnswer(answer, oneTime)
	}
	if err == nil && s.Spec.UsesPresence {
		err = checkAnswerPresence(s.Spec, cmd, answer)
	}
	return answer, err
}

// send makes the requests of a step that writes.
func (s *session) send(st *gen.Step, r *result, correlation string) (CommandResult, error) {
	call := r.call
	if e := call.Establish; e != nil {
		t, err := optional[EntitySetupTarget](s.target)
		request := EntitySetupRequest{e.Name, call.Input[0].Go(), s.spelled(e.Stored(), call.Input[1:]),
			call.Input[e.State().Index].Text(), correlation}
		if err == nil {
			err = unmutedErr(func() error { return t.EstablishEntity(request) })
		}
		return CommandResult{}, err
	}
	if b := call.Deliver; b != nil {
		payload, context := s.spelled(b.Event.Fields, call.Input), s.spelled(b.Context, b.Context.Record(call.Context))
		request := EventDeliveryRequest{b.Event.Name, b.Authority, payload, context, correlation}
		return CommandResult{}, unmutedErr(func() error { return deliverEvent(s.target, request) })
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
	request := CommandRequest{Command: cmd.Name, Actor: st.Actor, Caller: mapOrNil(call.Caller),
		Input: s.spelled(cmd.Input, call.Input), Correlation: correlation}
	halves, interleaved := s.target.(InterleavedTarget)
	return unmuted(func() (CommandResult, error) {
		switch {
		case call.NoInput:
			return executeWithoutInput(s.target,
				AbsentInputRequest{request.Command, request.Actor, request.Caller, correlation})
		case interleaved && s.concurrent:
			pending := halves.InvokeCommand(request)
			runtime.Gosched()
			return pending.Complete()
		}
		return s.target.ExecuteCommand(request)
	})
}

// spelled returns a record as a target is given it.
func (s *session) spelled(fields ir.Fields, record []value.Value) map[string]Node {
	if s.Spec.UsesPresence {
		return fields.Spell(fields.Object(record)).Map()
	}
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
	request := AwaitRequest{Command: cmd.Name, Instance: instance.Go(), Within: cmd.AwaitWithin,
		Correlation: correlation}
	answer, err := unmuted(func() (AwaitAnswer, error) { return awaitOutcome(s.target, request) })
	if err != nil || !answer.Reached {
		r.status = notSent
		return CommandResult{}, err
	}
	input, err := value.From(answer.Input)
	call.Input = cmd.Input.Record(input)
	if err == nil && !value.Same(call.Input[key], instance) {
		err = fmt.Errorf("awaited for %v, the system sent the command for %v", instance, call.Input[key])
	}
	return answer.Result, cmp.Or(err, cmd.Input.Check(input))
}

func (s *session) redeliver(r *result, correlation string) {
	for _, e := range r.answer.Events {
		if event := ir.Find(s.Spec.Events, e.Name); event != nil && gen.Redeliverable(event) {
			switch err := unmutedErr(func() error {
				return s.target.RedeliverEvent(RedeliveryRequest{e.Name, correlation})
			}); {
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
