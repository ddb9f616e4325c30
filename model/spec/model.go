package spec

import (
	"errors"
	"fmt"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/model"
)

// A State is the rows that a system holds. It is a value: a step returns a new
// one, and shares with the old one whatever it did not change.
type State struct{ worlds interp.State }

// A Call is a command with its input, or a view with its parameters.
type Call struct {
	call      *interp.Call
	partition string
}

// String writes the call for a report.
func (c Call) String() string { return c.call.Format(nil) }

// An Answer is what a system said to a call.
type Answer struct{ answer *interp.Answer }

// A Result holds the parts of an answer. Values are anything that package
// encoding/json can encode.
type Result struct {
	// Outcome names how a command ended. A refusal also has an Error.
	Outcome, Error         string
	ErrorPayload, Response map[string]any
	Events                 []Event
	// Rows are those of a view.
	Rows []map[string]any
}

// An Event is one that a command emitted.
type Event struct {
	Name    string
	Payload map[string]any
}

// Call returns the call of the command or view with this name. The model holds
// such a read of a view to be linearizable. It does not know who the caller is
// or what the time was, and allows whatever either could lead to.
func (s *Spec) Call(name string, input map[string]any) (Call, error) {
	call, fields, err := s.blank(name)
	if err != nil {
		return Call{}, err
	}
	object, err := value.From(input)
	if err == nil {
		err = fields.Check(object)
	}
	for _, key := range object.Keys() {
		if fields.Get(key) == nil {
			err = ir.Unknown("input", key, ir.Names(fields))
		}
	}
	if err != nil {
		return Call{}, fmt.Errorf("%s: %w", name, err)
	}
	call.Input, call.Fresh.Current = fields.Record(object), true
	return Call{call: call}, nil
}

// blank returns a call about whose input nothing is known.
func (s *Spec) blank(name string) (call *interp.Call, fields ir.Fields, err error) {
	spec, unknown := s.compiled(), value.OfUnknown()
	call = &interp.Call{Command: ir.Find(spec.Commands, name), Caller: unknown, Now: unknown, Until: unknown}
	if call.Command != nil {
		fields = call.Command.Input
	} else if call.View = ir.Find(spec.Views, name); call.View != nil {
		fields = call.View.Params
	} else {
		return nil, nil, ir.Unknown("command or view", name, append(ir.Names(spec.Commands), ir.Names(spec.Views)...))
	}
	call.Input = interp.Unknowns(len(fields))
	return call, fields, nil
}

// Answer returns r as an answer to c. It fails only for a value that is not
// JSON; whether the answer is right is for the model to say.
func (c Call) Answer(r Result) (Answer, error) {
	var errs []error
	convert := func(m map[string]any) value.Value {
		v, err := value.From(m)
		errs = append(errs, err)
		return v
	}
	a := &interp.Answer{Outcome: r.Outcome, Error: r.Error, ErrorPayload: convert(r.ErrorPayload),
		Response: convert(r.Response)}
	for _, e := range r.Events {
		a.Events = append(a.Events, interp.Event{Name: e.Name, Payload: convert(e.Payload)})
	}
	if view := c.call.View; view != nil {
		for _, row := range r.Rows {
			a.Rows = append(a.Rows, view.Fields.Record(convert(row)))
		}
	}
	return Answer{a}, errors.Join(errs...)
}

// Init returns the state of a new system, once its preconditions have run.
func (s *Spec) Init() State { return State{interp.Init(s.compiled())} }

// Step returns the state after a call with this answer, or says why the
// specification does not allow the answer. An error that wraps
// [model.ErrCannotJudge] says nothing about the answer.
func (st State) Step(c Call, a Answer) (State, error) {
	next, err := st.worlds.Step(c.call, a.answer)
	return State{next}, err
}

// Outcomes returns the outcomes that may answer a command, in the order of
// their declaration. There are several if one is external, or if a guard reads
// what the model cannot predict, and none if the specification declares no
// answer.
func (st State) Outcomes(c Call) []string {
	if c.call.Command == nil {
		return nil
	}
	return ir.Names(st.worlds.Allowed(c.call).Of(c.call.Command))
}

// Model returns the specification as a model. If so many commands are outstanding,
// without an answer or owed by a binding, that it cannot follow every order of
// them, a check ends without a verdict: see [model.ErrCannotJudge].
func (s *Spec) Model() model.Model[State, Call, Answer] {
	initial := s.Init()
	return model.Model[State, Call, Answer]{
		Init: func() State { return initial },
		Step: func(st State, c Call, a Answer) (State, bool) {
			next, ok := interp.Verdict(st.worlds.Step(c.call, a.answer))
			return State{next}, ok
		},
		Effect: func(st State, c Call) State {
			next, _ := interp.Verdict(st.worlds.Effect(c.call)) // an effect is never refused
			return State{next}
		},
		Allowed: func(st State, c Call) (answers []Answer) {
			for _, a := range st.worlds.Answers(c.call) {
				answers = append(answers, Answer{a})
			}
			return answers
		},
		Equal:         func(a, b State) bool { return a.worlds.Equal(b.worlds) },
		Hash:          func(st State) uint64 { return st.worlds.Hash() },
		Describe:      func(c Call, a Answer) string { return c.String() + " = " + a.answer.Format(c.call, nil) },
		DescribeInput: Call.String,
		Partition:     func(c Call) string { return c.partition },
	}
}
