package ess

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A status says what came of a step.
type status uint8

const (
	answered      status = iota
	notSent              // it needs a row that was not created, or the system did not send it
	declined             // the target does not support it
	lost                 // it ran, and its answer was discarded
	indeterminate        // it may have run, and may yet
	restarted
)

// A result is a step as it was performed.
type result struct {
	status status
	call   *interp.Call // nil for a restart
	answer *interp.Answer
	// gap is what the target does not support. Unforced says that this was to
	// force an outcome.
	gap      string
	unforced bool
	// redelivered are the events that were delivered again.
	redelivered []*ir.Message
	// judged says that the shadow has already accepted it.
	judged bool
	// fault is what is wrong with the invocations that a binding has made.
	fault *interp.Fault
	// created names identities in reports, and secrets are kept out of them.
	created []creation
	secrets *secrets
}

// fail records the error of a request, if there is one.
func (r *result) fail(err error) {
	switch {
	case err == nil:
	case errors.Is(err, ErrUnsupported):
		r.status, r.gap = declined, err.Error()
	case (errors.Is(err, ErrIndeterminate) || errors.Is(err, context.DeadlineExceeded)) && r.mayTimeOut():
		r.status, r.gap = indeterminate, err.Error()
	default:
		r.status, r.answer = answered, &interp.Answer{Failed: err.Error()}
	}
}

// mayTimeOut reports whether the model can go on without the answer to r's request.
func (r *result) mayTimeOut() bool {
	return r.call != nil && r.call.Establish == nil && r.call.Deliver == nil && !r.unforced
}

// step returns the model's state after r. With an error, that is nil.
func (r *result) step(state interp.State) (interp.State, error) {
	switch {
	case r.status == lost:
		return state.Effect(r.call)
	case r.status == indeterminate && r.call.Command != nil:
		return state.Outstanding(r.call), nil
	case r.status != answered:
		return state, nil
	case r.call == nil:
		return nil, errors.New("the target failed to restart: " + r.answer.Failed)
	case r.fault != nil:
		return nil, r.fault
	}
	state, err := state.Step(r.call, r.answer)
	if err != nil {
		return nil, err
	}
	for _, event := range r.redelivered {
		state = state.Redeliver(event)
	}
	return state, nil
}

// rename names an identity that the target chose after its entity and the step
// that created it, so that a report is the same whatever was chosen.
func (r *result) rename(v value.Value) string {
	for _, c := range r.created {
		if c.chosen && value.Same(c.identity, v) {
			return c.entity.Short() + "#" + strconv.Itoa(c.label)
		}
	}
	return gen.Nickname(v)
}

// explain is the message of an error of step.
func (r *result) explain(err error) string {
	if fault, ok := errors.AsType[*interp.Fault](err); ok {
		return r.secrets.hide(fault.Format(r.rename))
	}
	return r.secrets.hide(err.Error())
}

func (r *result) describe(st *gen.Step) string { return r.secrets.hide(r.format(st)) }

func (r *result) format(st *gen.Step) string {
	if r.call == nil {
		return "restart"
	}
	text := r.call.Format(r.rename)
	if st.RetryOf != 0 {
		text = "retry " + text
	}
	if st.Force != "" {
		text += " forced to " + st.Force
	}
	switch r.status {
	case notSent:
		if r.call.Observe != nil {
			return text + " were not checked"
		}
		return text + " was not sent"
	case declined, indeterminate:
		return text + ": " + r.gap
	case lost:
		return text + ", whose answer was lost"
	}
	text += " = " + r.answer.Format(r.call, r.rename)
	if r.call.Fresh.Settled {
		text += fmt.Sprintf(", after %d reads", attempts)
	}
	for _, event := range r.redelivered {
		text += ", and " + event.Short() + " is delivered again"
	}
	return text
}

// describe writes a step that has not returned.
func (p *plan) describe(st *gen.Step) string {
	call, err := st.Call(p.Spec)
	if err != nil {
		return "restart"
	}
	r := result{call: call}
	if call.Command != nil {
		for i, f := range call.Command.Input {
			if v, e := call.Input[i], p.Identified(f); v.Kind() == value.Ref && e != nil {
				r.created = append(r.created, creation{v.Label(), e, v, true})
			}
		}
	}
	return call.Format(r.rename)
}
