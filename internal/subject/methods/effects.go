package methods

import (
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// This file finds which methods change the results of which, and from that which are gradual.

// A round looks for the effect of a call on one observer. The call goes between setup and look.
type round struct {
	observer *method
	key      int64
	setup    []scenario.Call
	look     scenario.Call
	// release gives back what the observer acquires.
	release []scenario.Call
}

// maxStates is how many of the adders get to prepare the instance for the others.
const maxStates = 3

// inferEffects tries each method before each observer, on an empty instance and after some adders.
func (in *inference) inferEffects() {
	pr := &in.profile
	methods := in.where(func(m *method) bool { return !m.closes && !m.observes() })
	for _, m := range methods {
		in.compareWithItself(m)
	}
	in.compareRounds(nil, methods)
	pr.adders = slices.DeleteFunc(in.ordinary(), func(m *method) bool { return !in.evidence[m.number].changes })
	for _, adder := range pr.adders[:min(len(pr.adders), maxStates)] {
		in.compareRounds(adder, methods)
	}
	pr.observers = in.where(func(m *method) bool { return in.evidence[m.number].reveals && !m.observes() })
	for _, observer := range pr.observers {
		in.preferFeederThatAdds(observer)
	}
	for _, m := range methods {
		c := in.of(m)
		c.Fills = in.isDestination(m)
		c.ReadOnly = !in.evidence[m.number].changes && (!m.onlyErrors() || m.shows() || c.Fills) &&
			len(c.After)+len(c.releasers) == 0
		c.Delegates = c.Delegates || !in.scheduled()
		if !in.program.ownModel() {
			in.trySubject(in.one(m)) // which sees whether it delegates
		}
	}
}

func (in *inference) noteEffect(m, observer *method) {
	in.evidence[m.number].changes = true
	e := &in.evidence[observer.number]
	e.reveals = true
	if e.feeder == nil || e.feeder == observer {
		e.feeder = m
	}
}

// preferFeederThatAdds gives an observer of the whole instance a feeder that changes what it answers when
// that is empty. Rounds share an instance, so the first that was found may only undo what another observer wrote.
func (in *inference) preferFeederThatAdds(observer *method) {
	if observer.keyed() || observer.has(borrowed) {
		return
	}
	e, look := &in.evidence[observer.number], in.one(observer)
	empty := in.answers(look)
	for _, m := range slices.Concat([]*method{e.feeder}, in.profile.adders) {
		if after := in.answers(look, in.one(m)); after != nil && !slices.Equal(after, empty) {
			e.feeder = m
			return
		}
	}
}

// compareWithItself sees whether a call has the same result a second time.
func (in *inference) compareWithItself(m *method) {
	calls := in.one(m)
	// With the same salt it has the same random numbers.
	found := in.try(calls, calls[len(calls)-1:])
	if n := len(calls); len(found.outcomes) >= n && found.answer() != found.outcomes[n-1].result.text {
		in.noteEffect(m, m)
	}
}

// compareRounds runs a round for each observer, all in one probe, with and without each method. Rounds have
// different keys, so that one observer that writes does not hide the effect from the next.
func (in *inference) compareRounds(adder *method, methods []*method) {
	const keys, otherValue = 5, 6
	const leastRounds = 3 // one key does not show what a call does to the others
	var rounds []round
	observers := in.where(func(m *method) bool { return m.answers() && !m.closes && len(in.of(m).After) == 0 })
	for i := 0; i < max(len(observers), leastRounds) && len(observers) > 0; i++ {
		observer := observers[i%len(observers)]
		r := round{observer: observer, key: int64(1 + i%keys)}
		if adder != nil {
			r.setup = in.sample(adder, r.key, r.key)
		}
		calls := in.sample(observer, r.key, r.key)
		r.setup, r.look = append(r.setup, calls[:len(calls)-1]...), calls[len(calls)-1]
		r.release = in.releaseOf(r.look)
		rounds = append(rounds, r)
	}
	nothing := func(int) []scenario.Call { return nil }
	plain, stopped := in.runRounds(rounds, nothing)
	for stopped >= 0 {
		if adder == nil && stopped < len(observers) {
			in.lookForEnablers(rounds[stopped].observer, methods)
		}
		rounds = slices.Delete(rounds, stopped, stopped+1)
		plain, stopped = in.runRounds(rounds, nothing)
	}
	// An observer that differs by itself, as a serial number does, shows nothing of the others.
	control, _ := in.runRounds(rounds, nothing)
	compare := func(m *method, sample func(key int64) []scenario.Call) {
		inserted := make([][]scenario.Call, len(rounds))
		for i, r := range rounds {
			inserted[i] = sample(r.key)
		}
		without := plain
		if len(rounds) > 0 && len(inserted[0]) > 1 {
			without, _ = in.runRounds(rounds, func(i int) []scenario.Call { return inserted[i][:len(inserted[i])-1] })
		}
		with, _ := in.runRounds(rounds, func(i int) []scenario.Call { return inserted[i] })
		for i := range min(len(with), len(without), len(control)) {
			if with[i] != without[i] && control[i] == plain[i] {
				in.noteEffect(m, rounds[i].observer)
			}
		}
	}
	for _, m := range methods {
		compare(m, func(key int64) []scenario.Call { return in.sample(m, key, otherValue) })
		if adder != nil && !in.evidence[m.number].changes && len(m.madeUpPlaces()) > 1 {
			compare(m, func(key int64) []scenario.Call { return in.matchingSample(m, key, otherValue) })
		}
	}
}

// matchingSample is a sample for a method that acts only on the value that is there, as CompareAndSwap
// does. Its second argument is the value that an adder has stored under the key, and a third is another.
func (in *inference) matchingSample(m *method, key, otherValue int64) []scenario.Call {
	calls := in.sample(m, key, otherValue)
	second := m.madeUpPlaces()[1]
	if arg := &calls[len(calls)-1].Args[second]; arg.From == 0 {
		*arg = in.profile.argument(&m.params[second], in.profile.formOf(m, second), key)
	}
	return calls
}

// lookForEnablers finds the methods after which an observer returns, if alone it blocks or panics.
func (in *inference) lookForEnablers(observer *method, methods []*method) {
	look := in.one(observer)
	if in.evidence[observer.number].reveals || in.try(look).complete {
		return
	}
	for _, m := range methods {
		if m != observer && in.try(in.one(m), look).complete {
			in.noteEffect(m, observer)
		}
	}
}

// runRounds returns what each observer answered, and the round at which the probe stopped, or -1.
func (in *inference) runRounds(rounds []round, insert func(round int) []scenario.Call) (answers []string, stopped int) {
	var calls []scenario.Call
	var looks []int
	for i, r := range rounds {
		calls = append(append(append(calls, r.setup...), insert(i)...), r.look)
		looks = append(looks, len(calls)-1)
		calls = append(calls, r.release...)
	}
	found := in.try(calls)
	for i, at := range looks {
		if at == len(found.outcomes) {
			answers = append(answers, found.answer())
		}
		if at >= len(found.outcomes) {
			return answers, i
		}
		answers = append(answers, in.comparable(found.outcomes[at].result.text))
	}
	return answers, -1
}

// comparable returns a result as far as two probes can be expected to agree on it. Only the
// scheduler gives maps the same order each time.
func (in *inference) comparable(text string) string {
	if in.scheduled() {
		return text
	}
	return value.SortWords(text)
}

// releaseOf returns a call that gives back the result of another, if that is a loan.
func (in *inference) releaseOf(c scenario.Call) []scenario.Call {
	m := in.program.byName[c.Method]
	for _, release := range in.of(m).releasers {
		if l, lends := loanBetween(m, release); lends {
			undo := in.call(release, 1, 1)
			undo.Args[l.param] = resultOf(c, part{output: l.output})
			return []scenario.Call{undo}
		}
	}
	return nil
}

// answers returns what each of some calls answers, after others. It returns nil if any blocks or panics.
func (in *inference) answers(looks []scenario.Call, before ...[]scenario.Call) (answers []string) {
	found := in.try(append(before, looks)...)
	if !found.complete {
		return nil
	}
	for _, o := range found.outcomes[len(found.outcomes)-len(looks):] {
		answers = append(answers, in.comparable(o.result.text))
	}
	return answers
}

// looksOf returns a call of each method for each key, but for those that block or panic on an empty instance.
func (in *inference) looksOf(methods []*method, keys ...int64) (looks []scenario.Call) {
	for _, m := range methods {
		for _, key := range keys {
			if c := []scenario.Call{in.call(m, key, key)}; !m.has(borrowed) && in.try(c).complete {
				looks = append(looks, c...)
			}
			if !m.keyed() {
				break
			}
		}
	}
	return looks
}

// inferGradual finds the methods that a type with shards or separate counters could not make atomic.
func (in *inference) inferGradual() {
	readers := in.where(func(m *method) bool { return in.of(m).ReadOnly })
	whole := slices.DeleteFunc(slices.Clone(readers), func(m *method) bool {
		return m.keyed() && !slices.Contains(in.profile.withoutKey, m)
	})
	if len(whole) > 0 {
		in.inferSummaries(whole)
	}
	looks := in.looksOf(readers, 1, 2)
	for _, m := range in.where(func(m *method) bool { return !m.observes() && len(in.of(m).After) == 0 }) {
		switch c := in.of(m); {
		case m.takesBatch():
			c.Gradual = in.isPiecemeal(m)
		case !m.keyed() && !m.answers() || !m.keyed() && m.onlyErrors() && !m.shows():
			c.Gradual = !m.has(callback) && (sweepName.MatchString(m.name) || in.sweeps(m, looks))
		}
	}
}

// inferSummaries marks those of the methods that read the whole instance that sum its parts up: all of
// them if it has keys, and otherwise those that list things or add up over calls.
func (in *inference) inferSummaries(whole []*method) {
	hasKeys := in.hasKeys()
	for _, m := range whole {
		in.of(m).Gradual = hasKeys || summaryName.MatchString(m.name) || m.lists()
	}
	looks := in.looksOf(slices.DeleteFunc(whole, func(m *method) bool { return in.of(m).Gradual }), 1)
	if d := in.profile.longestTimer; d > 0 && len(looks) > 0 {
		looks = slices.Concat(looks, []scenario.Call{sleepCall(d)}, looks)
	}
	for _, writer := range in.ordinary() {
		if len(looks) == 0 || in.of(writer).ReadOnly {
			continue
		}
		first, second := in.sample(writer, 1, 1), in.sample(writer, 2, 2)
		both := in.answers(looks, first, second)
		alone := [][]string{in.answers(looks, first), in.answers(looks, second)}
		for i := 0; i < len(both) && alone[0] != nil && alone[1] != nil; i++ {
			if m := in.program.byName[looks[i].Method]; m != nil && both[i] != alone[0][i] && both[i] != alone[1][i] {
				in.of(m).Gradual = true
			}
		}
	}
}

// lists reports whether a result of m has any number of elements.
func (m *method) lists() bool {
	return m.shows() ||
		slices.ContainsFunc(m.results, func(t reflect.Type) bool { return value.Batch(t) || iterates(t) })
}

// hasKeys reports whether some observer sees the calls with its own key, and no others.
func (in *inference) hasKeys() bool {
	return slices.ContainsFunc(in.profile.observers, func(observer *method) bool {
		feeder := in.evidence[observer.number].feeder
		if !observer.keyed() || !feeder.keyed() || observer.has(borrowed) {
			return false
		}
		look, own, other := []scenario.Call{in.call(observer, 1, 1)}, in.sample(feeder, 1, 1), in.sample(feeder, 2, 2)
		empty, filled := in.answers(look), in.answers(look, own)
		return !slices.Equal(empty, filled) &&
			slices.Equal(empty, in.answers(look, other)) && slices.Equal(filled, in.answers(look, own, other))
	})
}

// sweeps reports whether m undoes what calls with different keys have done.
func (in *inference) sweeps(m *method, looks []scenario.Call) bool {
	for _, adder := range in.profile.adders[:min(len(in.profile.adders), maxStates)] {
		if !adder.keyed() || len(looks) == 0 || m.closes && !in.scheduled() {
			continue
		}
		filled := slices.Concat(in.sample(adder, 1, 1), in.sample(adder, 2, 2))
		empty, before, after := in.answers(looks), in.answers(looks, filled), in.answers(looks, filled, in.one(m))
		for i := 0; i < len(after) && len(before) > 0 && len(empty) > 0; i++ {
			if after[i] != before[i] && after[i] == empty[i] {
				return true
			}
		}
	}
	return false
}

// isPiecemeal reports whether a call with two elements does just what two calls with one each do. One that
// takes all or none does not, and so is held to be atomic.
func (in *inference) isPiecemeal(m *method) bool {
	first, second, both := in.call(m, 1, 1), in.call(m, 2, 2), in.call(m, 1, 1)
	for i, p := range m.params {
		if p.role == madeUp && value.Batch(p.typ) {
			both.Args[i].More = []int64{2}
		} else {
			second.Args[i] = first.Args[i]
		}
	}
	looks := in.looksOf(in.where(func(m *method) bool { return in.of(m).ReadOnly }), 1, 2)
	looks = append(looks, in.again([]scenario.Call{first})[0], in.again([]scenario.Call{second})[0])
	looks = append(looks, in.looksOf(in.profile.observers, 1, 2)...)
	states := [][]scenario.Call{nil}
	for _, adder := range in.profile.adders[:min(len(in.profile.adders), 2*maxStates)] {
		states = append(states, in.sample(adder, 1, 1), in.sample(adder, 2, 2))
	}
	for _, state := range states {
		together := in.try(state, []scenario.Call{both}, looks)
		apart := in.try(state, []scenario.Call{first, second}, looks)
		for i := len(state) + 1; i < len(together.outcomes) && i+1 < len(apart.outcomes); i++ {
			if value.SortLists(together.outcomes[i].result.text) != value.SortLists(apart.outcomes[i+1].result.text) {
				return false
			}
		}
	}
	return true
}
