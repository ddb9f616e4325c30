package methods

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
)

// This file and probe.go are the only ones that steer the scheduler.

// A replay takes steps on a fresh instance of the model.
type replay struct {
	script  *script
	variant variant
	world   subject.World
	inst    *instance
	err     error

	steps   []step
	effects []effect
	// needed is how many steps must be taken. The rest are a guess at what will
	// be asked next, and are dropped if a call parks.
	needed int
	// look, if set, sees the instance after the last step, when all is quiet.
	look func(*instance)
	// concurrent says that the model had goroutines of its own, or several calls parked at once.
	// The order in which those run may then matter.
	concurrent bool
	// usedClock says that the model read the clock or set a timer.
	usedClock bool

	// calling is the index, plus one, of the step whose call has not yet
	// returned or been found parked. Whoever swaps it to 0 records the step's effect: the calling
	// goroutine if the call returns, and the root if it finds the call parked.
	calling    atomic.Int32
	returned   atomic.Uint64 // a callSet: the calls that have returned since the last effect was recorded
	parked     callSet
	goroutines [64]sim.ID // by call, for those that are parked
	started    int        // goroutines
	now        int64
	cleaned    bool
}

// run takes the steps, and leaves the effects of those that were taken.
func (r *replay) run() error {
	s, typ := r.script, r.script.program.model.typ
	config := sim.Config{Seed: s.origin.Seed, Patient: s.origin.Patient}
	config.Shuffle, config.NewestFirst = r.variant.shuffle, r.variant.newestFirst
	panicked, value := s.env.Sequential(config, r.drive)
	s.env.Cost += subject.CallCost * len(r.effects)
	switch {
	case r.err != nil:
		return r.err
	case r.inst == nil && panicked:
		return fmt.Errorf("the constructor of %v panicked: %v", typ, value)
	case r.inst == nil:
		return fmt.Errorf("the constructor of %v never returned", typ)
	}
	for len(r.effects) < r.needed {
		death := effect{dead: true}
		if panicked {
			death.panic = fmt.Sprint(value)
		}
		r.effects = append(r.effects, death)
	}
	return nil
}

func (r *replay) drive(w subject.World) {
	r.world, r.now = w, sim.Epoch
	if r.variant.hurried {
		w.Hurry()
	}
	r.makeCalls() // which begins with the constructor
	for !w.Over() && r.err == nil && r.inst != nil && r.more() {
		if next := r.steps[len(r.effects)]; next.kind == begin {
			r.makeCalls()
		} else {
			r.takeStep(next)
		}
	}
	if run, ok := w.(*sim.Run); ok {
		r.concurrent = r.concurrent || run.Goroutines() > 1+r.started
		r.usedClock = run.ReadClock
	}
	if r.inst == nil || w.Over() {
		return
	}
	if r.look != nil {
		r.look(r.inst)
	}
	if r.parked == 0 && !r.cleaned && r.script.cleansUp(r.inst.maker) {
		r.start(r.cleanUp)
		w.Settle()
	}
}

func (r *replay) start(f func()) sim.ID {
	r.started++
	return r.world.Go(f)
}

func (r *replay) cleanUp() {
	r.inst.Unblock()
	_ = r.inst.Cleanup() // it is checked in executions
}

func (r *replay) more() bool {
	return len(r.effects) < r.needed || len(r.effects) < len(r.steps) && r.parked == 0
}

// makeCalls makes calls in one goroutine until one parks, or the next step is not one.
func (r *replay) makeCalls() {
	var done, exited atomic.Bool
	id := r.start(func() {
		defer exited.Store(true)
		done.Store(r.callInTurn())
	})
	r.world.Settle()
	for !done.Load() && r.world.Working(id) {
		r.world.Settle()
	}
	for !done.Load() && !r.world.Over() {
		if at := r.calling.Load(); at > 0 && r.calling.CompareAndSwap(at, 0) {
			r.notePark(r.steps[at-1], id)
			return
		}
		// It is in the constructor, or on real threads between two calls.
		r.awaitNextCall(exited.Load)
		if r.calling.Load() == 0 {
			return
		}
	}
}

// awaitNextCall waits for the goroutine of makeCalls. On real threads nothing signals that it has come
// to a call and parked there, so one long wait would last for the whole timeout.
func (r *replay) awaitNextCall(exited func() bool) {
	if r.world.Exact() {
		r.world.Await(sim.ManyTicks, exited)
		return
	}
	for start := time.Now(); time.Since(start) < r.script.env.Timeout; {
		r.world.Settle()
		if exited() || r.calling.Load() > 0 || r.world.Over() {
			return
		}
	}
}

