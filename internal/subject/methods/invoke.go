package methods

import (
	"context"
	"reflect"
	"unsafe"

	"github.com/unravel-go/unravel/internal/sim"
)

// An invocation is a call that has been made.
type invocation struct {
	args, out []reflect.Value
	// seen is the recorder of the functions among the arguments, or nil.
	seen *recorder
}

// invoke makes repeat number offset of a call.
func (inst *instance) invoke(c *call, offset int64) invocation {
	made := invocation{args: c.args}
	if !c.method.has(madeUp) {
		offset = 0 // each repeat is the same
	}
	if call := inst.prepare(c, offset); call != nil {
		made.out = call(inst.pointer)
		return made
	}
	if c.remade || offset > 0 {
		made.args, made.seen = inst.arguments(c, offset)
	}
	if c.method.source != nil {
		made.out = giveBack(c.method, made.args[0], made.args[1:])
		return made
	}
	index := c.method.index
	if inst.maker != inst.script.program.subject {
		index = c.method.modelIndex
	}
	f := inst.receiver.Method(index)
	sim.UnmuteReflectCall()
	if c.method.variadic {
		made.out = f.CallSlice(made.args)
	} else {
		made.out = f.Call(made.args)
	}
	return made
}

// A prepared is a call for one type of receiver. Its function may be nil.
type prepared struct {
	receiver reflect.Type
	call     func(receiver unsafe.Pointer) []reflect.Value
}

// prepare returns repeat number offset of a call, or nil if it has to go through reflection each time.
func (inst *instance) prepare(c *call, offset int64) func(unsafe.Pointer) []reflect.Value {
	if inst.pointer == nil || c.remade {
		return nil
	}
	program, repeats := inst.script.program, &c.prepared[0]
	if inst.maker != program.subject {
		repeats = &c.prepared[1]
	}
	for int64(len(*repeats)) <= offset {
		*repeats = append(*repeats, prepared{})
	}
	p := &(*repeats)[offset]
	if t := inst.pointerType; p.receiver != t {
		args, _ := inst.arguments(c, offset)
		*p = prepared{t, sim.Prepare(program.methodOf(t, c.Method), args)}
	}
	return p.call
}

type methodKey struct {
	receiver reflect.Type
	name     string
}

// methodOf remembers what package reflect takes microseconds to find.
func (p *Program) methodOf(t reflect.Type, name string) reflect.Value {
	f, ok := p.funcs[methodKey{t, name}]
	if !ok {
		m, _ := t.MethodByName(name)
		f = m.Func
		p.funcs[methodKey{t, name}] = f
	}
	return f
}

func (inst *instance) arguments(c *call, offset int64) (args []reflect.Value, seen *recorder) {
	args = make([]reflect.Value, len(c.args))
	for _, from := range c.sources {
		args[from.param] = inst.valueFrom(from)
	}
	for i := range c.params {
		p, arg := &c.params[i], c.Args[i]
		countsRuns := p.isTask() || c.contract.RunsOnce && p.isAction()
		if seen == nil && (p.role == visitor || countsRuns || p.isSink) {
			seen = inst.newRecorder(c.contract)
		}
		switch {
		case args[i].IsValid():
		case p.role == cancelled:
			ctx := context.Background()
			if arg.N > 0 || c.contract.Lasting {
				ctx = inst.handles.context(inst.handle(c, arg.N)).Context
			}
			args[i] = reflect.ValueOf(&ctx).Elem()
		case p.role == callback:
			f := madeUpFunc{number: max(arg.N, -arg.N), constant: arg.Form == constantResults}
			if arg.N < 0 {
				f.opened = inst.handles.gate(inst.handle(c, -arg.N)).opened
			}
			if countsRuns {
				f.runs = seen
			}
			if p.isSink || countsRuns && inst.script.probing {
				f.shown = seen
			}
			args[i] = f.make(p.typ)
		case p.role == visitor:
			args[i] = seen.argument(p.typ)
		case c.args[i].IsValid() && (offset == 0 || !c.countsUp(i)):
			args[i] = c.args[i]
		default:
			args[i] = c.argument(i, offset)
		}
	}
	return args, seen
}

// handle returns the number of the context or gate that a call is given for number n.
// In the model each call has its own.
func (inst *instance) handle(c *call, n int64) int {
	if inst.asModel {
		return c.number
	}
	return int(n)
}
