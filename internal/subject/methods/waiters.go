package methods

import (
	"slices"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file draws the scenarios in which a wake-up is most easily lost. They have no suffix, since a
// later call could make up for the loss.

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

func (d *drawer) shortPrefix() (prefix []scenario.Call) {
	for range d.uniform(3) {
		prefix = append(prefix, d.call(subject.Prefix))
	}
	return prefix
}
