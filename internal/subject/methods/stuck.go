package methods

import (
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file tells a call that rightly waits for a mutex from a deadlock that the model shares.
//
// If a method forgets to unlock, the next call blocks in the model just as it did in the execution, so the
// history would pass. It is therefore legal only if the callers could still do something to let that call
// go on. They can if the subject is itself a lock, or if an iterator holds the lock until it is closed.

// mayStayStuck reports whether the history may end in the state n.
func (j *judge) mayStayStuck(n *node) bool {
	for _, waiting := range [...]callSet{n.effect.stuck, j.needlessWaits(n)} {
		if waiting != 0 && !j.canBeFreed(n, waiting) {
			j.hopeless, j.lostWakeUp = waiting, waiting != n.effect.stuck
			return false
		}
	}
	return true
}

// queuesForLock reports whether the calls that never returned are all acquisitions, and a caller still
// holds one. If the model too has one of them waiting for a mutex, the rest may wait behind it: which
// readers get past a waiting writer is the lock's own affair.
func (j *judge) queuesForLock() bool {
	held := 0
	for n := range j.script.calls {
		switch c := &j.script.calls[n]; {
		case j.pending.has(n) && !c.acquires:
			return false
		case j.history.Calls[n].End == 0:
		case c.acquires && j.results[n].succeeded:
			held++
		case c.releases:
			held--
		}
	}
	return held > 0
}

// canBeFreed tries what callers could do to let one of the waiting calls go on: give back all that they hold,
// then also call each method of the results that they have, or else each method of the subject.
func (j *judge) canBeFreed(n *node, waiting callSet) bool {
	if j.frees(n, waiting, nil, step{kind: letGo}) {
		return true
	}
	uses := 0
	for call := range (n.begun &^ n.effect.parked).all {
		for _, v := range n.results[call].values {
			uses = max(uses, len(usesOf(v)))
		}
	}
	for number := range uses {
		if j.frees(n, waiting, nil, step{kind: letGo}, step{kind: useResults, number: number}) {
			return true
		}
	}
	for _, m := range j.script.program.callable {
		if m.has(borrowed) {
			continue
		}
		// Each call so far may have taken the lock, or a lock that its arguments name. So m is called once
		// for each: with plain arguments, with that call's, or with those of a waiting call.
		plain := func(scenario.Call) scenario.Call { return m.plainCall() }
		callMakers := []func(scenario.Call) scenario.Call{plain}
		if len(m.params) > 0 {
			callMakers = append(callMakers, m.callLike)
			for stuck := range waiting.all {
				like := m.callLike(j.script.calls[stuck].Call)
				callMakers = append(callMakers, func(scenario.Call) scenario.Call { return like })
			}
		}
		for _, makeCall := range callMakers {
			if j.frees(n, waiting, makeCall, step{kind: letGo}) {
				return true
			}
		}
	}
	return waiting&n.effect.stuck == 0 && j.isFreedByRepeats(n, waiting)
}

// isFreedByRepeats calls each method many times, as it takes to bring a buffer down to its low mark.
func (j *judge) isFreedByRepeats(n *node, waiting callSet) bool {
	return slices.ContainsFunc(j.script.program.callable, func(m *method) bool {
		repeated := func(scenario.Call) scenario.Call {
			c := m.plainCall()
			c.Times = maxEntries
			return c
		}
		return !m.has(borrowed) && !m.closes && j.frees(n, waiting, repeated, step{kind: letGo})
	})
}

// callLike returns a call of m with the arguments of another call, as far as they fit.
func (m *method) callLike(other scenario.Call) scenario.Call {
	c := m.plainCall()
	args := slices.DeleteFunc(slices.Clone(other.Args), func(arg scenario.Arg) bool { return arg.N < 0 })
	for i, p := range m.params {
		if len(args) > 0 && p.isData() && p.accepts(args[0]) {
			c.Args[i], args = args[0], args[1:]
		}
	}
	return c
}

// frees goes on from n with some steps, and then, unless more is nil, with one more call for each
// that has begun. It reports whether a waiting call gets on.
func (j *judge) frees(n *node, waiting callSet, more func(begun scenario.Call) scenario.Call, first ...step) bool {
	s := j.script
	var calls []scenario.Call
	for _, c := range s.calls {
		calls = append(calls, c.Call)
	}
	steps := n.path(nil)
	reached := len(steps)
	steps = append(steps, first...)
	for call := range n.begun.all {
		if more != nil && len(calls) < len(replay{}.goroutines) {
			steps = append(steps, step{kind: begin, call: uint8(len(calls))})
			calls = append(calls, more(calls[call]))
		}
	}
	longer, err := s.program.bind(calls, s.contracts, s.env)
	if err != nil {
		return false
	}
	longer.origin, longer.probing = s.origin, true
	r := replay{script: longer, variant: j.model.variant, steps: steps, needed: len(steps)}
	if r.run() != nil {
		return false
	}
	if s.hasHandles && r.effects[reached].panic != "" {
		return true // a callback that is let go may well make the call that holds the lock panic
	}
	freed := func(e effect) bool {
		onMutex := waiting & n.effect.stuck // it is enough that one of these gets past that
		return !e.dead && (onMutex&^e.stuck != 0 || waiting&^e.parked != 0)
	}
	return slices.ContainsFunc(r.effects[reached:], freed)
}

// usesOfResults returns the k-th of [usesOf] for each result that has so many.
func (inst *instance) usesOfResults(k int) (uses []func()) {
	for n := range inst.results {
		for _, v := range inst.results[n].values {
			if all := usesOf(v); k < len(all) {
				uses = append(uses, all[k])
			}
		}
	}
	return uses
}

// usesOf returns the calls that a result offers: of itself if it is a function, and of its methods.
// They are given zero values.
func usesOf(v reflect.Value) (uses []func()) {
	if !v.IsValid() || !refers(v) {
		return nil
	}
	add := func(f reflect.Value) {
		uses = append(uses, func() {
			var args []reflect.Value
			for t := range f.Type().Ins() {
				args = append(args, reflect.Zero(t))
			}
			sim.UnmuteReflectCall()
			f.Call(args)
		})
	}
	if v.Kind() == reflect.Struct {
		v = v.Addr()
	}
	if v.Kind() == reflect.Func && !iterates(v.Type()) && !v.Type().IsVariadic() {
		add(v)
	}
	for m, f := range v.Methods() {
		if m.IsExported() && !fatalName.MatchString(m.Name) && f.Type().NumIn() == 0 {
			add(f)
		}
	}
	return uses
}
