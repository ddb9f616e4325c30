package methods

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// Steps that the scenario takes itself. No exported method can have their names.
const (
	cancelStep = "cancel" // cancels context number Args[0].N
	finishStep = "finish" // lets the callbacks with N = -Args[0].N return
)

// maxHandles is how many contexts, and how many held callbacks, a scenario has.
const maxHandles = 2

// A call is a scenario.Call, bound to its method.
type call struct {
	scenario.Call
	number int
	// method and contract are nil for a step.
	method   *method
	contract *contract
	// params are the method's, unless it takes some over from the call whose loan it gives back.
	params []param
	// args has the arguments that serve every execution. The rest are invalid,
	// and remade says that there are some.
	args   []reflect.Value
	remade bool
	// sequential says that it is in the prefix or the suffix.
	sequential bool

	// sources are the earlier results that it is given, and orphan says that shrinking has taken one away.
	sources []source
	orphan  bool
	// resultName is what reports call its result, if a later call is given that.
	resultName string

	// slot counts what it acquires, releases or uses, if any of those is true: see holding.go.
	slot                     int
	acquires, releases, uses bool

	// What speeds up its next execution under the scheduler: each repeat, prepared
	// for the subject and for the model, and the results that it has had.
	prepared [2][]prepared
	texts    []string
}

func (p *Program) bindCall(c scenario.Call, all *contracts) (call, error) {
	b := call{Call: c}
	switch c.Method {
	case cancelStep, finishStep, scenario.Sleep:
		if len(c.Args) != 1 || c.Args[0].N < 1 || c.Method != scenario.Sleep && c.Args[0].N > maxHandles {
			return b, fmt.Errorf("step %s has a bad argument", c.Method)
		}
		return b, nil
	}
	b.method = p.byName[c.Method]
	switch {
	case b.method == nil:
		return b, fmt.Errorf("there is no method %s to call", c.Method)
	case len(c.Args) != len(b.method.params):
		return b, fmt.Errorf("%s takes %d arguments, not %d", c.Method, len(b.method.params), len(c.Args))
	}
	b.contract, b.params, b.args = all.of(b.method), b.method.params, make([]reflect.Value, len(c.Args))
	for i := range b.params {
		param, arg := &b.params[i], c.Args[i]
		if !param.accepts(arg) {
			return b, fmt.Errorf("argument %d of %s is not one that it can be given", i+1, c.Method)
		}
		if arg.From != 0 || !param.isData() && param.role != omitted {
			b.remade = true
			continue
		}
		v, err := param.make(arg)
		if err != nil {
			return b, fmt.Errorf("argument %d of %s: %w", i+1, c.Method, err)
		}
		if param.role == omitted || isFlat(v) {
			b.args[i] = v
		} else {
			b.remade = true
		}
	}
	return b, nil
}

func isFlat(v reflect.Value) bool {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	return value.Flat(v.Type())
}

// accepts reports whether a saved argument still fits the parameter.
func (p *param) accepts(arg scenario.Arg) bool {
	switch {
	case p.role == cancelled && (arg.N < 0 || arg.N > maxHandles), p.role == callback && arg.N < -maxHandles:
		return false
	case arg.From != 0:
		return p.role == madeUp || p.role == borrowed
	}
	return arg.Value == nil || p.isData()
}

// make returns a new value for a parameter that takes data, or nothing.
func (p *param) make(arg scenario.Arg) (reflect.Value, error) {
	v := reflect.New(p.typ).Elem()
	switch {
	case p.role == madeUp && arg.Value != nil:
		return v, json.Unmarshal(arg.Value, v.Addr().Interface())
	case p.role == madeUp:
		v, _ = value.Form(arg.Form).Nth(p.typ, arg.N, arg.More...) // that it can is why it has this role
		return v, nil
	case p.role != generated:
		return v, nil
	}
	drawn := reflect.New(p.drawn)
	if arg.Value != nil {
		if err := json.Unmarshal(arg.Value, drawn.Interface()); err != nil {
			return v, err
		}
	} else if example := p.gen.Example(int(arg.N)); example != nil {
		drawn.Elem().Set(reflect.ValueOf(example))
	}
	if !p.drawn.AssignableTo(p.typ) {
		return reflect.Append(v, drawn.Elem()), nil
	}
	v.Set(drawn.Elem())
	return v, nil
}

