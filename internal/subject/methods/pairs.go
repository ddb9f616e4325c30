package methods

import (
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// inferPairs corrects the pairs that names and types suggest, and adds those that only behaviour shows.
func (in *inference) inferPairs() {
	for _, m := range in.program.chosen {
		_, given := in.program.setup.Contracts[m.name]
		switch c := in.of(m); {
		case given, m.observes(), m.closes:
		case m.source != nil:
			c.Unused = !in.isCallersToEnd(m.source, m)
		case m.has(borrowed):
			in.inferUseOfResult(m)
		case len(c.After) == 0 && len(c.releasers) == 0:
			for _, acquire := range in.ordinary() {
				if acquire == m || acquire.has(borrowed) {
					continue
				}
				if in.givesBackValue(acquire, m) || in.releasesAmount(acquire, m) {
					c.After = append(c.After, acquire.name)
				}
			}
		}
		in.program.complete(in.contracts)
	}
}

// isCallersToEnd reports whether release may be called for what acquire returns. That may as well be
// a part of the subject, which it returns to every caller and closes itself.
func (in *inference) isCallersToEnd(acquire, release *method) bool {
	if acquireName.MatchString(acquire.name) {
		return true
	}
	calls := in.sampleAfter(acquire, release, 1, 1)
	if found := in.trySubject(calls); found.panic != "" && len(found.outcomes) == 1 || found.cleanupFailed {
		// A method of the subject's that is known only by its name gets the benefit of the doubt.
		if alone := in.trySubject(calls[:1]); release.source != nil && (!alone.cleanupFailed || found.panic != "") {
			return false
		}
	}
	l, _ := loanBetween(acquire, release)
	return slices.Contains(sharedEnders, release.ender) || !in.returnsSame(l.output, calls[:1], nil)
}

// returnsSame reports whether a call returns the same thing when it is made again, after some others.
func (in *inference) returnsSame(output int, first, between []scenario.Call) bool {
	found := in.trySubject(first, between, in.again(first))
	if !found.succeeded() || !found.outcomes[0].succeeded() {
		return false
	}
	a, ok := identityOf(&found.outcomes[0].result, output)
	b, alsoOK := identityOf(&found.last().result, output)
	return ok && alsoOK && a.is(b)
}

func identityOf(r *result, output int) (identity, bool) {
	if len(r.values) == 0 || !r.values[output].IsValid() {
		return identity{}, false
	}
	return pointerIdentity(r.values[output])
}

// inferUseOfResult decides what a method does with the result that it is given. If it takes it back, it
// is called once for each. If it refuses one that is spent, any calls may share one. Otherwise
// they take turns, as callers would with a connection.
func (in *inference) inferUseOfResult(m *method) {
	c := in.of(m)
	c.After = slices.DeleteFunc(c.After, func(name string) bool {
		return !in.isCallersToEnd(in.program.byName[name], m)
	})
	if len(c.After) > 0 {
		return
	}
	in.program.complete(in.contracts)
	checks := false
	var acquirers []string
	for _, acquire := range in.program.suppliers(m) {
		calls := in.sampleAfter(acquire, m, 1, 1)
		l, _ := loanBetween(acquire, m)
		var twice findings
		if in.scheduled() {
			twice = in.trySubject(calls, in.again(calls))
		}
		switch {
		case twice.refused() && twice.outcomes[1].succeeded():
			checks = true
		case twice.panic != "" && len(twice.outcomes) == 2,
			in.returnsSame(l.output, calls[:1], calls[1:]) && !in.returnsSame(l.output, calls[:1], nil),
			in.trySubject(calls[:1]).cleanupFailed && !in.trySubject(calls).cleanupFailed:
			acquirers = append(acquirers, acquire.name)
		}
	}
	c.After, c.Exclusive = acquirers, len(acquirers) == 0 && !checks
}

// manyValues is more than a pool that can be exhausted in a probe holds.
const manyValues = 40

// givesBackValue reports whether acquire hands out plain values, such as the numbers of slots, each to
// one caller until release is given it. If release checks what it is given, it needs no care.
func (in *inference) givesBackValue(acquire, release *method) bool {
	l, lends := loanBetween(acquire, release)
	if !lends || len(release.params) != 1 || !value.Flat(release.params[0].typ) || acquire.keyed() {
		return false
	}
	pair := in.sampleAfter(acquire, release, 1, 1)
	takes := pair[:1:1]
	texts := func(calls ...[]scenario.Call) (texts []string) {
		for _, o := range in.try(calls...).outcomes {
			if !o.succeeded() {
				break
			}
			texts = append(texts, o.result.text)
		}
		return texts
	}
	if two := texts(takes, in.again(takes)); len(two) == 0 || len(two) == 2 && two[0] == two[1] || l.output != 0 {
		return false
	}
	for len(takes) < manyValues {
		takes = append(takes, in.again(takes)...)
	}
	out := texts(takes)
	after := texts(takes[:len(out)], pair[1:], in.again(takes), in.again(takes))
	more := after[min(len(out)+1, len(after)):]
	reissued := len(more) > 0 && more[0] == out[0]
	onlyThat := len(more) < 2 || !slices.Contains(out, more[1])
	if len(distinct(out)) < len(out) || !reissued || !onlyThat {
		return false
	}
	twice := in.try(pair, in.again(pair))
	return !twice.refused()
}

// releasesAmount reports whether release panics unless acquire has been called, and then only the second time.
func (in *inference) releasesAmount(acquire, release *method) bool {
	isData := func(t reflect.Type) bool { return t != errorType }
	if !in.scheduled() || slices.ContainsFunc(release.results, isData) {
		return false
	}
	if e := &in.evidence[release.number]; e.panic == "" && (e.returned || in.try(in.one(release)).panic == "") {
		return false
	}
	calls := []scenario.Call{in.call(acquire, 1, 1), in.call(release, 1, 1)}
	twice := in.try(calls, in.again(calls))
	return twice.panic != "" && len(twice.outcomes) == 2 && in.try(calls[1:]).panic != ""
}
