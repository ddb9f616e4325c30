package methods

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// This file and replay.go are the only ones that steer the scheduler.

// A probe makes calls one after another on a fresh instance, and then cleans it up. It
// stops at a call that panics, or that blocks however the timers run.
type probe struct {
	calls []scenario.Call
	maker *maker
	// seed decides the chance in the constructor, and callSeed that in the calls.
	seed, callSeed uint64
	// What else it is to find out: see findings.
	countLeft, lookInside, watchRepeats bool
}

// An outcome is what one call of a probe came to.
type outcome struct {
	result result
	// skipped says that it was not made, as when there was nothing to release.
	skipped bool
	// work is how many steps it took, with the goroutines that it woke. On real threads it is nanoseconds.
	work int
	// delegated says that those goroutines went on after it had returned.
	delegated bool
	// spawned says that it started a goroutine, whether or not it waited for that.
	spawned bool
	// waited says that time passed before it returned.
	waited bool
}

func (o *outcome) succeeded() bool { return !o.skipped && o.result.succeeded }

// findings are what a probe came to.
type findings struct {
	// outcomes has one for each call before the one that stopped it, and complete says that none did.
	outcomes []outcome
	complete bool
	// panic is the text of the panic that stopped it, if one did.
	panic string
	// cleanupFailed says that the clean-up panicked or never returned.
	cleanupFailed bool
	readsClock    bool
	timers        []time.Duration

	// left counts the goroutines that remain after the clean-up, for countLeft.
	left int
	// stored is what the constructor stored, for lookInside.
	stored value.Stored
	// forgetsDestination says, for lookInside, that the instance has not kept the pointer that the last call filled.
	forgetsDestination bool
	// repeats has an outcome for each repeat of the last call that returned, for watchRepeats.
	repeats []outcome
}

// last returns the outcome of the last call, or nil if it has none.
func (f *findings) last() *outcome {
	if !f.complete || len(f.outcomes) == 0 {
		return nil
	}
	return &f.outcomes[len(f.outcomes)-1]
}

// succeeded reports whether the last call returned, and neither false nor an error.
func (f *findings) succeeded() bool { return f.last() != nil && f.last().succeeded() }

// refused reports whether the last call returned false or an error.
func (f *findings) refused() bool {
	return f.last() != nil && !f.last().skipped && f.last().result.refused()
}

// answer is the same for two probes whose last calls came to the same.
func (f *findings) answer() string {
	if f.last() == nil {
		return fmt.Sprint("stopped, by ", f.panic != "")
	}
	return f.last().result.text
}

// A probeRun is a probe under way. On real threads a call that seems blocked may yet
// return, so what its goroutine finds is behind a lock.
type probeRun struct {
	probe  probe
	script *script
	world  subject.World
	inst   *instance

	mu    sync.Mutex
	found findings

	made, done, cleaned atomic.Bool
}

// run makes the calls under a set of contracts. If the constructor fails, an execution will say why.
func (pr probe) run(p *Program, all *contracts, env *subject.Env) findings {
	s, err := p.bind(pr.calls, all, env)
	if err != nil {
		return findings{}
	}
	s.probing = true
	for n := range s.calls {
		s.calls[n].sequential = true
	}
	r := probeRun{probe: pr, script: s}
	panicked, cause := env.Sequential(sim.Config{Seed: pr.seed}, r.drive)
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.found
	found.outcomes, found.repeats = slices.Clone(found.outcomes), slices.Clone(found.repeats)
	found.cleanupFailed = found.complete && !r.cleaned.Load()
	if panicked && !found.complete && r.made.Load() {
		found.panic = fmt.Sprint(cause)
	}
	env.Cost += subject.CallCost * (len(found.outcomes) + len(found.repeats))
	return found
}

func (r *probeRun) note(change func(*findings)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.found)
}

func (r *probeRun) drive(w subject.World) {
	r.world = w
	w.Go(r.makeCalls)
	w.Await(sim.FewTicks, r.done.Load)
	run, scheduled := w.(*sim.Run)
	if scheduled {
		r.found.readsClock, r.found.timers = run.ReadClock, slices.Clone(run.Timers)
	}
	if !r.done.Load() || r.inst == nil || w.Over() {
		return
	}
	r.note(func(f *findings) { f.complete = true })
	if scheduled && r.probe.lookInside {
		r.found.stored = value.StoredIn(r.inst.receiver)
		last := r.found.last()
		r.found.forgetsDestination = last != nil && !value.MayHold(r.inst.receiver, last.result.destination)
	}
	w.Go(func() {
		r.inst.Unblock()
		_ = r.inst.Cleanup() // it is checked in executions
		w.WaitQuiet()
		r.cleaned.Store(true)
	})
	w.Await(sim.FewTicks, r.cleaned.Load)
	if scheduled && r.probe.countLeft && !w.Over() {
		w.Await(sim.FewTicks, func() bool { return run.Left() == 0 })
		r.found.left = run.Left()
	}
}

func (r *probeRun) makeCalls() {
	s := r.script
	inst, err := s.newInstance(r.probe.maker, r.world, make([]result, len(s.calls)))
	if err == nil {
		inst.asModel = true
		r.inst = inst
		r.made.Store(true)
		r.world.WaitQuiet()
	}
	for n := 0; n < len(s.calls) && err == nil; n++ {
		o := r.makeCall(&s.calls[n])
		r.note(func(f *findings) { f.outcomes = append(f.outcomes, o) })
	}
	r.done.Store(true)
}

func (r *probeRun) makeCall(c *call) outcome {
	inst := r.inst
	if inst.Skip(c.number) {
		return outcome{skipped: true}
	}
	r.world.Call(c.number, sim.Mix(r.probe.callSeed, uint64(c.Salt)))
	switch {
	case c.Method == scenario.Sleep:
		return r.measure(func() result {
			r.world.Sleep(time.Duration(c.Args[0].N))
			return result{succeeded: true}
		})
	case r.probe.watchRepeats && c.number == len(r.script.calls)-1:
		for offset := range int64(c.Times) {
			o := r.measure(func() result { return inst.newResult(c, inst.invoke(c, offset)) })
			r.note(func(f *findings) { f.repeats = append(f.repeats, o) })
			r.world.Returned(c.number)
		}
		return outcome{}
	}
	return r.measure(func() result {
		_ = inst.Do(c.number) // it never fails
		inst.Returned(c.number)
		return inst.results[c.number]
	})
}

// measure makes a call, and lets the subject's goroutines come to rest.
func (r *probeRun) measure(call func() result) outcome {
	run, scheduled := r.world.(*sim.Run)
	if !scheduled {
		start := time.Now()
		return outcome{result: call(), work: int(time.Since(start))}
	}
	before, live, start := run.StepsSoFar(), run.Left(), run.Now()
	o := outcome{result: call()}
	o.spawned, o.waited = run.Mark().Spawned, run.Now() > start
	atReturn := run.StepsSoFar()
	started := run.Left() > live
	run.WaitQuiet()
	o.work, o.delegated = run.StepsSoFar()-before, started || run.StepsSoFar() > atReturn
	return o
}
