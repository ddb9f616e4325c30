package subject

import (
	"sync/atomic"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
)

// An execution is one run of a scenario. On real threads its lanes may outlive it, so
// what they share with the root is atomic.
type execution struct {
	env     *Env
	script  Script
	traits  Traits
	lanes   *lanes
	seed    uint64
	patient bool
	// starts has the function of each lane's goroutine, and then that of the clean-up's.
	starts   []func()
	finished func() bool

	world    World
	instance Instance
	made     atomic.Bool // instance is set
	records  []Record
	running  atomic.Int32 // lanes that have not ended
	closing  atomic.Bool  // no more calls start
	finding  atomic.Pointer[Finding]
	mistake  atomic.Pointer[error]
	inside   atomic.Pointer[string] // the part of the set-up that is running

	history History
	// cleanup is where the clean-up began, if it did.
	cleanup sim.Mark
	// stuck has the goroutines that were left when a call or the set-up did not return.
	stuck []sim.Goroutine
	// modelsFinding is the finding if it is about the history, and nothing that came after.
	modelsFinding *Finding
}

func newExecution(b *body) *execution {
	x := &execution{
		env: b.env, script: b.script, traits: b.script.Traits(), lanes: &b.lanes, seed: b.c.Seed, patient: b.c.Patient,
		records: make([]Record, len(b.lanes.calls)),
	}
	x.history.Calls = make([]Record, len(x.records))
	x.finished = func() bool { return x.running.Load() == 0 || x.failed() }
	for i := range x.lanes.suffix() + 2 {
		x.starts = append(x.starts, func() { x.lane(i) })
	}
	return x
}

func (x *execution) failed() bool { return x.finding.Load() != nil || x.mistake.Load() != nil }

func (x *execution) fail(kind report.Kind, call int, message string) {
	x.finding.CompareAndSwap(nil, &Finding{Kind: kind, Call: call, Message: message})
}

// perform runs the phases in w: each starts when the one before has ended, or is
// blocked for good.
func (x *execution) perform(w World) {
	x.world, x.stuck, x.cleanup, x.modelsFinding = w, nil, sim.Mark{}, nil
	clear(x.records)
	x.made.Store(false)
	x.closing.Store(false)
	x.running.Store(0)
	x.finding.Store(nil)
	x.mistake.Store(nil)
	x.inside.Store(nil)

	x.makeCalls()
	if x.closing.Load() { // the last lane has gone on to the clean-up
		w.Await(sim.ManyTicks, x.finished)
		x.afterClose(false)
		return
	}
	x.closing.Store(true)
	x.snapshot()
	if x.over() {
		return
	}
	if x.running.Load() > 0 {
		x.hung()
	}
	// Real threads that stay blocked would pile up, so they are let go even if there is no clean-up.
	if x.made.Load() && (x.traits.Invariant || x.traits.Cleanup || x.traits.MayBlock && !w.Exact()) {
		x.close()
	}
}

func (x *execution) makeCalls() {
	ticks := sim.ManyTicks
	if x.traits.MayBlock {
		ticks = sim.FewTicks
	}
	suffix, bounds := x.lanes.suffix(), x.lanes.bounds
	x.phase(ticks, 0, 1)
	if !x.made.Load() && !x.over() {
		x.world.Await(sim.ManyTicks, x.finished)
	}
	if x.made.Load() && !x.closing.Load() {
		x.phase(ticks, 1, suffix)
		if bounds[suffix] < bounds[suffix+1] {
			x.phase(ticks, suffix, suffix+1)
		}
	}
	if !x.over() && x.running.Load() > 0 && x.traits.MayBlock && !x.closing.Load() {
		x.waitLonger()
	}
}

func (x *execution) over() bool { return x.world.Over() || x.failed() }

// phase runs the lanes from one up to another.
func (x *execution) phase(ticks, from, to int) {
	if x.over() || from == to {
		return
	}
	x.world.Together(to - from)
	x.running.Add(int32(to - from))
	for _, start := range x.starts[from:to] {
		x.world.Go(start)
	}
	x.world.Await(ticks, x.finished)
}

// waitLonger gives blocked calls more time before they are judged. Real threads
// get it only if they are about to be blamed, since real time is dear.
func (x *execution) waitLonger() {
	if !x.world.Exact() {
		x.snapshot()
		if f, err := x.script.Judge(&x.history, x.instance); f == nil && err == nil {
			return
		}
	} else if !x.patient {
		return
	}
	x.world.Await(sim.ManyTicks, x.finished)
}

// hung notes who is left, and fails the execution if it is the set-up that has not returned.
func (x *execution) hung() {
	if x.stuck == nil {
		x.stuck = x.world.Remaining()
	}
	if part := x.inside.Load(); part != nil {
		f := &Finding{Kind: report.Deadlock, Call: -1, Message: *part + " never returned"}
		f.InCleanup = part == &theCleanup
		x.finding.CompareAndSwap(nil, f)
	}
}

// close checks the invariant, cleans up and looks for leaks. Calls that are still
// blocked rule out all three: none is promised to work beside them.
func (x *execution) close() {
	if x.over() {
		return
	}
	blocked := x.running.Load() > 0
	if blocked {
		x.world.Go(x.instance.Unblock)
		x.world.Settle()
		if x.running.Load() > 0 {
			return
		}
	}
	last := len(x.starts) - 1
	x.phase(sim.ManyTicks, last, last+1)
	x.afterClose(blocked)
}

func (x *execution) afterClose(blocked bool) {
	w := x.world
	x.drainForCleanup()
	switch {
	case x.over():
	case x.running.Load() > 0:
		x.hung()
	case x.traits.Cleanup && w.Left() > 0:
		run.AwaitExits(w, func() bool { return w.Left() == 0 })
		if w.Left() > 0 && !x.over() && !blocked {
			x.finding.Store(run.LeakFinding(w.Remaining(), theCleanup))
		}
	}
}

// drainForCleanup lets a clean-up go on that waits for callers to receive what the subject sends them.
// Real subscribers would, and only the scenario's have stopped.
func (x *execution) drainForCleanup() {
	const mostRounds = 100 // each ends when the subject pauses between two messages
	for range mostRounds {
		if x.over() || x.running.Load() == 0 || x.inside.Load() != &theCleanup {
			return
		}
		subscriber, ok := x.instance.(Subscriber)
		if !ok || !subscriber.HasChannels() {
			return
		}
		var received atomic.Bool
		x.world.Go(func() { received.Store(subscriber.Drain()) })
		x.world.Await(sim.ManyTicks, x.finished)
		if !received.Load() {
			return
		}
	}
}
