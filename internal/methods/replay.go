package methods

import (
	"fmt"
	"math/bits"
	"sync/atomic"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/sched"
)

// A step is one thing that is done to the model.
//
// A call may block there. It then stays parked, and a later call may wake it; but
// it runs on only at a step of its own, since in an execution others can get in
// between.
//
// Cancellation is a request, which a call that is under way may or may not heed. So
// in the model each call has a context of its own, cancelled by a step of its own.
type step struct {
	kind stepKind
	call uint8
	// cancelled says, for begin, that the context of the call already is.
	cancelled bool
	// to is the time for advance and jump, and has a bit for each call for notice.
	to int64
}

type stepKind uint8

const (
	begin   stepKind = iota // run the call until it returns or parks
	resume                  // run it further, if it has been woken
	notice                  // cancel the contexts of calls that have begun
	advance                 // move the clock, after doing all that is due earlier
	jump                    // move the clock, and do nothing
	fire                    // run the timers that are due
	rest                    // run every call that has been woken
	unblock                 // cancel all contexts and let all callbacks return
)

// An effect is what a step led to.
type effect struct {
	// Each has a bit for each call. One that is stuck is parked on a mutex, or
	// spins.
	parked, woken, stuck uint64
	returned             uint64 // in this step
	// dead says that the model panicked, and can take no more steps.
	dead bool
}

// A variant is one way to run the model. All must give the same results.
type variant struct {
	salt uint64 // 0 gives calls the random numbers that they had in the execution
	// lazy has a bit for each call after which the model's own goroutines do
	// not get to finish their work.
	lazy uint64
}

// A replay takes steps on a fresh instance of the model.
type replay struct {
	*script
	variant variant
	maker   *maker
	w       engine.World
	inst    *instance
	err     error

	steps   []step
	effects []effect
	// needed is how many steps must be taken. The rest are a guess at what will
	// be asked next, and are dropped if a call parks.
	needed int

	// calling is the index, plus one, of the step whose call has not yet
	// returned or been found parked.
	calling    atomic.Int32
	returned   atomic.Uint64
	parked     uint64
	goroutines [64]sched.ID
}

// run takes the steps and returns the effects of those that were taken.
func (r *replay) run() error {
	panicked, value := r.env.Sequential(r.seed, r.patient, r.drive)
	r.env.Cost += engine.CallCost * len(r.effects)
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

func (r *replay) drive(w engine.World) {
	r.w = w
	for started := false; !w.Over() && r.err == nil && (!started || r.inst != nil && r.more()); started = true {
		if !started || r.steps[len(r.effects)].kind == begin {
			r.calls()
		} else {
			r.other(r.steps[len(r.effects)])
		}
	}
	if r.inst != nil && !w.Over() && r.parked == 0 && (r.maker.ownCleanup || r.maker.closer != "") {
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
			r.w.Hold(id)
			r.record()
			return
		}
		// It is in the constructor, or on real threads between two calls.
		if r.w.Await(sched.ManyTicks, done.Load); r.calling.Load() == 0 {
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
		if r.steps[at-1].cancelled {
			r.cancel(int(n))
		}
		r.w.Call(int(n), sched.Mix(r.seed, uint64(c.Salt))+r.variant.salt)
		r.calling.Store(at)
		_ = r.inst.Do(int(n)) // it never fails
		r.returned.Or(1 << n)
		if !r.calling.CompareAndSwap(at, 0) {
			return false
		}
		if r.variant.lazy&(1<<n) == 0 {
			r.w.WaitQuiet()
		}
		r.record()
	}
	return true
}

// cancel cancels the context of a call, which heeds that if it has the choice.
func (r *replay) cancel(call int) {
	ctx := r.inst.handles.context(call)
	r.w.Favour(ctx.Done())
	ctx.cancel()
}

func (r *replay) other(s step) {
	released := uint64(0)
	switch s.kind {
	case resume:
		released = r.parked & (1 << s.call)
	case advance, rest, unblock:
		released = r.parked
	}
	for call := range eachBit(released) {
		r.w.Release(r.goroutines[call])
	}
	switch s.kind {
	case unblock:
		r.w.Go(r.inst.Unblock)
	case notice:
		r.w.Go(func() {
			for call := range eachBit(uint64(s.to)) {
				r.cancel(call)
			}
		})
	}
	r.settle(released)
	switch s.kind {
	case advance:
		r.w.RunTimers(s.to - 1)
		r.w.SetClock(s.to)
	case jump:
		r.w.SetClock(s.to)
	case fire:
		r.w.RunTimers(s.to)
	}
	if r.w.Over() {
		return
	}
	for call := range eachBit(released &^ r.returned.Load()) {
		r.w.Hold(r.goroutines[call])
	}
	r.record()
}

func (r *replay) settle(calls uint64) {
	for working := true; working; {
		r.w.Settle()
		working = false
		for call := range eachBit(calls) {
			working = working || r.w.Working(r.goroutines[call])
		}
	}
}

func (r *replay) record() {
	returned := r.returned.Swap(0)
	r.parked &^= returned
	e := effect{parked: r.parked, returned: returned}
	for call := range eachBit(r.parked) {
		id := r.goroutines[call]
		if r.w.Woken(id) {
			e.woken |= 1 << call
		}
		if g := r.w.Describe(id); g.OnMutex() || g.Reason == "" {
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
