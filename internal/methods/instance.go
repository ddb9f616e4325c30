package methods

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/sched"
)

// An instance is the subject or its model in one execution. It implements
// engine.Instance.
type instance struct {
	*script
	maker    *maker
	w        engine.World
	receiver reflect.Value
	// pointer is the receiver, if calls on it can be prepared.
	pointer     unsafe.Pointer
	pointerType reflect.Type
	// sequential says that it is run as the model.
	sequential bool
	results    []result

	handles *handles
	held    []atomic.Int32 // by slot
	closed  atomic.Bool
}

// New implements engine.Script.
func (s *script) New(w engine.World) (engine.Instance, error) {
	if s.env.Stress || s.results == nil { // a real thread may still be writing to the last
		s.results = make([]result, len(s.calls))
	}
	return s.make(s.subject, w, s.results)
}

func (m *maker) construct(env *engine.Env) []reflect.Value {
	if t := m.constructor.Type(); m.prepared == nil && !env.Stress && t.NumIn() == 0 && t.NumOut() == 1 && t.Out(0).Kind() == reflect.Pointer {
		m.prepared = sched.Prepare(m.constructor, nil)
	}
	if m.prepared == nil || env.Stress {
		sched.UnmuteReflectCall()
		return m.constructor.Call(nil)
	}
	return []reflect.Value{reflect.ValueOf(m.prepared(nil)[0].Interface())} // a copy, which the next call leaves alone
}

func (s *script) make(m *maker, w engine.World, results []result) (*instance, error) {
	out := m.construct(s.env)
	if len(out) == 2 && !out[1].IsNil() {
		return nil, fmt.Errorf("the constructor of %v failed: %w", m.typ, out[1].Interface().(error))
	}
	inst := &instance{script: s, maker: m, w: w, receiver: out[0], results: results}
	if out[0].Type() != m.typ {
		inst.receiver = reflect.New(out[0].Type())
		inst.receiver.Elem().Set(out[0])
	} else if out[0].IsNil() {
		return nil, fmt.Errorf("the constructor of %v returned nil", m.typ)
	}
	concrete := inst.receiver
	if concrete.Kind() == reflect.Interface {
		concrete = concrete.Elem()
	}
	if concrete.Kind() == reflect.Pointer && !s.env.Stress {
		inst.pointerType, inst.pointer = concrete.Type(), concrete.UnsafePointer()
	}
	if s.slots > 0 {
		inst.held = make([]atomic.Int32, s.slots)
	}
	if s.hasHandles {
		inst.handles = newHandles()
	}
	return inst, nil
}

// Skip implements engine.Instance. Releasing what is not held, or closing twice,
// would be the scenario's fault.
func (inst *instance) Skip(n int) bool {
	c := &inst.calls[n]
	if c.method == nil {
		return false
	}
	if c.method.snapshot {
		inst.w.WaitQuiet()
	}
	if c.method.releases {
		held := &inst.held[c.slot]
		for {
			if n := held.Load(); n == 0 || held.CompareAndSwap(n, n-1) {
				return n == 0
			}
		}
	}
	return c.Method == inst.maker.closer && inst.closed.Swap(true)
}

// Do implements engine.Instance.
func (inst *instance) Do(n int) error {
	switch c := &inst.calls[n]; {
	case c.Method == cancelStep:
		ctx := inst.handles.context(int(c.Args[0].N))
		sched.Unmute()
		ctx.cancel()
		sched.Mute()
	case c.Method == finishStep:
		gate := inst.handles.gate(int(c.Args[0].N))
		sched.Unmute()
		gate.open()
		sched.Mute()
	case c.Times > 0:
		inst.w.Serial(true)
		for offset := range int64(c.Times) {
			if inst.beforeFill != nil {
				inst.beforeFill(inst.w, n)
			}
			inst.invoke(c, offset)
			inst.w.WaitQuiet()
		}
		inst.w.Serial(inst.sequential)
	default:
		out, seen := inst.invoke(c, 0)
		inst.results[n] = inst.newResult(c, out, seen)
	}
	return nil
}

// Returned implements engine.Instance.
func (inst *instance) Returned(n int) {
	if c := &inst.calls[n]; c.method != nil && c.method.acquires != nil && inst.results[n].succeeded {
		inst.held[c.slot].Add(1)
	}
}

func (inst *instance) invoke(c *call, offset int64) (out []reflect.Value, seen *visits) {
	args, index := c.args, c.method.index
	if seen = c.seen; seen != nil {
		seen.items = seen.items[:0]
	}
	if c.fresh || offset > 0 {
		args, seen = inst.arguments(c, offset)
	} else if call := inst.prepare(c); call != nil {
		return call(inst.pointer), seen
	}
	if inst.maker != inst.subject {
		index = c.method.modelIndex
	}
	f := inst.receiver.Method(index)
	if sched.UnmuteReflectCall(); c.method.variadic {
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
		*p = prepared{t, sched.Prepare(inst.methodOf(t, c.Method), c.args)}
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
	for i := range c.method.params {
		switch p, arg := &c.method.params[i], c.Args[i]; {
		case p.role == cancelled:
			ctx := context.Background()
			if arg.N > 0 {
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
			}
			args[i] = seen.visitor(p.typ)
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

// Result implements engine.Instance.
func (inst *instance) Result(n int) string {
	if text := inst.results[n].text; text != "" {
		return inst.Describe(n) + " = " + shorten(text)
	}
	return inst.Describe(n)
}

// Invariant implements engine.Instance.
func (inst *instance) Invariant() error { return inst.apply(inst.invariant) }

// apply calls a function of the instance, and returns its error if it has one.
func (inst *instance) apply(f reflect.Value) error {
	receiver := inst.receiver
	if !receiver.Type().AssignableTo(f.Type().In(0)) {
		receiver = receiver.Elem()
	}
	return callWithContext(f, receiver)
}

func callWithContext(f reflect.Value, args ...reflect.Value) error {
	if f.Type().NumIn() > len(args) {
		args = append(args, reflect.ValueOf(context.Background()))
	}
	sched.UnmuteReflectCall()
	var errs []error
	for _, out := range f.Call(args) {
		if out.Type() == errorType && !out.IsNil() {
			errs = append(errs, out.Interface().(error))
		}
	}
	return errors.Join(errs...)
}

// Unblock implements engine.Instance.
func (inst *instance) Unblock() {
	if inst.handles != nil {
		inst.handles.letGo()
	}
}

// Cleanup implements engine.Instance.
func (inst *instance) Cleanup() error {
	m := inst.maker
	switch {
	case inst.closed.Swap(true):
	case m.ownCleanup:
		return inst.apply(m.cleanup)
	case m.closer != "":
		_ = callWithContext(inst.receiver.MethodByName(m.closer)) // nothing says what it should return
	}
	return nil
}
