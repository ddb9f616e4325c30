package ess

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// This file holds the requests that the suite's runner and sessions both make.

// attempts is how often ESS asks for something that comes eventually.
const attempts = 50

// begin returns a new target within a scenario, and the fixtures that it provides
// for that. If it provides none, the target has begun all the same.
func begin(newTarget func() Target, scenario ScenarioContext, wanted ir.Fields) (Target, fixtures, error) {
	target := newTarget()
	if target == nil {
		return nil, fixtures{}, errors.New("the function that returns a new target returned nil")
	}
	var provided fixtures
	if len(wanted) > 0 {
		provided.values, provided.err = provide(target, scenario, wanted)
	}
	if provided.err != nil && !errors.Is(provided.err, ErrUnsupported) {
		return nil, provided, provided.err
	}
	return target, provided, target.BeginScenario(scenario)
}

// fixtures are the values that a target has provided, or why it does not.
type fixtures struct {
	values value.Value
	err    error
}

func provide(target Target, scenario ScenarioContext, wanted ir.Fields) (value.Value, error) {
	provider, err := optional[FixtureProvider](target)
	if err != nil {
		return value.Value{}, err
	}
	var contract FixtureContract
	for _, f := range wanted {
		contract.Fields = append(contract.Fields, FixtureField{f.Name, f.Type.Name})
	}
	given, err := provider.FixtureValues(scenario, contract)
	if err != nil {
		return value.Value{}, fmt.Errorf("FixtureValues: %w", err)
	}
	values, err := value.From(given)
	if err := cmp.Or(err, wanted.Check(values)); err != nil {
		return value.Value{}, fmt.Errorf("a fixture is wrong: %w", err)
	}
	return values, nil
}

// lacks returns the error of a target without a method or an interface.
func lacks(what string) error {
	return fmt.Errorf("%w: it does not implement %s", ErrUnsupported, what)
}

func deliverEvent(target Target, request EventDeliveryRequest) error {
	t, err := optional[EventDeliveryTarget](target)
	if err != nil {
		return err
	}
	return t.DeliverEvent(request)
}

// optional returns target as a T, or an error that wraps ErrUnsupported.
func optional[T any](target Target) (T, error) {
	t, ok := target.(T)
	if !ok {
		return t, lacks(fmt.Sprintf("%T", &t)[1:])
	}
	return t, nil
}

func executeWithoutInput(target Target, request AbsentInputRequest) (CommandResult, error) {
	t, err := optional[AbsentInputTarget](target)
	if err != nil {
		return CommandResult{}, err
	}
	return t.ExecuteCommandWithoutInput(request)
}

// awaitOutcome asks until the system has sent the command or the bound is over.
func awaitOutcome(target Target, request AwaitRequest) (answer AwaitAnswer, err error) {
	t, err := optional[AwaitTarget](target)
	for left := attempts; err == nil && left > 0; left-- {
		request.Deadline.Attempts = left
		answer, err = t.AwaitOutcome(request)
		if answer.Reached || request.Within > 0 {
			break
		}
	}
	return answer, err
}

// observeInvocations returns the inputs with which a binding has invoked its command.
func observeInvocations(target Target, request InvocationObservationRequest) (inputs []value.Value, err error) {
	invocations, err := target.ObserveInvocations(request)
	if err != nil {
		return nil, err
	}
	var c converter
	for _, inv := range invocations {
		if inv.Command == request.Command {
			inputs = append(inputs, c.object("an input", inv.Input))
		}
	}
	return inputs, c.err
}