func (r *replay) notePark(s step, id sim.ID) {
	r.concurrent = r.concurrent || r.parked != 0
	r.parked |= only(int(s.call))
	r.goroutines[s.call] = id
	r.world.SuspendWhenWoken(id, s.slow)
	if s.time != 0 {
		r.world.SetClock(r.now)
	}
	r.record()
}

// callInTurn makes the instance if there is none, and then the calls of the next steps. It reports
// whether it came to their end, which it does not if the root has found a call parked and gone on.
func (r *replay) callInTurn() bool {
	s := r.script
	if r.inst == nil {
		inst, err := s.newInstance(s.program.model, r.world, make([]result, len(s.calls)))
		if err != nil {
			r.err = err
			return true
		}
		inst.asModel = true
		r.inst = inst
		r.world.WaitQuiet()
	}
	for r.more() && r.steps[len(r.effects)].kind == begin {
		at, next := int32(len(r.effects)+1), r.steps[len(r.effects)]
		c := &s.calls[next.call]
		r.prepare(c, next)
		r.calling.Store(at)
		if r.inst.modelCanMake(c) {
			_ = r.inst.Do(c.number) // it never fails
			r.inst.Returned(c.number)
		}
		r.returned.Or(uint64(only(c.number)))
		if !r.calling.CompareAndSwap(at, 0) {
			return false
		}
		if next.time != 0 {
			r.world.SetClock(r.now)
		}
		if !r.variant.lazy.has(c.number) || r.parked != 0 {
			r.world.WaitQuiet()
		}
		r.record()
	}
	return true
}

// prepare sets the scene for the call that a step begins.
func (r *replay) prepare(c *call, s step) {
	if c.waitsForQuiet() {
		r.world.WaitQuiet()
	}
	if s.cancelledEarly {
		r.signal(cancel, c.number)
	}
	if s.openedEarly {
		r.signal(open, c.number)
	}
	if s.time != 0 {
		r.world.SetClock(min(s.time, r.now))
	}
	r.world.Call(c.number, sim.Mix(r.script.origin.Seed, uint64(c.Salt))+r.variant.salt)
}

// modelCanMake reports whether the model makes a call. The execution made it, so the model does if it can
// at all. It cannot if the argument is the result of another call, which in this order has given none.
func (inst *instance) modelCanMake(c *call) bool {
	switch {
	case c.method == nil:
		return true
	case !inst.hasArguments(c):
		return false
	case c.method.closes:
		inst.wasCalled(c.Method).Store(true)
	case c.releases || c.uses:
		return inst.take(c.slot) || len(c.sources) == 0
	}
	return true
}

// signal cancels the context of a call, which heeds that if it has the choice, or opens its gate.
func (r *replay) signal(kind stepKind, call int) {
	if kind == open {
		r.inst.handles.gate(call).open()
		return
	}
	r.inst.handles.context(call).cancel()
}

// takeStep takes a step that is no call.
func (r *replay) takeStep(s step) {
	w := r.world
	switch s.kind {
	case cancel, open:
		r.start(func() {
			for call := range s.calls.all {
				r.signal(s.kind, call)
				if s.kind == cancel && r.parked.has(call) {
					w.SuspendWhenWoken(r.goroutines[call], false)
				}
			}
		})
	case advance:
		w.Settle()
		w.RunTimers(s.time - 1)
		fallthrough
	case jump:
		r.now = s.time
		w.SetClock(s.time)
	case fire:
		w.RunTimers(r.now)
	case cleanUp:
		r.cleaned = true
		r.start(r.cleanUp)
	case letGo:
		r.start(r.inst.Unblock)
		r.start(func() { r.inst.Drain() })
	case useResults:
		for _, use := range r.inst.usesOfResults(s.number) {
			r.start(use)
		}
	}
	for working := true; working; {
		w.Settle()
		working = false
		for call := range r.parked.all {
			working = working || w.Working(r.goroutines[call])
		}
	}
	if !w.Over() {
		r.record()
	}
}

// record notes the effect of the step that has just been taken.
func (r *replay) record() {
	returned := callSet(r.returned.Swap(0))
	r.parked &^= returned
	e := effect{parked: r.parked, returned: returned}
	for call := range r.parked.all {
		if g := r.world.Describe(r.goroutines[call]); g.OnMutex() || g.Reason == "" {
			e.stuck |= only(call)
		}
	}
	r.effects = append(r.effects, e)
}
