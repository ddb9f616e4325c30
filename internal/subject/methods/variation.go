package methods

import (
	"reflect"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// This file finds what is left to chance in results, and what goes on after a call has returned.

const (
	// A value is fresh if freshRuns runs each give another.
	freshRuns = 6
	// An order is fixed if orderRuns runs agree on it. A map of two entries has the same order seven times in eight.
	orderRuns = 24
)

// inferVariation makes the same calls with other random numbers and hash seeds.
func (in *inference) inferVariation() {
	makers := slices.Compact([]*maker{in.program.model, in.subject()})
	for _, m := range in.where(func(m *method) bool { return m.answers() && !m.closes && m.action != listHeard }) {
		calls := in.sampleWithData(m)
		for _, maker := range makers {
			in.inferVariationOf(m, probe{calls: calls, maker: maker})
		}
		if !in.of(m).ReadOnly && m.keyed() && slices.ContainsFunc(m.results, isFlag) {
			in.inferVariationIfRefused(m, calls)
		}
		// Two types that list the same things need not agree on the order. Nor is it that of the calls
		// if goroutines of the subject's keep it up, as they do for the recency in some caches.
		unsettled := !in.program.ownModel() || in.contracts.delegates()
		if c := in.of(m); c.ReadOnly && (m.lists() || c.Drained) && (unsettled || in.fansOut(calls)) {
			c.AnyOrder = true
		}
	}
}

// inferVariationIfRefused tries m on an empty instance if the calls before it have taken its key.
func (in *inference) inferVariationIfRefused(m *method, calls []scenario.Call) {
	if found := in.try(calls); found.refused() {
		in.inferVariationOf(m, probe{calls: in.one(m), maker: in.program.model})
	}
}

// fansOut reports whether the last of some calls starts goroutines, which may answer in any order.
func (in *inference) fansOut(calls []scenario.Call) bool {
	found := in.trySubject(calls)
	return found.last() != nil && found.last().spawned
}

// sampleWithData returns a sample of m after as many calls that change its result as return, up to a few.
func (in *inference) sampleWithData(m *method) []scenario.Call {
	const entries = 6
	sample := in.one(m)
	last := len(sample) - 1
	calls := sample[:last:last]
	if feeder := in.evidence[m.number].feeder; feeder != nil {
		var ends []int
		for key := range int64(entries) {
			ends = append(ends, len(calls))
			calls = append(calls, in.sample(feeder, key+1, key+1)...)
		}
		if found := in.try(calls); !found.complete {
			at, _ := slices.BinarySearch(ends, len(found.outcomes)+1)
			calls = calls[:ends[max(at-1, 0)]]
		}
	}
	return append(calls, sample[last])
}

func (in *inference) inferVariationOf(m *method, pr probe) {
	c := in.of(m)
	answer := func(seed, callSeed uint64) string {
		pr.seed, pr.callSeed = seed, callSeed
		found := in.run(pr)
		return found.answer()
	}
	texts := []string{answer(0, 0), answer(1, 1)}
	for texts[0] != texts[1] && len(texts) < freshRuns {
		texts = append(texts, answer(uint64(len(texts)), uint64(len(texts))))
	}
	anyOrder := &contract{AnyOrder: true}
	reordered := func(text string) bool {
		return text != texts[0] && m.essence(text, anyOrder) == m.essence(texts[0], anyOrder)
	}
	c.AnyOrder = c.AnyOrder || slices.ContainsFunc(texts, reordered)
	for run := uint64(freshRuns); run < freshRuns+orderRuns && !c.AnyOrder && m.mayList(texts[0]); run++ {
		// Every other run keeps the entries as they were, in case they are random too.
		pr.calls = slices.Concat(pr.calls[:len(pr.calls)-1], in.again(pr.calls))
		c.AnyOrder = reordered(answer(run, run*(run%2)))
	}
	if len(texts) == freshRuns && !c.AnyOrder {
		c.Fresh = distinct(append(c.Fresh, alwaysNew(texts)...))
	}
}

// mayList reports whether a result seems to have several things in it, in some order.
func (m *method) mayList(text string) bool {
	if m.answersInText() {
		return strings.Count(value.SortWords(text), " ") > 1
	}
	_, inList, _ := strings.Cut(text, "[")
	return strings.Contains(inList, ", ")
}

// alwaysNew names the leaves that are different in each of some results. A list of things is none.
func alwaysNew(texts []string) (names []string) {
	values := map[string][]string{}
	for _, text := range texts {
		for _, leaf := range value.Leaves(text) {
			v := text[leaf.From:leaf.To]
			listsThings := strings.HasPrefix(v, `["`) || strings.HasPrefix(v, "[{") || strings.HasPrefix(v, "[&")
			if !listsThings && !strings.HasPrefix(v, "visited ") {
				values[leaf.Name] = append(values[leaf.Name], v)
			}
		}
	}
	for name, seen := range values {
		if len(distinct(seen)) == len(texts) {
			names = append(names, name)
		}
	}
	return names
}

// inferSharing finds the methods that return the same pointer again, with other contents that it hides.
func (in *inference) inferSharing() {
	for _, m := range in.ordinary() {
		feeder := in.evidence[m.number].feeder
		if feeder == nil || m.has(borrowed) || !in.program.ownModel() || !slices.ContainsFunc(m.results, mayPoint) {
			continue
		}
		first, look := in.one(feeder), in.one(m)
		found := in.try(first, look, in.sample(feeder, 1, 2), in.again(look))
		if !found.complete {
			continue
		}
		before, after := &found.outcomes[len(first)+len(look)-1].result, &found.last().result
		for i := range m.results {
			a, ok := identityOf(before, i)
			b, alsoOK := identityOf(after, i)
			if ok && alsoOK && a.is(b) && hidesFields(after.values[i]) && before.text != after.text {
				in.of(m).Shares = true
			}
		}
	}
}

func mayPoint(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface && t != errorType
}

// inferIterators finds the channels that are closed once they have delivered what the instance holds.
// A caller must read such a one to its end, since its sender may hold a lock.
func (in *inference) inferIterators() {
	for _, m := range in.ordinary() {
		c, at := in.of(m), slices.IndexFunc(m.results, streams)
		_, given := in.program.setup.Contracts[m.name]
		if at < 0 || m.keyed() || m.has(callback) {
			continue
		}
		// A channel that only tells when something has happened has no elements to speak of.
		if !given && m.results[at].Elem() != reflect.TypeFor[struct{}]() {
			blocks, waiters := in.contracts.Blocks, in.profile.waiters
			c.Drained = true
			c.Drained = in.trySubject(in.one(m)).complete
			in.contracts.Blocks, in.profile.waiters = blocks, waiters
		}
		in.of(in.program.byName[m.name+".receive"]).Unused = c.Drained
	}
}

// inferListeners tells the methods that are done with their visitor when they return from those
// that keep it. On real threads there is no telling when all has been heard.
func (in *inference) inferListeners() {
	for _, m := range in.where((*method).observes) {
		c := in.of(m)
		if m.action == listHeard && m.source.has(visitor) && !in.evidence[m.number].reveals {
			source := in.of(m.source)
			source.Visits = true
			found := in.try(in.sampleWithData(m.source))
			source.Visits = found.last() != nil && !strings.HasSuffix(found.answer(), "visited []")
			c.Unused = source.Visits
			source.ShowsOne = source.Visits && m.source.takesEditor() && len(found.last().result.recorder.visited) == 1
		}
		if m.channel != "" {
			c.Unused = !in.isSubscription(m)
		}
		c.Unused = c.Unused || !in.scheduled()
	}
}

// isSubscription reports whether the channel of a handle tells of later calls. An iterator's comes to an end.
func (in *inference) isSubscription(receiving *method) bool {
	found := in.try(in.sampleWithData(receiving))
	return in.evidence[receiving.number].reveals && found.complete && !strings.HasSuffix(found.answer(), closedMark)
}

// inferLasting finds the methods that leave a goroutine until their context ends.
func (in *inference) inferLasting() {
	for _, m := range in.ordinary() {
		c := in.of(m)
		if c.Lasting || !m.has(cancelled) {
			continue
		}
		calls := in.one(m)
		left := in.tryForLeaks(calls).left
		c.Lasting = true
		c.Lasting = !in.scheduled() || left > 0 && in.tryForLeaks(calls).left < left
	}
}
