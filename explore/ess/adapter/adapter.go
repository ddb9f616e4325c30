// Package adapter joins the typed Service that "unravel synthesize" writes to the
// untyped requests of an [ess.Target]. Only generated code needs to import it.
//
// Structs are matched to the specification by the position of their fields, so they
// must have been generated from the same one.
package adapter

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/model/spec"
)

// A Call holds what a request and its answer have besides their typed parts. Most
// services can ignore it.
type Call struct {
	// Actor, Caller and Correlation are those of [ess.CommandRequest].
	Actor       string
	Caller      map[string]ess.Node
	Correlation string
	// AtLeast and Deadline are those of [ess.ViewRequest].
	AtLeast  string
	Deadline ess.Deadline

	// Consistency is for a command to set, if its reads can lag behind it.
	Consistency string
	// Total is for a view to set, if it declares the number of rows on all pages.
	Total *uint64
}

// ErrNotGranted is for a service to return when the actor has no grant.
var ErrNotGranted = errors.New("the actor has no grant")

// An Outcome is a struct of the events that an outcome emits, in order, and then of
// its error or its response, if that has fields.
type Outcome interface {
	// OutcomeName returns the name in the specification.
	OutcomeName() string
}

// An Adapter converts requests and answers.
type Adapter struct {
	spec     *ir.Spec
	refusals map[string]error
}

// New returns an adapter. Refusals has, by the name of an error of the specification,
// the Go error that stands for it.
func New(s *spec.Spec, refusals map[string]error) *Adapter {
	return &Adapter{(*ir.Handle)(s).Spec(), refusals}
}

// Execute answers a request with the method that implements its command.
func Execute[In any, Out Outcome](a *Adapter, r ess.CommandRequest,
	method func(*Call, In) (Out, error)) (ess.CommandResult, error) {
	var in In
	cmd, err := a.command(r, &in)
	if err != nil {
		return ess.CommandResult{}, err
	}
	call := &Call{Actor: r.Actor, Caller: r.Caller, Correlation: r.Correlation, Consistency: "current"}
	out, err := method(call, in)
	return a.result(cmd, call, out, err)
}

// Query answers a request with the method that implements its view.
func Query[Params, Row any](a *Adapter, r ess.ViewRequest, method func(*Call, Params) ([]Row, error)) (ess.ViewResult,
	error) {
	var params Params
	view, err := a.view(r, &params)
	if err != nil {
		return ess.ViewResult{}, err
	}
	call := &Call{Actor: r.Actor, Correlation: r.Correlation, AtLeast: r.AtLeast, Deadline: r.Deadline}
	rows, err := method(call, params)
	return page(view, call, rows, err)
}

// The rest is muted, since converting is no part of the system under test.

func (a *Adapter) command(r ess.CommandRequest, in any) (*ir.Command, error) {
	sim.Mute()
	defer sim.Unmute()
	cmd := ir.Find(a.spec.Commands, r.Command)
	if cmd == nil {
		return nil, fmt.Errorf("%w: the command %s", ess.ErrUnsupported, r.Command)
	}
	return cmd, decodeRequest(cmd.Input, r.Input, in)
}

func (a *Adapter) view(r ess.ViewRequest, params any) (*ir.View, error) {
	sim.Mute()
	defer sim.Unmute()
	view := ir.Find(a.spec.Views, r.View)
	if view == nil {
		return nil, fmt.Errorf("%w: the view %s", ess.ErrUnsupported, r.View)
	}
	return view, decodeRequest(view.Params, r.Params, params)
}

func (a *Adapter) result(cmd *ir.Command, call *Call, out Outcome, err error) (ess.CommandResult, error) {
	sim.Mute()
	defer sim.Unmute()
	parts := reflect.Indirect(reflect.ValueOf(out))
	switch {
	case errors.Is(err, ErrNotGranted):
		return ess.CommandResult{NotGranted: true, NotGrantedActor: call.Actor}, nil
	case err != nil:
		return a.refusal(cmd, call, err)
	case !parts.IsValid():
		return ess.CommandResult{}, fmt.Errorf("%s returned neither an outcome nor an error", cmd.Name)
	}
	o := cmd.Outcome(out.OutcomeName())
	result := ess.CommandResult{Outcome: o.Name, Consistency: call.Consistency}
	for i, e := range o.Emits {
		occurrences := []reflect.Value{parts.Field(i)}
		if e.Each {
			occurrences = elements(parts.Field(i))
		}
		for _, payload := range occurrences {
			event := ess.ObservedEvent{Event: e.Name, Payload: encodeFields(e.Fields, payload)}
			result.DirectEvents = append(result.DirectEvents, event)
		}
	}
	if o.Refuses() {
		result.Error = o.Error.Name
	}
	switch last := len(o.Emits); {
	case last == parts.NumField():
	case o.Refuses():
		result.ErrorPayload = encodeFields(o.Error.Fields, parts.Field(last))
	default:
		result.Response = encodeFields(cmd.Response, parts.Field(last))
	}
	return result, nil
}

// refusal returns the one outcome that err stands for, or else an error.
func (a *Adapter) refusal(cmd *ir.Command, call *Call, err error) (ess.CommandResult, error) {
	var names []string
	result := ess.CommandResult{Consistency: call.Consistency}
	for _, o := range cmd.Outcomes {
		if o.Refuses() && errors.Is(err, a.refusals[o.Error.Name]) {
			names = append(names, o.Name)
			result.Outcome, result.Error = o.Name, o.Error.Name
		}
	}
	switch len(names) {
	case 0:
		return ess.CommandResult{}, err
	case 1:
		return result, nil
	}
	return ess.CommandResult{}, fmt.Errorf("%s must return an outcome, because its error could be %s: %w",
		cmd.Name, strings.Join(names, " or "), err)
}

func page(view *ir.View, call *Call, rows any, err error) (ess.ViewResult, error) {
	sim.Mute()
	defer sim.Unmute()
	if errors.Is(err, ErrNotGranted) {
		return ess.ViewResult{NotGranted: true, NotGrantedActor: call.Actor}, nil
	}
	if err != nil {
		return ess.ViewResult{}, err
	}
	result := ess.ViewResult{Total: call.Total}
	for _, row := range elements(reflect.ValueOf(rows)) {
		result.Rows = append(result.Rows, encodeFields(view.Fields, row))
	}
	return result, nil
}
