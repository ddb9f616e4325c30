package methods

import (
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// canBeFreed reports whether anything that a user could do lets a stuck call get on. For a
// lock that is the subject there is something; for one that a method forgot to release
// there is not.
func (j *judge) canBeFreed(n *node) bool {
	for call := range eachBit(n.begun &^ n.parked) {
		if m := j.calls[call].method; m != nil && (m.loan > 0 || slices.ContainsFunc(m.results, mayRelease)) {
			return true
		}
	}
	for _, m := range j.callable {
		// Each call so far may have taken the lock, or a lock that its arguments name.
		if j.frees(n, func(scenario.Call) scenario.Call { return m.plainCall() }) || len(m.params) > 0 && j.frees(n, m.callLike) {
			return true
		}
		for stuck := range eachBit(n.stuck) {
			if len(m.params) > 0 && j.frees(n, func(scenario.Call) scenario.Call { return m.callLike(j.calls[stuck].Call) }) {
				return true
			}
		}
	}
	return false
}

// mayRelease reports whether a result could be what releases a lock, as a function or a
// transaction is, or a channel to which the holder of the lock is sending.
func mayRelease(t reflect.Type) bool {
	return t.Kind() == reflect.Chan || t.Kind() == reflect.Func && !iterates(t) || t != errorType && t.NumMethod() > 0 && (t.Kind() == reflect.Interface || value.Live(t))
}

// callLike returns a call of m with the arguments of another call, as far as they fit.
func (m *method) callLike(other scenario.Call) scenario.Call {
	c := m.plainCall()
	args := slices.DeleteFunc(slices.Clone(other.Args), func(arg scenario.Arg) bool { return arg.N <= 0 && arg.Value == nil })
	for i, p := range m.params {
		if len(args) > 0 && (p.role == generated || p.role == nth && args[0].Value == nil) {
			c.Args[i], args = args[0], args[1:]
		}
	}
	return c
}

// frees goes on from n by letting go of all handles, then making one more call for each
// that has begun, and reports whether a stuck call then gets on.
func (j *judge) frees(n *node, more func(begun scenario.Call) scenario.Call) bool {
	var calls []scenario.Call
	for _, c := range j.calls {
		calls = append(calls, c.Call)
	}
	steps := n.path(nil)
	reached := len(steps)
	if j.hasHandles {
		steps = append(steps, step{kind: open, to: int64(n.begun)}, step{kind: cancel, to: int64(n.begun)})
	}
	for call := range eachBit(n.begun) {
		if len(calls) < 64 {
			steps, calls = append(steps, step{kind: begin, call: uint8(len(calls))}), append(calls, more(calls[call]))
		}
	}
	longer, err := j.bind(calls, j.env)
	if err != nil {
		return false
	}
	longer.seed, longer.patient = j.seed, j.patient
	r := replay{script: longer, variant: j.variant, maker: j.model, steps: steps, needed: len(steps)}
	return r.run() == nil && slices.ContainsFunc(r.effects[reached:], func(e effect) bool { return !e.dead && n.stuck&^e.stuck != 0 })
}

func (j *judge) mayStayStuck(n *node) bool {
	if n.stuck == 0 || j.canBeFreed(n) {
		return true
	}
	for call := range eachBit(n.stuck) {
		j.hopeless = call + 1
	}
	return false
}
