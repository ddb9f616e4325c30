package subject

import (
	"sync/atomic"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/network"
)

// An execution is one run of a plan. On real threads its lanes may outlive it, so
// what they share with the root is atomic.
type execution struct {
	*plan
	env *Env
	w   World
	run *sim.Run // the same as w, or nil on real threads

	inst     Instance
	made     atomic.Bool // inst is set
	records  []Record
	lanes    []func()
	running  atomic.Int32 // lanes that have not ended
	closing  atomic.Bool  // no more calls start
	finding  atomic.Pointer[Finding]
	mistake  atomic.Pointer[error]
	inside   atomic.Pointer[string] // the part of the set-up that is running
	finished func() bool

	history History
	// cleaner is the goroutine of the clean-up, if that began, at cleanupEvent.
	cleaner      sim.ID
	cleanupEvent int
	// remaining has the goroutines that the finding is about.
	remaining []remnant
	tracing   bool
	patient   bool
}

func newExecution(p *plan, env *Env) *execution {
	x := &execution{plan: p, env: env, records: make([]Record, len(p.calls))}
	x.history.Calls = make([]Record, len(p.calls))
	x.finished = func() bool { return x.running.Load() == 0 || x.failed() }
	for i := range p.suffix() + 2 {
		x.lanes = append(x.lanes, func() { x.lane(i) })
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
	x.w = w
	x.run, _ = w.(*sim.Run)
	x.remaining, x.cleaner = nil, sim.Root
	clear(x.records)
	x.made.Store(false)
	x.closing.Store(false)
	x.running.Store(0)
	x.finding.Store(nil)
	x.inside.Store(nil)

	ticks := sim.ManyTicks
	if x.traits.MayBlock {
		ticks = sim.FewTicks
	}
	last := x.suffix()
	x.phase(ticks, 0, 1)
	if !x.made.Load() && !x.over() {
		w.Await(sim.ManyTicks, x.finished)
	}
	if x.made.Load() && !x.closing.Load() {
		x.phase(ticks, 1, last)
		if x.bounds[last] < x.bounds[last+1] {
			x.phase(ticks, last, last+1)
		}
	}
	if !x.over() && x.running.Load() > 0 && x.traits.MayBlock && !x.closing.Load() {
		x.waitLonger()
	}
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
		x.noteRemaining()
		x.hung()
	}
	if x.made.Load() && (x.traits.Invariant || x.traits.Cleanup || x.traits.MayBlock && x.run == nil) {
		x.close()
	}
}

func (x *execution) over() bool { return x.w.Over() || x.failed() }

func (x *execution) phase(ticks, from, to int) {
	if x.over() || from == to {
		return
	}
	if t, ok := x.w.(*threads); ok {
		t.together(to - from)
	}
	x.running.Add(int32(to - from))
	for _, lane := range x.lanes[from:to] {
		x.w.Go(lane)
	}
	x.w.Await(ticks, x.finished)
}

// waitLonger gives blocked calls more time before they are judged. Real threads
// get it only if they are about to be blamed, since real time is dear.
func (x *execution) waitLonger() {
	if x.run == nil {
		x.snapshot()
		if f, err := x.script.Judge(&x.history, x.inst); f == nil && err == nil {
			return
		}
	} else if !x.patient {
		return
	}
	x.w.Await(sim.ManyTicks, x.finished)
}

// hung fails the execution if it is the set-up that has not returned.
func (x *execution) hung() {
	if part := x.inside.Load(); part != nil {
		x.finding.CompareAndSwap(nil, &Finding{Kind: report.Deadlock, Call: -1, Message: *part + " never returned", InCleanup: part == &theCleanup})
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
		x.w.Go(x.inst.Unblock)
		if x.w.Settle(); x.running.Load() > 0 {
			return
		}
	}
	last := len(x.lanes) - 1
	x.phase(sim.ManyTicks, last, last+1)
	x.afterClose(blocked)
}

func (x *execution) afterClose(blocked bool) {
	switch {
	case x.over():
	case x.running.Load() > 0:
		x.noteRemaining()
		x.hung()
	case x.traits.Cleanup && x.run != nil && x.run.Live() > 0:
		allExited := func() bool { return len(x.run.Remaining()) == 0 }
		x.run.Await(sim.ManyTicks, allExited)
		for !x.over() && !allExited() && network.CloseDropped() {
			x.run.Await(sim.ManyTicks, allExited)
		}
		if left := len(x.run.Remaining()); left > 0 && !x.over() && !blocked {
			x.noteRemaining()
			x.finding.Store(x.leak(report.Count(left, "goroutine")))
		}
	}
}
