package methods

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
)

// An instance is the subject or its model in one execution. It implements
// subject.Instance.
type instance struct {
	*script
	maker    *maker
	w        subject.World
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
	// released has the methods, quoted, that releaseAll called under the scheduler.
	released []string
}

// New implements subject.Script.
func (s *script) New(w subject.World) (subject.Instance, error) {
	if s.env.Stress || s.results == nil { // a real thread may still be writing to the last
		s.results = make([]result, len(s.calls))
	}
	return s.make(s.subject, w, s.results)
}

func (s *script) make(m *maker, w subject.World, results []result) (*instance, error) {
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

// Skip implements subject.Instance. Releasing what is not held, or closing twice,
// would be the scenario's fault.
func (inst *instance) Skip(n int) bool {
	c := &inst.calls[n]
	if c.method == nil {
		return false
	}
	if c.method.snapshot && c.apart {
		inst.w.WaitQuiet()
	}
	if c.method.releases() {
		return !inst.take(c.slot)
	}
	return c.Method == inst.maker.closer && inst.closed.Swap(true)
}

// Do implements subject.Instance.
func (inst *instance) Do(n int) error {
	switch c := &inst.calls[n]; {
	case c.Method == cancelStep:
		ctx := inst.handles.context(int(c.Args[0].N))
		sim.Unmute()
		ctx.cancel()
		sim.Mute()
	case c.Method == finishStep:
		gate := inst.handles.gate(int(c.Args[0].N))
		sim.Unmute()
		gate.open()
		sim.Mute()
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

// Result implements subject.Instance.
func (inst *instance) Result(n int) string {
	text, r := inst.Describe(n), &inst.results[n]
	if r.text != "" {
		text += " = " + shorten(r.text)
	}
	if name := inst.calls[n].loanName; name != "" && r.handle.IsValid() {
		text += ", as " + name
	}
	return text
}

// Invariant implements subject.Instance.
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
	sim.UnmuteReflectCall()
	var errs []error
	for _, out := range f.Call(args) {
		if out.Type() == errorType && !out.IsNil() {
			errs = append(errs, out.Interface().(error))
		}
	}
	return errors.Join(errs...)
}

// Unblock implements subject.Instance.
func (inst *instance) Unblock() {
	if inst.handles != nil {
		inst.handles.letGo()
	}
	inst.releaseAll()
}

// Cleanup implements subject.Instance.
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
