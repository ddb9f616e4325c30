package methods

import (
	"slices"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file finds and draws the scenarios in which a wake-up is most easily lost. No call of a method
// follows their goroutines, since it could make up for the loss.

// mayLayWaiters reports whether a method can block, and the shape and the methods of the scenario are free.
func (d *drawer) mayLayWaiters() bool {
	return len(d.allowed(d.in.profile.waiters)) > 0 && d.in.env.Goroutines == 0 && d.in.program.raced == nil
}

// layWaiters draws two calls of a method that can block, beside two calls that may wake them.
func (d *drawer) layWaiters(prefix []scenario.Call, waiter *method) (s scenario.Scenario) {
	s.Goroutines = [][]scenario.Call{
		{d.callOf(waiter, subject.Concurrent)},
		{d.callOf(waiter, subject.Concurrent)},
		{d.call(subject.Concurrent), d.call(subject.Concurrent)},
	}
	s.Prefix = append(prefix, d.setup...)
	return s
}

// layWaitersAfter has two calls wait for room in an instance that an opening has filled up.
func (d *drawer) layWaitersAfter(o opening) scenario.Scenario {
	d.resume(o.prefix)
	last := d.copyOf(o.focus[0])
	return d.layWaiters(append(slices.Clone(o.prefix), last), d.in.program.byName[last.Method])
}

// prefixFor draws a few calls, or those after which a waiter finds every worker busy.
func (d *drawer) prefixFor(waiter *method) (prefix []scenario.Call) {
	if busy := d.in.profile.keepsBusy[waiter]; busy != nil {
		d.steps = []string{finishStep}
		for _, c := range busy {
			prefix = append(prefix, d.copyOf(c))
		}
		return prefix
	}
	for range d.uniform(3) {
		prefix = append(prefix, d.call(subject.Prefix))
	}
	return prefix
}

// inferBusyWaiters finds the methods that block once the callbacks of a few earlier calls are held, as
// Submit does when every worker of a pool is busy.
func (in *inference) inferBusyWaiters() {
	const mostWorkers = 4
	in.profile.keepsBusy = map[*method][]scenario.Call{}
	for _, m := range in.ordinary() {
		if !m.has(callback) || m.has(borrowed) || !in.scheduled() || slices.Contains(in.profile.waiters, m) {
			continue
		}
		var calls []scenario.Call
		for key := range int64(mostWorkers + 1) {
			c := in.call(m, key+1, key+1)
			c.Args[m.place(callback)].N = -1
			calls = append(calls, c)
		}
		found := in.tryAside(in.program.subject, calls)
		if returned := len(found.outcomes); returned > 0 && !found.complete && found.panic == "" {
			in.profile.keepsBusy[m] = calls[:returned]
			in.noteWaiter(m)
		}
	}
}
