package methods

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// This file keeps count of what the calls of an execution hold. A call that acquires adds one
// to a slot, and one that releases takes one from it. One that uses a loan takes it for the
// length of the call.

// assignSlots gives each loan a slot, and each amount of each lock.
func (s *script) assignSlots() {
	var slots []string
	slot := func(name string) int {
		if !slices.Contains(slots, name) {
			slots = append(slots, name)
		}
		return slices.Index(slots, name)
	}
	for n := range s.calls {
		c := &s.calls[n]
		if c.method == nil || len(c.contract.releasers) == 0 || len(c.contract.After) > 0 {
			continue
		}
		c.acquires = c.Times == 0 && !c.ambiguous()
		if c.lentResult() >= 0 {
			c.slot = slot(fmt.Sprint(n))
		} else {
			c.slot = slot(c.amount(c.contract.releasers[0], s.contracts))
		}
	}
	for n := range s.calls {
		c := &s.calls[n]
		if c.method == nil || len(c.contract.After) == 0 && !c.contract.Exclusive {
			continue
		}
		c.releases = len(c.contract.After) > 0
		c.uses = !c.releases
		switch lender := c.lender(); {
		case lender == nil && (c.uses || c.takesLoan()):
			c.orphan = true
		case lender == nil:
			c.slot = slot(c.amount(c.method, s.contracts))
		default:
			c.slot = slot(fmt.Sprint(lender.number))
			lender.slot, lender.acquires = c.slot, !lender.ambiguous()
			if c.releases {
				c.takeKeysFrom(lender)
			}
		}
	}
	s.slots = len(slots)
}

// lentResult returns the index of the result that is to be given back, or -1.
func (c *call) lentResult() int {
	if len(c.contract.releasers) > 0 {
		if l, lends := loanBetween(c.method, c.contract.releasers[0]); lends {
			return l.output
		}
	}
	return -1
}

// takesLoan reports whether what the call releases is a result.
func (c *call) takesLoan() bool {
	return c.method.has(borrowed) || slices.ContainsFunc(c.contract.acquirers, func(acquire *method) bool {
		_, lends := loanBetween(acquire, c.method)
		return lends
	})
}

// lender returns the call whose result c gives back or uses, or nil.
func (c *call) lender() *call {
	for _, from := range c.sources {
		l, lends := loanBetween(from.call.method, c.method)
		if lends && l.param == from.param && (c.uses || slices.Contains(c.contract.acquirers, from.call.method)) {
			return from.call
		}
	}
	return nil
}

// takeKeysFrom makes c release under the same key as acquire was called with.
func (c *call) takeKeysFrom(acquire *call) {
	c.Args, c.params, c.remade = slices.Clone(c.Args), slices.Clone(c.params), true
	for i := range c.params {
		ats := counterparts(acquire.method, c.method, i)
		if len(ats) == 0 {
			continue
		}
		at := ats[0]
		c.params[i], c.Args[i], c.args[i] = acquire.params[at], acquire.Args[at], acquire.args[at]
		c.sources = slices.DeleteFunc(c.sources, func(from source) bool { return from.param == i })
		for _, from := range acquire.sources {
			if from.param == at {
				c.sources = append(c.sources, source{i, from.call, from.part})
			}
		}
	}
}

// ambiguous reports whether there is no telling which of the call's arguments its release takes.
// What it acquires is then never released.
func (c *call) ambiguous() bool {
	if len(c.contract.releasers) == 0 {
		return false
	}
	release := c.contract.releasers[0]
	for i := range release.params {
		ats := counterparts(c.method, release, i)
		if slices.ContainsFunc(ats, func(at int) bool { return c.argumentText(at, 0) != c.argumentText(ats[0], 0) }) {
			return true
		}
	}
	return false
}

// amount names what the call acquires or releases, by those parameters of release that any of its
// acquirers has too. One that lacks such a parameter acquires the first value, as a plain call does.
func (c *call) amount(release *method, all *contracts) string {
	parts := []string{release.name}
	for i, p := range release.params {
		hasIt := func(m *method) bool { return len(counterparts(m, release, i)) > 0 }
		switch {
		case !slices.ContainsFunc(all.of(release).acquirers, hasIt):
		case hasIt(c.method):
			parts = append(parts, c.argumentText(counterparts(c.method, release, i)[0], 0))
		default:
			first, _ := p.make(release.plainCall().Args[i]) // only JSON can fail
			parts = append(parts, text(first))
		}
	}
	return strings.Join(parts, " ")
}

// Returned implements subject.Instance.
func (inst *instance) Returned(n int) {
	c, r := &inst.script.calls[n], &inst.results[n]
	if inst.returned != nil {
		inst.returned[n].Store(true)
	}
	inst.noteReturnForClosing(c, r)
	acquired := c.acquires && !r.refused()
	if acquired && c.lentResult() >= 0 {
		acquired = r.values[c.lentResult()].IsValid()
	}
	if acquired || c.uses {
		inst.held[c.slot].Add(1)
	}
}

// take reports whether anything is held in a slot, which is then the caller's to release.
func (inst *instance) take(slot int) bool {
	for held := &inst.held[slot]; ; {
		if n := held.Load(); n == 0 || held.CompareAndSwap(n, n-1) {
			return n > 0
		}
	}
}

// releaseAll releases what is still held, as a client does before it closes what it
// got that from.
func (inst *instance) releaseAll() {
	calls := inst.script.calls
	for n := len(calls) - 1; n >= 0 && inst.held != nil; n-- {
		c := &calls[n]
		if !c.acquires || len(c.contract.releasers) == 0 {
			continue
		}
		undo := c.undoing(inst.script.contracts)
		if inst.hasArguments(undo) && inst.take(c.slot) {
			if !inst.script.env.Stress {
				inst.released = append(inst.released, strconv.Quote(undo.Method))
			}
			inst.invoke(undo, 0)
		}
	}
}

// undoing returns a call that releases what c acquires.
func (c *call) undoing(all *contracts) *call {
	m := c.contract.releasers[0]
	undo := &call{Call: m.plainCall(), method: m, contract: all.of(m), params: m.params}
	undo.args = make([]reflect.Value, len(m.params))
	if l, lends := loanBetween(c.method, m); lends {
		undo.sources = []source{{param: l.param, call: c, part: part{output: l.output}}}
	}
	undo.takeKeysFrom(c)
	return undo
}
