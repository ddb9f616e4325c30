package methods

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
)

// An instance is the subject or its model in one execution. It implements
// subject.Instance.
type instance struct {
	script   *script
	maker    *maker
	world    subject.World
	receiver reflect.Value
	// pointer is the receiver, if calls on it can be prepared.
	pointer     unsafe.Pointer
	pointerType reflect.Type
	// asModel says that it is run sequentially.
	asModel bool

	// These are by call. Returned is nil unless some result is used later.
	results  []result
	returned []atomic.Bool

	handles *handles
	held    []atomic.Int32 // by slot
	// closed says which of the methods that close have been called: see wasCalled.
	closed [len(closers) + 1]atomic.Bool
	// closing is kept only under the scheduler.
	closing closing
	// cleaning says that the clean-up has begun.
	cleaning atomic.Bool
	// released has the methods, quoted, that releaseAll called under the scheduler.
	released []string
}

// New implements subject.Script.
func (s *script) New(w subject.World) (subject.Instance, error) {
	if s.env.Stress || s.results == nil { // a real thread may still be writing to the last
		s.results = make([]result, len(s.calls))
	}
	inst, err := s.newInstance(s.program.subject, w, s.results)
	if s.sleeps {
		w.WaitQuiet() // so that a goroutine of the constructor's starts its ticker when the model's does
	}
	return inst, err
}

func (s *script) newInstance(m *maker, w subject.World, results []result) (*instance, error) {
	out := m.construct(s.env)
	if len(out) == 2 && !out[1].IsNil() {
		return nil, fmt.Errorf("the constructor of %v failed: %w", m.typ, out[1].Interface().(error))
	}
	inst := &instance{script: s, maker: m, world: w, receiver: out[0], results: results}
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
	if concrete.Kind() == reflect.Pointer && !s.env.Stress && !s.probing {
		inst.pointerType, inst.pointer = concrete.Type(), concrete.UnsafePointer()
	}
	if s.slots > 0 {
		inst.held = make([]atomic.Int32, s.slots)
	}
	if s.hasSources || s.slots > 0 {
		inst.returned = make([]atomic.Bool, len(s.calls))
	}
	if s.hasHandles {
		inst.handles = newHandles()
	}
	return inst, nil
}

// Skip implements subject.Instance. Releasing what is not held, or closing twice what does not
// allow that, would be the scenario's fault.
func (inst *instance) Skip(n int) bool {
	c := &inst.script.calls[n]
	if c.method == nil {
		return false
	}
	if c.waitsForQuiet() {
		inst.world.WaitQuiet()
	}
	inst.noteStartForClosing(c)
	switch {
	case !inst.hasArguments(c):
		return true
	case c.releases || c.uses:
		return !inst.take(c.slot)
	}
	return c.method.closes && !inst.mayClose(c.Method)
}

// mayClose reports whether a method that closes may be called now, and notes that it has been.
func (inst *instance) mayClose(name string) bool {
	if !inst.wasCalled(name).Swap(true) {
		return true
	}
	m := inst.script.program.byName[name]
	return m != nil && !slices.Contains(inst.script.contracts.of(m).Avoids, name)
}

// wasCalled returns the flag of a method that closes. Only the user's clean-up can have another name.
func (inst *instance) wasCalled(closer string) *atomic.Bool {
	return &inst.closed[slices.Index(closers[:], closer)+1]
}

// Do implements subject.Instance.
func (inst *instance) Do(n int) error {
	switch c := &inst.script.calls[n]; {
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
	case c.method.observes():
		inst.results[n] = result{text: inst.observe(c), succeeded: true}
	case c.Times > 0:
		inst.repeat(c)
	default:
		inst.results[n] = inst.newResult(c, inst.invoke(c, 0))
	}
	return nil
}

// repeatCost is what each repeat of a call adds to subject.Env.Cost.
const repeatCost = 10

// repeat makes a call c.Times times, undisturbed. The results are not kept.
func (inst *instance) repeat(c *call) {
	inst.world.Serial(true)
	for offset := range int64(c.Times) {
		inst.invoke(c, offset)
		inst.world.WaitQuiet()
	}
	inst.world.Serial(inst.asModel)
	if env := inst.script.env; !env.Stress {
		env.Cost += repeatCost * c.Times
	}
}

// Result implements subject.Instance.
func (inst *instance) Result(n int) string {
	c, r := &inst.script.calls[n], &inst.results[n]
	text := c.String()
	if r.text != "" {
		text += " = " + shorten(r.text)
	}
	if c.resultName != "" && slices.ContainsFunc(r.values, reflect.Value.IsValid) {
		text += ", as " + c.resultName
	}
	return text
}

// Invariant implements subject.Instance.
func (inst *instance) Invariant() error { return inst.apply(inst.script.program.invariant) }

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
	inst.cleaning.Store(true)
	if inst.handles != nil {
		inst.handles.letGo()
	}
	inst.releaseAll()
}

// Cleanup implements subject.Instance.
func (inst *instance) Cleanup() error {
	closer := inst.script.closerOf(inst.maker)
	again := inst.wasCalled(closer).Load()
	switch {
	case again && (inst.isClosedForGood(closer) || !inst.mayClose(closer)):
	case inst.maker.cleanup.IsValid() && !again:
		return inst.apply(inst.maker.cleanup)
	case closer != "":
		_ = callWithContext(inst.receiver.MethodByName(closer)) // nothing says what it should return
	}
	return nil
}
