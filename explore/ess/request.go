package ess

import (
	"errors"
	"fmt"
)

// This file holds the requests that the suite's runner and sessions both make.

// attempts is how often ESS asks for something that comes eventually.
const attempts = 50

// begin returns a new target, within a scenario.
func begin(newTarget func() Target, scenario ScenarioContext) (Target, error) {
	target := newTarget()
	if target == nil {
		return nil, errors.New("the function that returns a new target returned nil")
	}
	return target, target.BeginScenario(scenario)
}

// optional returns target as a T, or an error that wraps ErrUnsupported.
func optional[T any](target Target) (T, error) {
	t, ok := target.(T)
	if !ok {
		return t, fmt.Errorf("%w: it does not implement %s", ErrUnsupported, fmt.Sprintf("%T", &t)[1:])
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
		if answer, err = t.AwaitOutcome(request); answer.Reached || request.Within > 0 {
			break
		}
	}
	return answer, err
}
