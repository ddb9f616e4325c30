package methods

import (
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A call may wait for a mutex for ever only if there is something that the callers could still do to let
// it get on. For a lock that is the subject there is, and so there is for an iterator that holds
// the lock until it is closed. For a lock that a method forgot to release there is not. This file tries.

func (j *judge) mayStayStuck(n *node) bool {
	if n.effect.stuck == 0 || j.canBeFreed(n) {
		return true
	}
	j.hopeless = n.effect.stuck
	return false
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

func (j *judge) canBeFreed(n *node) bool {
	if j.frees(n, nil, step{kind: letGo}) {
		return true
	}
	uses := 0
	for call := range (n.begun &^ n.effect.parked).all {
		for _, v := range n.results[call].values {
			uses = max(uses, len(usesOf(v)))
		}
	}
	for number := range uses {
		if j.frees(n, nil, step{kind: letGo}, step{kind: useResults, number: number}) {
			return true
		}
	}
	for _, m := range j.script.program.callable {
		if m.has(borrowed) {
			continue
		}
		// Each call so far may have taken the lock, or a lock that its arguments name.
		likes := []func(scenario.Call) scenario.Call{func(scenario.Call) scenario.Call { return m.plainCall() }}
		if len(m.params) > 0 {
			likes = append(likes, m.callLike)
			for stuck := range n.effect.stuck.all {
				like := m.callLike(j.script.calls[stuck].Call)
				likes = append(likes, func(scenario.Call) scenario.Call { return like })
			}
		}
		for _, like := range likes {
			if j.frees(n, like, step{kind: letGo}) {
				return true
			}
		}
	}
	return false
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
// that has begun. It reports whether a stuck call gets on.
func (j *judge) frees(n *node, more func(begun scenario.Call) scenario.Call, first ...step) bool {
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
	// A callback that is let go may well make the call that holds the lock panic.
	freed := func(e effect) bool { return !e.dead && n.effect.stuck&^e.stuck != 0 }
	return slices.ContainsFunc(r.effects[reached:], freed) || s.hasHandles && r.effects[reached].panic != ""
}

// receiveEverything receives from the channels among the results for as long as any has more.
func (inst *instance) receiveEverything() {
	for range maxReceived {
		received := 0
		for n := range inst.results {
			for _, v := range inst.results[n].values {
				if v.IsValid() && streams(v.Type()) {
					items, _ := inst.receiveAll(v)
					received += len(items)
				}
			}
		}
		if received == 0 {
			return
		}
	}
}

// usesOfResults returns, for each result that has so many, use number k of it.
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
