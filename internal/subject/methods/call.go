package methods

import (
	"cmp"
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
	method *method // nil for a step
	// params are the method's, unless it takes some over from its lender.
	params []param
	// args has the arguments that serve every execution. The rest are invalid,
	// and fresh says that there are some.
	args  []reflect.Value
	fresh bool
	// seen is what the visitors among args are shown.
	seen *visits
	// slot numbers what it acquires or releases. If that is a loan, lender is the
	// call that returns it, whose loanName is what reports call it.
	slot     int
	lender   *call
	loanName string
	// unclear says that what it acquires is never released: see ambiguous.
	unclear bool
	// apart says that it is in the prefix or the suffix.
	apart bool

	// What speeds up its next execution under the scheduler: the call, prepared
	// for the subject and for the model, and the results that it has had.
	prepared [2]prepared
	texts    []string
}

func (p *Program) bindCall(c scenario.Call, stress bool) (call, error) {
	b := call{Call: c}
	switch c.Method {
	case cancelStep, finishStep, scenario.Sleep:
		if len(c.Args) != 1 || c.Args[0].N < 1 || c.Method != scenario.Sleep && c.Args[0].N > maxHandles {
			return b, fmt.Errorf("step %s has a bad argument", c.Method)
		}
		return b, nil
	}
	at := slices.IndexFunc(p.callable, func(m *method) bool { return m.name == c.Method })
	if at < 0 {
		return b, fmt.Errorf("there is no method %s to call", c.Method)
	}
	if b.method = p.callable[at]; len(c.Args) != len(b.method.params) {
		return b, fmt.Errorf("%s takes %d arguments, not %d", c.Method, len(b.method.params), len(c.Args))
	}
	b.params, b.args = b.method.params, make([]reflect.Value, len(c.Args))
	for i, param := range b.method.params {
		n := c.Args[i].N
		switch {
		case param.role == cancelled && (n < 0 || n > maxHandles), param.role == callback && n < -maxHandles,
			param.role != generated && c.Args[i].Value != nil:
			return b, fmt.Errorf("argument %d of %s is not one that it can be given", i+1, c.Method)
		case param.role == visitor && !stress: // a real thread may still be using the last
			b.seen = cmp.Or(b.seen, new(visits))
			b.args[i] = b.seen.visitor(param.typ)
			continue
		case param.role == cancelled, param.role == callback, param.role == visitor, param.role == borrowed:
			b.fresh = true
			continue
		}
		v, err := param.make(c.Args[i])
		if err != nil {
			return b, fmt.Errorf("argument %d of %s: %w", i+1, c.Method, err)
		}
		if param.role == omitted || value.Flat(v.Type()) || v.Kind() == reflect.Interface && !v.IsNil() && value.Flat(v.Elem().Type()) {
			b.args[i] = v
		} else {
			b.fresh = true
		}
	}
	return b, nil
}

// make returns a new value for a parameter that is neither a context nor a
// generated function.
func (p *param) make(arg scenario.Arg) (reflect.Value, error) {
	v := reflect.New(p.typ).Elem()
	if p.role != generated {
		if p.role == nth {
			v, _ = value.Nth(p.typ, arg.N)
		}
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
	if c.Times > 1 {
		return fmt.Sprintf("%s, and so on to %s", c.text(0), c.text(int64(c.Times-1)))
	}
	return c.text(0)
}

func (c *call) text(offset int64) string {
	var args []string
	for i, param := range c.params {
		switch arg := c.Args[i]; {
		case param.role == omitted:
		case param.role == cancelled && arg.N == 0:
			args = append(args, "ctx")
		case param.role == cancelled:
			args = append(args, fmt.Sprintf("ctx%d", arg.N))
		case param.role == visitor:
			args = append(args, "visit")
		case param.role == borrowed && c.lender == nil:
			args = append(args, "nothing")
		case param.role == borrowed:
			args = append(args, c.lender.loanName)
		case param.role == callback && arg.N < 0:
			args = append(args, fmt.Sprintf("held%d", -arg.N))
		case param.role == callback:
			args = append(args, fmt.Sprintf("func%d", arg.N))
		default:
			if param.role == nth {
				arg.N += offset
			}
			v, _ := param.make(arg) // it was made when the call was bound
			text := value.String(v)
			if c.method.variadic && i == len(c.Args)-1 && text[0] == '[' && text[len(text)-1] == ']' {
				text = text[1 : len(text)-1]
			}
			args = append(args, text)
		}
	}
	name := c.Method
	if c.method.onLoan != "" {
		name, args = strings.TrimSuffix(args[0]+"."+c.method.onLoan, "."+callsLoan), args[1:]
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// hears reports whether the call is given the context that a step cancels, or a callback
// that it lets return.
func (c *call) hears(signal *call) bool {
	wanted, n := cancelled, signal.Args[0].N
	if signal.Method == finishStep {
		wanted, n = callback, -n
	}
	for i := 0; c.method != nil && i < len(c.Args); i++ {
		if c.method.params[i].role == wanted && c.Args[i].N == n {
			return true
		}
	}
	return false
}

// held names the call's callbacks that wait for a step.
func (c *call) held() (names []string) {
	for i, p := range c.params {
		if p.role == callback && c.Args[i].N < 0 {
			names = append(names, fmt.Sprint("held", -c.Args[i].N))
		}
	}
	return names
}

// key returns the call's first argument that is plain data, or nil.
func (c *call) key() *scenario.Arg {
	if at := slices.IndexFunc(c.params, func(p param) bool { return p.role == nth || p.role == generated }); at >= 0 {
		return &c.Args[at]
	}
	return nil
}
