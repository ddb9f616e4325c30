package methods

import (
	"context"
	"reflect"
	"unsafe"

	"github.com/unravel-go/unravel/internal/sim"
)

func (inst *instance) invoke(c *call, offset int64) (out []reflect.Value, seen *visits) {
	args, index := c.args, c.method.index
	if seen = c.seen; seen != nil {
		seen.reset(inst.w, c.method)
	}
	if c.fresh || offset > 0 {
		args, seen = inst.arguments(c, offset)
	} else if call := inst.prepare(c); call != nil {
		return call(inst.pointer), seen
	}
	if c.method.onLoan != "" {
		return invokeOnLoan(c.method, args[0], args[1:]), nil
	}
	if inst.maker != inst.subject {
		index = c.method.modelIndex
	}
	f := inst.receiver.Method(index)
	if sim.UnmuteReflectCall(); c.method.variadic {
		return f.CallSlice(args), seen
	}
	return f.Call(args), seen
}

func (inst *instance) prepare(c *call) func(unsafe.Pointer) []reflect.Value {
	if inst.pointer == nil {
		return nil
	}
	p := &c.prepared[0]
	if inst.maker != inst.subject {
		p = &c.prepared[1]
	}
	if t := inst.pointerType; p.receiver != t {
		*p = prepared{t, sim.Prepare(inst.methodOf(t, c.Method), c.args)}
	}
	return p.call
}

// methodOf remembers what package reflect takes microseconds to find.
func (p *Program) methodOf(t reflect.Type, name string) reflect.Value {
	f, ok := p.funcs[methodKey{t, name}]
	if !ok {
		m, _ := t.MethodByName(name)
		f, p.funcs[methodKey{t, name}] = m.Func, m.Func
	}
	return f
}

type methodKey struct {
	receiver reflect.Type
	name     string
}

func (inst *instance) arguments(c *call, offset int64) (args []reflect.Value, seen *visits) {
	args, seen = make([]reflect.Value, len(c.args)), c.seen
	for i := range c.params {
		switch p, arg := &c.params[i], c.Args[i]; {
		case p.role == cancelled:
			ctx := context.Background()
			if arg.N > 0 || c.method.lasts {
				ctx = inst.handles.context(inst.handle(c, arg.N)).Context
			}
			args[i] = reflect.ValueOf(&ctx).Elem()
		case p.role == callback:
			var opened <-chan struct{}
			if arg.N < 0 {
				opened = inst.handles.gate(inst.handle(c, -arg.N)).opened
			}
			args[i] = newCallback(p.typ, max(arg.N, -arg.N), opened)
		case p.role == visitor && c.seen == nil:
			if seen == nil {
				seen = new(visits)
				seen.reset(inst.w, c.method)
			}
			args[i] = seen.visitor(p.typ)
		case p.role == borrowed:
			args[i] = inst.results[c.lender.number].handle
		case p.role == nth && offset > 0:
			arg.N += offset
			args[i], _ = p.make(arg)
		case c.args[i].IsValid():
			args[i] = c.args[i]
		default:
			args[i], _ = p.make(arg) // it was made when the call was bound
		}
	}
	return args, seen
}

// handle returns the number of the context or gate that a call is given for number n.
func (inst *instance) handle(c *call, n int64) int {
	if inst.sequential {
		return c.number
	}
	return int(n)
}

// A prepared is a call for one type of receiver. Its function may be nil.
type prepared struct {
	receiver reflect.Type
	call     func(receiver unsafe.Pointer) []reflect.Value
}