// argument returns a new argument for a parameter that takes data, in repeat number offset of the call.
func (c *call) argument(i int, offset int64) reflect.Value {
	arg := c.Args[i]
	if c.countsUp(i) {
		arg.N += offset
	}
	v, _ := c.params[i].make(arg) // it was made when the call was bound
	return v
}

func (c *call) countsUp(i int) bool {
	return c.params[i].role == madeUp && !c.Args[i].Fixed && c.Args[i].From == 0
}

// String writes the call with its arguments.
func (c *call) String() string {
	switch c.Method {
	case cancelStep:
		return fmt.Sprintf("cancel ctx%d", c.Args[0].N)
	case finishStep:
		return fmt.Sprintf("let held%d return", c.Args[0].N)
	case scenario.Sleep:
		return scenario.Sleep
	}
	first := c.text(0)
	if c.Times <= 1 {
		return first
	}
	if last := c.text(int64(c.Times - 1)); last != first {
		return first + ", and so on to " + last
	}
	return fmt.Sprintf("%s, %d times", first, c.Times)
}

func (c *call) text(offset int64) string {
	var args []string
	for i, param := range c.params {
		if param.role != omitted {
			args = append(args, c.argumentText(i, offset))
		}
	}
	name := c.Method
	switch c.method.action {
	case receive:
		return "received from " + args[0]
	case listHeard:
		return "heard by " + args[0]
	case callEnder:
		name, args = args[0]+"."+c.method.ender, args[1:]
	case callResult:
		name, args = args[0], args[1:]
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func (c *call) argumentText(i int, offset int64) string {
	switch role, arg := c.params[i].role, c.Args[i]; {
	case role == borrowed || arg.From != 0:
		return c.sourceText(i)
	case role == cancelled && arg.N == 0:
		return "ctx"
	case role == cancelled:
		return fmt.Sprintf("ctx%d", arg.N)
	case role == visitor && c.params[i].typ == writerType:
		return "writer"
	case role == visitor && c.params[i].typ.Kind() == reflect.Chan:
		return "channel"
	case role == visitor:
		return "visit"
	case slices.Contains(value.PointerForms, value.Form(arg.Form)):
		return "pointer"
	case role == callback && arg.N < 0:
		return fmt.Sprintf("held%d", -arg.N)
	case role == callback:
		return fmt.Sprintf("func%d", arg.N)
	}
	written := text(c.argument(i, offset))
	if c.method.variadic && i == len(c.Args)-1 && strings.HasPrefix(written, "[") && strings.HasSuffix(written, "]") {
		return written[1 : len(written)-1]
	}
	return written
}

// hears reports whether the call is given the context that a step cancels, or a callback
// that it lets return.
func (c *call) hears(signal *call) bool {
	wanted, n := cancelled, signal.Args[0].N
	if signal.Method == finishStep {
		wanted, n = callback, -n
	}
	for i := range c.params {
		if c.params[i].role == wanted && c.Args[i].N == n {
			return true
		}
	}
	return false
}

func (c *call) isSignal() bool { return c.Method == cancelStep || c.Method == finishStep }

// held names the call's callbacks that wait for a step.
func (c *call) held() (names []string) {
	for i, p := range c.params {
		if p.role == callback && c.Args[i].N < 0 {
			names = append(names, fmt.Sprint("held", -c.Args[i].N))
		}
	}
	return names
}

// key returns the call's first argument that is data, or nil.
func (c *call) key() *scenario.Arg {
	for i := range c.params {
		if c.params[i].isData() || c.params[i].role == borrowed {
			return &c.Args[i]
		}
	}
	return nil
}

// isBatch reports whether a made-up argument has several elements.
func (c *call) isBatch() bool {
	return slices.ContainsFunc(c.Args, func(arg scenario.Arg) bool { return len(arg.More) > 0 })
}

// waitsForQuiet reports whether the call starts only once the subject's own goroutines have come to
// rest. A call that looks at the whole instance, before or after the goroutines, does.
func (c *call) waitsForQuiet() bool {
	return c.sequential && c.method != nil && !c.method.keyed() && !c.method.closes &&
		(!c.method.onlyErrors() || c.method.shows())
}
