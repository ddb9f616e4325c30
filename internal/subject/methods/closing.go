package methods

import (
	"slices"

	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file finds the clean-up where no name gives it away, and what can be called beside a method that closes.

// inferCleanup looks for a method that ends all the goroutines that the others start, whatever came before.
func (in *inference) inferCleanup() {
	p := in.program
	if !in.scheduled() || p.subject.closer != "" || p.setup.Cleanup != nil || !p.ownModel() {
		return
	}
	methods := in.ordinary()
	leaks := func(calls ...[]scenario.Call) bool {
		found := in.tryForLeaks(calls...)
		return found.left > 0 || found.cleanupFailed
	}
	if !slices.ContainsFunc(methods, func(m *method) bool { return leaks(in.one(m)) }) {
		return
	}
	for _, cleanup := range methods {
		if len(cleanup.params) > 1 || len(cleanup.params) == 1 && !cleanup.has(cancelled) {
			continue
		}
		in.contracts.Cleanup = cleanup.name
		var everything []scenario.Call
		fails := slices.ContainsFunc(methods, func(m *method) bool {
			first, second := in.sample(m, 1, 1), in.sample(m, 2, 2)
			everything = append(everything, in.one(m)...)
			return leaks(first) || leaks(first, second) || leaks(first, in.one(cleanup), second)
		})
		if !fails && !leaks(everything) {
			return
		}
	}
	in.contracts.Cleanup = ""
}

// inferClosing decides what each method that closes is raced with: the methods that can follow it
// sequentially. If none of them notices that it has been called, the type makes no provision for
// calls after it, and it is raced only with itself.
func (in *inference) inferClosing() {
	p := in.program
	others := in.where(func(m *method) bool { return !m.closes && !m.observes() })
	for _, closer := range in.where(func(m *method) bool { return m.closes }) {
		c := in.of(closer)
		// The user's clean-up may call it too, and may not be one to call twice.
		isCleanup := p.setup.Cleanup == nil ||
			p.subject.cleanup.IsValid() && methodName(p.subject.cleanup) == closer.name
		if !closer.named && (!in.scheduled() || !isCleanup) {
			c.Unused = true
			continue
		}
		if !in.scheduled() {
			continue
		}
		closing := []scenario.Call{in.call(closer, 1, 1)}
		c.Avoids = nil
		if !in.copes(closing, in.again(closing)) {
			c.Avoids = []string{closer.name}
		}
		avoided, noticed := in.whatCannotFollow(closing, others)
		if !noticed && !closer.named {
			avoided = others
		}
		c.Avoids = append(c.Avoids, namesOf(avoided)...)
		c.Unused = !closer.named && (len(c.Avoids) > len(others) || !in.copes(closing))
		if !c.Unused && closer.name == p.subject.closer && !slices.Contains(c.Avoids, closer.name) {
			in.inferFinal(c, closing, slices.DeleteFunc(slices.Clone(others), func(m *method) bool {
				return slices.Contains(avoided, m)
			}))
		}
	}
}

// inferFinal sees whether closing once is enough, or whether some method starts again what it has ended.
func (in *inference) inferFinal(c *contract, closing []scenario.Call, methods []*method) {
	usual := in.tryForLeaks().left
	leaks := func(calls ...[]scenario.Call) bool { return in.tryForLeaks(calls...).left > usual }
	c.Final = true // so that the clean-up of these probes does not close again
	var first, second []scenario.Call
	for _, m := range methods {
		if leaks(in.one(m), closing) || leaks(closing, in.one(m)) {
			c.Final = false
			return
		}
		first, second = append(first, in.one(m)...), append(second, in.one(m)...)
	}
	c.Final = !leaks(closing, first, second)
}

// copes reports whether the calls all return, in the subject and in the model, and leave as
// little after the clean-up as no calls do.
func (in *inference) copes(calls ...[]scenario.Call) bool {
	found := in.tryForLeaks(calls...)
	if !found.complete || found.cleanupFailed || found.left > 0 && found.left > in.tryForLeaks().left {
		return false
	}
	return in.program.ownModel() || in.try(calls...).complete
}

// whatCannotFollow returns the methods that panic, block or leak only after closing, and
// reports whether any of the rest does something else then.
func (in *inference) whatCannotFollow(closing []scenario.Call, methods []*method) (avoided []*method, noticed bool) {
	for _, m := range methods {
		calls := in.one(m)
		sources, last := calls[:len(calls)-1], calls[len(calls)-1:]
		earlier := [][]scenario.Call{sources}
		if len(in.suppliers(m)) == 0 {
			earlier = append(earlier, slices.Concat(sources, in.again(calls)))
		}
		for _, before := range earlier {
			open, closed := in.trySubject(before, last), in.trySubject(before, closing, last)
			blocksAnyway := !open.complete && !closed.complete && open.panic == closed.panic
			if !blocksAnyway && !in.copes(before, closing, last) {
				avoided = append(avoided, m)
				break
			}
			differs := open.answer() != closed.answer() || open.complete && open.last().work != closed.last().work
			noticed = noticed || differs
			in.evidence[m.number].active = in.evidence[m.number].active || open.answer() != closed.answer()
		}
	}
	return avoided, noticed
}
