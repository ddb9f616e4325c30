package methods

import (
	"fmt"
	"math/bits"
	"sync/atomic"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
)

// A replay takes steps on a fresh instance of the model.
type replay struct {
	*script
	variant variant
	maker   *maker
	w       subject.World
	inst    *instance
	err     error

	steps   []step
	effects []effect
	// needed is how many steps must be taken. The rest are a guess at what will
	// be asked next, and are dropped if a call parks.
	needed int
	// look, if set, sees the instance after the last step, when all is quiet.
	look func(*instance)

	// calling is the index, plus one, of the step whose call has not yet
	// returned or been found parked.
	calling    atomic.Int32
	returned   atomic.Uint64
	parked     uint64
	behind     bool
	goroutines [64]sim.ID
}

// run takes the steps and returns the effects of those that were taken.
func (r *replay) run() error {
	panicked, value := r.env.Sequential(sim.Config{Seed: r.seed, Patient: r.patient, Shuffle: r.variant.shuffle}, r.drive)
	r.env.Cost += subject.CallCost * len(r.effects)
	switch {
	case r.err != nil:
		return r.err
	case r.inst == nil && panicked:
		return fmt.Errorf("the constructor of %v panicked: %v", r.maker.typ, value)
	case r.inst == nil:
		return fmt.Errorf("the constructor of %v never returned", r.maker.typ)
	}
	for len(r.effects) < r.needed {
		r.effects = append(r.effects, effect{dead: true})
	}
	return nil
}

func (r *replay) drive(w subject.World) {
	if r.w = w; r.variant.hurried {
		w.Hurry()
	}
	for started := false; !w.Over() && r.err == nil && (!started || r.inst != nil && r.more()); started = true {
		if !started || r.steps[len(r.effects)].kind == begin {
			r.calls()
		} else {
			r.other(r.steps[len(r.effects)])
		}
	}
	if r.look != nil && r.inst != nil && !w.Over() {
		r.look(r.inst)
	}
	if r.inst != nil && !w.Over() && r.parked == 0 && r.maker.cleansUp() {
		w.Release()
		w.Go(func() {
			r.inst.Unblock()
			_ = r.inst.Cleanup() // it is checked in executions
		})
		w.Settle()
	}
}

func (r *replay) more() bool {
	return len(r.effects) < r.needed || len(r.effects) < len(r.steps) && r.parked == 0
}

// calls makes calls in one goroutine until one parks, or the next step is not one.
func (r *replay) calls() {
	var done atomic.Bool
	id := r.w.Go(func() {
		if r.lane() {
			done.Store(true)
		}
	})
	for r.w.Settle(); !done.Load() && r.w.Working(id); {
		r.w.Settle()
	}
	for !done.Load() && !r.w.Over() {
		if at := r.calling.Load(); at > 0 && r.calling.CompareAndSwap(at, 0) {
			call := r.steps[at-1].call
			r.parked |= 1 << call
			r.goroutines[call] = id
			r.w.Hold(id, r.steps[at-1].slow)
			r.record()
			return
		}
		// It is in the constructor, or on real threads between two calls.
		if r.w.Await(sim.ManyTicks, done.Load); r.calling.Load() == 0 {
			return
		}
	}
}

// lane reports whether it ended without having been found parked.
func (r *replay) lane() bool {
	if r.inst == nil {
		inst, err := r.make(r.maker, r.w, make([]result, len(r.script.calls)))
		if r.err = err; err != nil {
			return true
		}
		inst.sequential, r.inst = true, inst
		r.w.WaitQuiet()
	}
	for r.more() && r.steps[len(r.effects)].kind == begin {
		at := int32(len(r.effects) + 1)
		n := r.steps[at-1].call
		c := &r.script.calls[n]
		if c.method != nil && c.method.snapshot {
			r.w.WaitQuiet()
		}
		if c.Method == r.maker.closer {
			r.inst.closed.Store(true)
		}
		for kind := range eachBit(uint64(r.steps[at-1].early)) {
			r.signal(stepKind(kind), int(n))
		}
		r.w.Call(int(n), sim.Mix(r.seed, uint64(c.Salt))+r.variant.salt)
		r.calling.Store(at)
		// In an order that its lender's result rules out, there may be no loan.
		if c.method == nil || !c.method.releases() || r.inst.take(c.slot) || !c.method.has(borrowed) {
			_ = r.inst.Do(int(n)) // it never fails
			r.inst.Returned(int(n))
		}
		r.returned.Or(1 << n)
		if !r.calling.CompareAndSwap(at, 0) {
			return false
		}
		if r.variant.lazy&(1<<n) == 0 || r.parked != 0 {
			r.w.WaitQuiet()
		}
		r.record()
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

func (r *replay) other(s step) {
	switch s.kind {
	case cancel, open:
		r.w.Go(func() {
			for call := range eachBit(uint64(s.to)) {
				r.signal(s.kind, call)
				if s.kind == cancel && r.parked&(1<<call) != 0 {
					r.w.Hold(r.goroutines[call], false)
				}
			}
		})
	case advance, catchUp:
		r.w.Release()
		r.behind = false
	case catchUpOne:
		r.w.ReleaseOne(int(s.to))
	case jump:
		r.w.SetClock(s.to)
	case fire:
		r.behind = r.w.FireAndHold()
	}
	for working := true; working; {
		r.w.Settle()
		working = false
		for call := range eachBit(r.parked) {
			working = working || r.w.Working(r.goroutines[call])
		}
	}
	if s.kind == advance {
		r.w.RunTimers(s.to - 1)
		r.w.SetClock(s.to)
	}
	if !r.w.Over() {
		r.record()
	}
}

func (r *replay) record() {
	returned := r.returned.Swap(0)
	r.parked &^= returned
	e := effect{parked: r.parked, returned: returned, behind: r.behind}
	for call := range eachBit(r.parked) {
		if g := r.w.Describe(r.goroutines[call]); g.OnMutex() || g.Reason == "" {
			e.stuck |= 1 << call
		}
	}
	r.effects = append(r.effects, e)
}

func eachBit(set uint64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for ; set != 0 && yield(bits.TrailingZeros64(set)); set &= set - 1 {
			continue
		}
	}
}
