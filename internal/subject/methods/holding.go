package methods

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// This file keeps count of what the calls of an execution hold. A call that releases
// takes from the slot that one which acquires has added to.

// assignSlots gives each loan a slot, and each amount of each lock.
func (s *script) assignSlots() {
	var slots []string
	slot := func(name string) int {
		if !slices.Contains(slots, name) {
			slots = append(slots, name)
		}
		return slices.Index(slots, name)
	}
	loans := 0
	for n := range s.calls {
		s.calls[n].unclear = s.calls[n].ambiguous()
		switch c := &s.calls[n]; {
		case c.method == nil:
		case c.method.has(borrowed):
			// It is never made if shrinking has taken its lender away.
			at := slices.IndexFunc(s.calls, c.borrowsFrom)
			if c.slot = slot(fmt.Sprint(at)); at < 0 {
				continue
			}
			if c.follow(&s.calls[at]); c.lender.loanName == "" {
				loans++
				c.lender.loanName = fmt.Sprint("r", loans)
			}
		case c.method.loan > 0:
			c.slot = slot(fmt.Sprint(n))
		case c.method.releases():
			c.slot = slot(c.amount(c.method))
		case len(c.method.releasers) > 0:
			c.slot = slot(c.amount(c.method.releasers[0]))
		}
	}
	s.slots = len(slots)
}

func (c *call) borrowsFrom(other call) bool {
	salt := c.Args[slices.IndexFunc(c.method.params, func(p param) bool { return p.role == borrowed })].N
	return int64(other.Salt) == salt && other.Times == 0 && slices.Contains(c.method.acquirers, other.method)
}

// follow makes c release what lender acquires, under the same key.
func (c *call) follow(lender *call) {
	c.lender, c.Args, c.fresh = lender, slices.Clone(c.Args), true
	c.params = slices.Clone(c.method.params)
	for i := range c.params {
		if ats := counterparts(lender.method, c.method, i); len(ats) > 0 {
			at := ats[0]
			c.params[i], c.Args[i], c.args[i] = lender.params[at], lender.Args[at], lender.args[at]
		}
	}
}

// ambiguous reports whether there is no telling which of the call's arguments its release takes.
func (c *call) ambiguous() bool {
	if c.method == nil || len(c.method.releasers) == 0 {
		return false
	}
	release := c.method.releasers[0]
	for i := range release.params {
		ats := counterparts(c.method, release, i)
		if slices.ContainsFunc(ats, func(at int) bool { return c.argument(at) != c.argument(ats[0]) }) {
			return true
		}
	}
	return false
}

// amount names what the call acquires or releases, by those parameters of release that any of its
// acquirers has too. One that lacks such a parameter acquires the first value, as a plain call does.
func (c *call) amount(release *method) string {
	parts := []string{release.name}
	for i, p := range release.params {
		switch ats := counterparts(c.method, release, i); {
		case !slices.ContainsFunc(release.acquirers, func(m *method) bool { return len(counterparts(m, release, i)) > 0 }):
		case len(ats) > 0:
			parts = append(parts, c.argument(ats[0]))
		default:
			first, _ := p.make(release.plainCall().Args[i]) // only JSON can fail
			parts = append(parts, value.String(first))
		}
	}
	return strings.Join(parts, " ")
}

func (c *call) argument(i int) string {
	v, _ := c.params[i].make(c.Args[i]) // it was made when the call was bound
	return value.String(v)
}

// keep returns a copy of a result, which the next call would overwrite, or no value if it is nil.
func keep(v reflect.Value) (kept reflect.Value) {
	if !nilable(v) || !v.IsNil() {
		kept = reflect.New(v.Type()).Elem()
		kept.Set(v)
	}
	return kept
}

func nilable(v reflect.Value) bool {
	return slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan, reflect.Slice, reflect.Map}, v.Kind())
}

// Returned implements engine.Instance.
func (inst *instance) Returned(n int) {
	c, r := &inst.calls[n], &inst.results[n]
	if c.method != nil && len(c.method.releasers) > 0 && c.Times == 0 && !c.unclear && r.succeeded && (c.method.loan == 0 || r.handle.IsValid()) {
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
	for n := len(inst.calls) - 1; n >= 0 && inst.slots > 0; n-- {
		if c := &inst.calls[n]; c.method != nil && len(c.method.releasers) > 0 && inst.take(c.slot) {
			undo := c.undoing()
			if !inst.env.Stress {
				inst.released = append(inst.released, strconv.Quote(undo.Method))
			}
			inst.invoke(undo, 0)
		}
	}
}

// undoing returns a call that releases what c acquires.
func (c *call) undoing() *call {
	m := c.method.releasers[0]
	undo := &call{Call: m.plainCall(), method: m, args: make([]reflect.Value, len(m.params))}
	undo.follow(c)
	return undo
}

// invokeOnLoan makes a call of a loan's own. If that is a slice, each element gets it.
func invokeOnLoan(m *method, loan reflect.Value, args []reflect.Value) (out []reflect.Value) {
	if loan.Kind() == reflect.Slice {
		for _, element := range loan.Seq2() {
			out = invokeOnLoan(m, element, args)
		}
		return out
	}
	if m.onLoan != callsLoan {
		loan = loan.MethodByName(m.onLoan)
	}
	sim.UnmuteReflectCall()
	return loan.Call(args)
}

// lenderOf returns the argument that names the latest of the drawn calls whose loan m
// can end, and forgets that call. It reports false if there is none.
func (d *drawer) lenderOf(m *method) (scenario.Arg, bool) {
	for i, c := range slices.Backward(d.lenders) {
		if slices.ContainsFunc(m.acquirers, func(acquire *method) bool { return acquire.name == c.Method }) {
			d.lenders = slices.Delete(d.lenders, i, i+1)
			return scenario.Arg{N: int64(c.Salt)}, true
		}
	}
	return scenario.Arg{}, false
}
