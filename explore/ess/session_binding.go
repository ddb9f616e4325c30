package ess

import (
	"errors"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// The model follows only what bindings write. A session checks that each one runs,
// and with what input, against the events that it has seen.

// publishedUnseen reports whether the system may publish an event that is in no
// answer to a step.
func publishedUnseen(s *ir.Spec, event *ir.Message) bool {
	return slices.ContainsFunc(s.Bindings, func(b *ir.Binding) bool {
		return b.Command.MayEmit(event) || b.Escalates(event)
	}) ||
		slices.ContainsFunc(s.Commands, func(cmd *ir.Command) bool { return cmd.Awaited && cmd.MayEmit(event) })
}

// noteEvents adds to what bindings owe after a call, which gave this answer or error.
// The caller holds s.mu, or is alone.
func (s *session) noteEvents(call *interp.Call, answer *interp.Answer, err error) {
	for i := range s.owed {
		owed := &s.owed[i]
		switch event := owed.Binding.Event; {
		case event == nil || errors.Is(err, ErrUnsupported):
		case call.Deliver != nil && call.Deliver.Event == event && call.Hears(owed.Binding):
			owed.Add(event.Fields.Object(call.Input), call.Context)
		case call.Command == nil:
		case err != nil:
			owed.Incomplete = owed.Incomplete || call.Command.MayEmit(event)
		case answer != nil:
			for _, e := range answer.Events {
				if e.Name == event.Name {
					owed.Add(e.Payload, value.Value{})
				}
			}
		}
	}
}

// observe checks what a binding has invoked, while no command runs. Of a target
// that cannot say, it checks the events that those invocations must publish.
func (s *session) observe(r *result) {
	b := r.call.Observe
	s.mu.Lock()
	owed, begun := s.owed[slices.Index(s.Spec.Bindings, b)], s.begun
	quiet, forced := s.running == 0, slices.Contains(s.forced, b.Command)
	s.mu.Unlock()
	if !quiet {
		r.status = notSent
		return
	}
	err := s.awaitInvocations(r, &owed)
	if errors.Is(err, ErrUnsupported) {
		event, payloads := owed.Effects(s.Spec)
		shown := b.Writes && slices.ContainsFunc(s.Spec.Views, b.Command.Reaches)
		switch {
		case shown || owed.Empty() || forced && event != nil: // reads check it, or there is nothing to check
			r.status, err = notSent, nil
		case event != nil:
			err = s.awaitEffects(r, &owed, event, payloads)
		}
	}
	r.fail(err)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun != begun {
		r.status, r.fault = notSent, nil
	}
}

func (s *session) awaitInvocations(r *result, owed *interp.Owed) (err error) {
	b := owed.Binding
	s.poll(func(d Deadline) (done, behind bool) {
		var inputs []value.Value
		inputs, err = unmuted(func() ([]value.Value, error) {
			return observeInvocations(s.target,
				InvocationObservationRequest{b.Name, b.Command.Name, s.scenario.Correlation, d})
		})
		if err != nil {
			return true, false
		}
		r.answer = &interp.Answer{}
		for _, input := range inputs {
			r.answer.Rows = append(r.answer.Rows, b.Command.Input.Record(input))
		}
		r.fault, behind = owed.Check(r.answer.Rows)
		return !behind, behind
	})
	return err
}

func (s *session) awaitEffects(r *result, owed *interp.Owed, event *ir.Message, payloads [][]value.Value) (err error) {
	r.answer = &interp.Answer{Outcome: "judged by " + event.Short()}
	s.poll(func(d Deadline) (done, behind bool) {
		var observed []ObservedEvent
		observed, err = unmuted(func() ([]ObservedEvent, error) {
			return s.target.ObserveEvents(EventObservationRequest{event.Name, s.scenario.Correlation, d})
		})
		var c converter
		var published [][]value.Value
		for _, e := range c.events(observed) {
			if e.Name == event.Name {
				published = append(published, event.Fields.Record(e.Payload))
			}
		}
		if err != nil || c.err != nil {
			err = errors.Join(err, c.err)
			return true, false
		}
		r.fault = owed.CheckEffects(event, payloads, published)
		return r.fault == nil, true
	})
	return err
}
