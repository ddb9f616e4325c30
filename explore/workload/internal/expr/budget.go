package expr

import (
	"errors"
	"fmt"

	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// CEL's own cost limit charges a call after it has made its result, and takes a list
// for small if its items are shared. So each step of a program is charged here for the
// whole size of its value, and a call that can do far more than that is charged first.

const (
	maxSteps = 2_000_000 // of one evaluation
	maxBytes = 128 << 20 // of all the evaluations that share a Budget
)

// ErrLimit is the cause of an error for an expression that asks for too much.
var ErrLimit = errors.New("the expression passes its limit")

// A Budget counts the work of expressions. The zero value has spent nothing.
type Budget struct{ steps, bytes int }

// spend takes one step over so many bytes, and ends the evaluation if that is too much.
func (b *Budget) spend(bytes float64) {
	b.steps++
	b.bytes += int(min(bytes, maxBytes+1-float64(b.bytes)))
	if b.err() != nil {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded}) // which CEL recovers
	}
}

func (b *Budget) err() error {
	switch {
	case b.steps > maxSteps:
		return fmt.Errorf("%w of %d steps", ErrLimit, maxSteps)
	case b.bytes > maxBytes:
		return fmt.Errorf("%w of %d MiB of values read and made", ErrLimit, maxBytes>>20)
	}
	return nil
}

// budgetName is the variable that holds the Budget. No expression can spell it.
const budgetName = "#budget"

func budgetOf(frame *interpreter.ExecutionFrame) *Budget {
	b, _ := frame.ResolveName(budgetName)
	return b.(*Budget)
}

// charge spends the size of v, and returns v.
func charge(frame *interpreter.ExecutionFrame, v value.Value) value.Value {
	b, size := budgetOf(frame), 0
	if _, growing := v.(traits.MutableLister); !growing { // a loop has paid for each item that it added
		size = value.Size(v, maxBytes-b.bytes)
	}
	b.spend(float64(size))
	return v
}

// meter makes a step of a program charge the budget.
func meter(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	switch step := step.(type) {
	case *meteredVariable: // a field of it has been selected
		return step, nil
	case interpreter.InterpretableAttribute:
		return &meteredVariable{InterpretableAttribute: step}, nil
	case interpreter.InterpretableConst:
		return &meteredConstant{step}, nil
	case interpreter.InterpretableConstructor:
		if list, ok := constantList(step); ok {
			return &meteredConstant{interpreter.NewConstValue(step.ID(), list)}, nil
		}
	case interpreter.InterpretableCall:
		if estimates[step.Function()] != nil {
			costly, err := newCostlyCall(step)
			return &metered{costly}, err
		}
		if overloads.IsTypeConversionFunction(step.Function()) {
			if _, ok := step.Args()[0].(interpreter.InterpretableConst); ok {
				return fold(step)
			}
		}
		if step.Function() == overloads.Size {
			if operand, ok := step.Args()[0].(*meteredVariable); ok {
				operand.counted = true
			}
		}
	}
	return &metered{step}, nil
}

// fold converts a constant once, so that a bad one is a mistake in the spec.
func fold(call interpreter.InterpretableCall) (interpreter.InterpretableV2, error) {
	v := call.Eval(&activation{Program: new(Program), budget: new(Budget)})
	if err, ok := v.(*types.Err); ok {
		return nil, err
	}
	return &meteredConstant{interpreter.NewConstValue(call.ID(), v)}, nil
}

// constantList returns the value of a list literal, if it need be made only once.
func constantList(literal interpreter.InterpretableConstructor) (list value.Value, ok bool) {
	var items []value.Value
	for _, item := range literal.InitVals() {
		constant, ok := item.(interpreter.InterpretableConst)
		if !ok {
			return nil, false
		}
		items = append(items, constant.Value())
	}
	return value.List(items), literal.Type() == types.ListType
}

// The kinds of step keep their interfaces, by which CEL plans the steps around them.

type meteredConstant struct{ interpreter.InterpretableConst }

func (m *meteredConstant) Eval(a interpreter.Activation) value.Value {
	return interpreter.EvalActivation(a, m.Exec)
}

func (m *meteredConstant) Exec(frame *interpreter.ExecutionFrame) value.Value {
	return charge(frame, m.Value())
}

type metered struct{ interpreter.InterpretableV2 }

func (m *metered) Eval(a interpreter.Activation) value.Value {
	return interpreter.EvalActivation(a, m.Exec)
}

func (m *metered) Exec(frame *interpreter.ExecutionFrame) value.Value {
	return charge(frame, m.InterpretableV2.Exec(frame))
}

type meteredVariable struct {
	interpreter.InterpretableAttribute
	counted bool // by size, which reads no item of a list or map
}

func (m *meteredVariable) Eval(a interpreter.Activation) value.Value {
	return interpreter.EvalActivation(a, m.Exec)
}

func (m *meteredVariable) Exec(frame *interpreter.ExecutionFrame) value.Value {
	v := m.InterpretableAttribute.Exec(frame)
	if m.counted && v.Type() != types.StringType {
		return v
	}
	return charge(frame, v)
}
