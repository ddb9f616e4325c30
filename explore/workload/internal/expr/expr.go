// Package expr compiles and runs the CEL expressions of a spec.
package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/interpreter"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// A Var is a name that an expression may use.
type Var struct {
	Name string
	Type *cel.Type
}

// A Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	program   cel.Program
	ast       *cel.Ast
	vars      []Var
	constants map[string]value.Value
}

// Compile compiles source over vars, the units of time and the constant now,
// given in Unix milliseconds. A variable hides a constant of the same name.
func Compile(source string, now int64, vars ...Var) (*Program, error) {
	p := &Program{vars: vars, constants: constants(now)}
	var decls []cel.EnvOption
	for _, v := range vars {
		delete(p.constants, v.Name)
		decls = append(decls, cel.Variable(v.Name, v.Type))
	}
	for name, c := range p.constants {
		decls = append(decls, cel.Variable(name, c.Type().(*cel.Type)))
	}
	env, err := library().Extend(decls...)
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		var causes []string
		for _, e := range issues.Errors() {
			causes = append(causes, strings.TrimSuffix(e.Message, " (in container '')"))
		}
		return nil, errors.New(strings.Join(slices.Compact(causes), "; "))
	}
	p.ast = ast
	p.program, err = env.Program(ast, cel.CustomDecoratorV2(orderMaps), cel.CustomDecoratorV2(meter))
	return p, err
}

// Uses reports whether the expression mentions the variable.
func (p *Program) Uses(name string) bool {
	for _, ref := range p.ast.NativeRep().ReferenceMap() {
		if ref.Name == name {
			return true
		}
	}
	return false
}

// MayGive reports whether the expression's result can be of type t.
func (p *Program) MayGive(t *cel.Type) bool { return p.ast.OutputType().IsAssignableType(t) }

// Eval runs the program on one value for each of its variables, in order. If
// that would overspend the budget, the error is an [ErrLimit].
func (p *Program) Eval(budget *Budget, args ...value.Value) (value.Value, error) {
	if err := budget.err(); err != nil {
		return nil, err
	}
	budget.steps = 0
	v, _, err := p.program.Eval(&activation{p, budget, args})
	return v, cmp.Or(budget.err(), err)
}

// Number returns a CEL number as a float64.
func Number(v value.Value) (float64, error) {
	switch v := v.(type) {
	case types.Int:
		return float64(v), nil
	case types.Uint:
		return float64(v), nil
	case types.Double:
		return float64(v), nil
	}
	return 0, fmt.Errorf("expected a number, got %s", v.Type().TypeName())
}

type activation struct {
	*Program
	budget *Budget
	args   []value.Value
}

func (a *activation) Parent() cel.Activation { return nil }

func (a *activation) ResolveName(name string) (any, bool) {
	if name == budgetName {
		return a.budget, true
	}
	for i, v := range a.vars {
		if v.Name == name {
			return a.args[i], true
		}
	}
	c, ok := a.constants[name]
	return c, ok
}

// orderMaps makes each map literal build a [value.Object].
func orderMaps(i interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	if c, ok := i.(interpreter.InterpretableConstructor); ok && c.Type() == types.MapType {
		return &mapLiteral{c.ID(), c.InitVals()}, nil
	}
	return i, nil
}

type mapLiteral struct {
	id      int64
	entries []interpreter.InterpretableV2 // keys and values in turn
}

func (m *mapLiteral) ID() int64 { return m.id }

func (m *mapLiteral) Eval(a interpreter.Activation) value.Value {
	return interpreter.EvalActivation(a, m.Exec)
}

func (m *mapLiteral) Exec(frame *interpreter.ExecutionFrame) value.Value {
	keys := float64(len(m.entries) / 2)
	budgetOf(frame).spend(keys * keys) // each is compared with the others
	o := new(value.Object)
	for entry := range slices.Chunk(m.entries, 2) {
		key, v := entry[0].Exec(frame), entry[1].Exec(frame)
		switch key.(type) {
		case types.String, types.Int, types.Uint, types.Bool:
		default:
			return types.ValOrErr(key, "a key cannot be of type %s", key.Type().TypeName())
		}
		if types.IsError(v) {
			return v
		}
		if _, ok := o.Find(key); ok {
			return types.NewErr("repeated key: %v", key)
		}
		o.Keys, o.Values = append(o.Keys, key), append(o.Values, v)
	}
	return o
}
