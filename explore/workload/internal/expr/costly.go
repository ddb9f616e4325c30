package expr

import (
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/interpreter"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// estimates gives the work of each function that can do more than read its arguments once.
var estimates = map[string]func(args []value.Value) float64{
	"indexOf":     searchWork,
	"lastIndexOf": searchWork,
	"replace": func(args []value.Value) float64 {
		matches := float64(strings.Count(text(args[0]), text(args[1])))
		return atMost(matches, args[3:]) * length(args[2])
	},
	"split": func(args []value.Value) float64 {
		const itemSize = 16
		return atMost(float64(strings.Count(text(args[0]), text(args[1]))), args[2:]) * itemSize
	},
	"join": func(args []value.Value) float64 {
		list, ok := args[0].(traits.Lister)
		if !ok || len(args) == 1 {
			return 0
		}
		return float64(value.Len(list)) * length(args[1])
	},
	"format": func(args []value.Value) float64 {
		const longestNumber = 400 // 1e308, with its decimals
		return float64(doubles(args[1])) * longestNumber
	},
	overloads.Matches: func(args []value.Value) float64 {
		const compileWork = 100 // for each instruction, in bytes matched
		return (length(args[0]) + compileWork) * instructions(args[1])
	},
}

// text returns "" for a value that is no string, which the call will refuse.
func text(v value.Value) string {
	s, _ := v.(types.String)
	return string(s)
}

func length(v value.Value) float64 { return float64(len(text(v))) }

func searchWork(args []value.Value) float64 { return length(args[0]) * length(args[1]) }

// instructions returns the size of a compiled pattern, or 0 for a bad one.
func instructions(pattern value.Value) float64 {
	n, _ := types.RegexProgramSize(text(pattern))
	return float64(n)
}

// doubles counts the doubles in v, which has been paid for.
func doubles(v value.Value) (n int) {
	switch v := v.(type) {
	case types.Double:
		return 1
	case *value.Object:
		return doubles(value.List(v.Values))
	case traits.Lister:
		for i := range value.Len(v) {
			n += doubles(v.Get(types.Int(i)))
		}
	}
	return n
}

// atMost applies the optional last argument of replace and split.
func atMost(n float64, optional []value.Value) float64 {
	if len(optional) > 0 {
		if limit, ok := optional[0].(types.Int); ok && limit >= 0 {
			return min(n, float64(limit))
		}
	}
	return n
}

// A costlyCall is charged its estimate before it runs.
type costlyCall struct {
	id       int64
	args     []interpreter.InterpretableV2
	estimate func(args []value.Value) float64
	run      functions.FunctionOp
}

func newCostlyCall(call interpreter.InterpretableCall) (*costlyCall, error) {
	name := call.Function()
	c := &costlyCall{id: call.ID(), args: call.Args(), estimate: estimates[name], run: implementation(name)}
	if name == overloads.Matches {
		if pattern, ok := c.args[1].(interpreter.InterpretableConst); ok {
			return c, c.compile(pattern.Value())
		}
	}
	return c, nil
}

// compile makes a call of matches compile its constant pattern only once.
func (c *costlyCall) compile(pattern value.Value) error {
	compiled, err := regexp.Compile(text(pattern))
	if err != nil {
		return err
	}
	size := instructions(pattern)
	c.estimate = func(args []value.Value) float64 { return length(args[0]) * size }
	c.run = func(args ...value.Value) value.Value {
		if args[0].Type() != types.StringType {
			return types.NoSuchOverloadErr()
		}
		return types.Bool(compiled.MatchString(text(args[0])))
	}
	return nil
}

// implementation returns the library's function of this name, which picks among its overloads.
func implementation(name string) functions.FunctionOp {
	bindings, _ := library().Functions()[name].Bindings() // the library's are sound
	named := bindings[slices.IndexFunc(bindings, func(o *functions.Overload) bool { return o.Operator == name })]
	if named.Function != nil {
		return named.Function
	}
	return func(args ...value.Value) value.Value { // matches has one for all, which checks no type
		if args[0].Type() != types.StringType {
			return types.NoSuchOverloadErr()
		}
		return named.Binary(args[0], args[1])
	}
}

func (c *costlyCall) ID() int64 { return c.id }

func (c *costlyCall) Eval(a interpreter.Activation) value.Value {
	return interpreter.EvalActivation(a, c.Exec)
}

func (c *costlyCall) Exec(frame *interpreter.ExecutionFrame) value.Value {
	args := make([]value.Value, len(c.args))
	for i, arg := range c.args {
		args[i] = arg.Exec(frame)
		if types.IsError(args[i]) {
			return args[i]
		}
	}
	budgetOf(frame).spend(c.estimate(args))
	return c.run(args...)
}
