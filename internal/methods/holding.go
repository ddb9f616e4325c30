package methods

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/sched"
	"github.com/unravel-go/unravel/internal/value"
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
		switch c := &s.calls[n]; {
		case c.method == nil:
		case c.method.has(borrowed):
			// It is never made if shrinking has taken its lender away.
			salt := c.Args[slices.IndexFunc(c.method.params, func(p param) bool { return p.role == borrowed })].N
			at := slices.IndexFunc(s.calls, func(other call) bool {
				return int64(other.Salt) == salt && other.Times == 0 && slices.Contains(c.method.acquirers, other.method)
			})
			if c.slot = slot(fmt.Sprint(at)); at >= 0 {
				if c.lender = &s.calls[at]; c.lender.loanName == "" {
					loans++
					c.lender.loanName = fmt.Sprint("r", loans)
				}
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

// amount names what the call acquires or releases, by the arguments that release has too.
func (c *call) amount(release *method) string {
	parts := []string{release.name}
	for i, given := range c.method.params {
		if slices.ContainsFunc(release.params, func(p param) bool { return p.typ == given.typ }) && c.args[i].IsValid() {
			parts = append(parts, value.String(c.args[i]))
		}
	}
	return strings.Join(parts, " ")
}

// loanIn returns a copy of the loan among the results of m, or no value if it is nil.
func (m *method) loanIn(out []reflect.Value) (loan reflect.Value) {
	v := out[m.loan-1]
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan, reflect.Slice, reflect.Map:
		if v.IsNil() {
			return loan
		}
	}
	loan = reflect.New(v.Type()).Elem()
	loan.Set(v)
	return loan
}

// Returned implements engine.Instance.
func (inst *instance) Returned(n int) {
	c, r := &inst.calls[n], &inst.results[n]
	if c.method != nil && len(c.method.releasers) > 0 && c.Times == 0 && r.succeeded && (c.method.loan == 0 || r.loan.IsValid()) {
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
			inst.invoke(inst.undoing(c), 0)
		}
	}
}

// undoing returns a call that releases what c acquires.
func (inst *instance) undoing(c *call) *call {
	m := c.method.releasers[0]
	undo := &call{Call: m.plainCall(), method: m, lender: c, fresh: true, args: make([]reflect.Value, len(m.params))}
	for i, p := range m.params {
		if at := slices.IndexFunc(c.method.params, func(given param) bool { return given.typ == p.typ }); at >= 0 && p.role != cancelled {
			undo.args[i] = c.args[at]
		}
	}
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
	sched.UnmuteReflectCall()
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
