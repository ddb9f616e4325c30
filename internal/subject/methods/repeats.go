package methods

import (
	"slices"

	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file repeats a call until something changes: its result, as at the end of a quota, or the
// work that it does, as when a table grows. An opening then stops just short of that threshold.

const (
	// maxEntries is how often a call is repeated with arguments that count up, and maxRepeats with the same ones.
	maxEntries = 400
	maxRepeats = 1100
	// fillSeeds is how many sets of hashes are tried, since they move the point at which a table grows.
	fillSeeds = 4
	// maxRepeatCost bounds the search under each of them.
	maxRepeatCost = 3_000_000
)

// repeated returns a call that is made many times. Its arguments count up, unless they are fixed.
func (in *inference) repeated(m *method, times int, fixed bool) scenario.Call {
	c := in.call(m, 1, 1)
	c.Times, c.Salt = times, -1
	for i := range c.Args {
		c.Args[i].Fixed = fixed && m.params[i].role == madeUp
	}
	return c
}

// fills returns the openings that repeat a call, under one seed.
func (in *inference) fills(seed uint64) []opening {
	pr := &in.profile
	if pr.fills[seed] != nil || !in.scheduled() && in.contracts.Blocks {
		return pr.fills[seed]
	}
	defer in.uncharged()()
	limit := in.env.Cost + maxRepeatCost
	fills := []opening{}
	// What is acquired so could not be released, and a clean-up may wait for that.
	cleansUp := in.program.subject.cleanup.IsValid() || in.program.subject.closer != ""
	methods := slices.DeleteFunc(in.ordinary(), func(m *method) bool {
		c := in.of(m)
		// One that may refuse can seem to change nothing until its quota is used up.
		onlyReads := c.ReadOnly && !slices.ContainsFunc(m.results, isFlag) && (c.Gradual || m.has(madeUp))
		return m.has(borrowed) || onlyReads || len(c.releasers) > 0 && cleansUp
	})
	for _, m := range methods {
		if m.has(madeUp) && slices.Contains(pr.adders, m) && in.env.Cost < limit {
			fills = append(fills, in.growAndShrink(m, methods, seed)...)
		}
	}
	for _, m := range methods {
		if in.env.Cost < limit && seed == 0 {
			fills = append(fills, in.shortOfThresholds(seed, nil, in.repeated(m, maxRepeats, true))...)
		}
	}
	pr.fills[seed] = fills
	return fills
}

// growAndShrink returns the openings in which an adder makes entries, and perhaps another method then takes most away.
func (in *inference) growAndShrink(adder *method, methods []*method, seed uint64) []opening {
	const someEntries = 70
	fills := in.shortOfThresholds(seed, nil, in.repeated(adder, maxEntries, false))
	entries := someEntries
	if len(fills) > 0 {
		entries = fills[0].prefix[0].Times + 1
	}
	for _, remover := range methods {
		if slices.Contains(in.profile.adders, remover) || !in.evidence[remover.number].changes {
			continue
		}
		if remover.has(madeUp) {
			grown := []scenario.Call{in.repeated(adder, entries, false)}
			fills = append(fills, in.shortOfThresholds(seed, grown, in.repeated(remover, entries, false))...)
			continue
		}
		// What goes wrong then shows only if few entries are left before it.
		grown := []scenario.Call{in.repeated(adder, someEntries, false)}
		for _, fill := range in.shortOfThresholds(seed, grown, in.repeated(remover, someEntries, false)) {
			fill.prefix[0].Times = fill.prefix[1].Times + 1
			fills = append(fills, fill)
		}
	}
	return fills
}

// shortOfThresholds makes some calls and then a repeated one, and returns openings that stop short of its thresholds.
func (in *inference) shortOfThresholds(seed uint64, before []scenario.Call, repeated scenario.Call) (fills []opening) {
	calls := append(slices.Clone(before), repeated)
	found := in.run(probe{calls: calls, maker: in.subject(), seed: seed, callSeed: seed, watchRepeats: true})
	for _, times := range thresholds(found, in.scheduled()) {
		in.evidence[in.program.byName[repeated.Method].number].active = true
		repeated.Times = times
		next := repeated
		next.Times, next.Args = 0, slices.Clone(repeated.Args)
		fill := opening{prefix: append(slices.Clone(before), repeated), seed: seed, seeded: true}
		for i := range next.Args {
			if in.program.byName[next.Method].params[i].role == madeUp && !next.Args[i].Fixed {
				next.Args[i].N += int64(times)
				fill.firstKey = times
			}
			next.Args[i].Fixed = false
		}
		fill.focus = []scenario.Call{next}
		fill.fillsUp = !found.complete && found.panic == "" && times == len(found.repeats)-1
		fills = append(fills, fill)
	}
	return fills
}

// thresholds returns numbers of repeats after which one or two more are unlike those before. The starkest comes first.
func thresholds(found findings, counted bool) (times []int) {
	repeats := found.repeats
	const least = 3 // fewer need no help
	if !found.complete && len(repeats) > least {
		return []int{len(repeats) - 1} // the next blocks or panics
	}
	times = workThresholds(repeats, counted)
	for n := least; n < len(repeats); n++ {
		a, b, c := &repeats[n-2].result, &repeats[n-1].result, &repeats[n].result
		steady := repeats[1].work == repeats[n-1].work && repeats[n-2].work == repeats[n-1].work
		newResult := b.succeeded != c.succeeded || a.text == b.text && b.text != c.text
		newPath := counted && len(times) == 0 && steady && repeats[n].work != repeats[1].work
		if newResult || newPath {
			return slices.Compact(append(times, n, n-1))
		}
	}
	return times
}

// workThresholds returns up to two numbers of repeats after which the next is much more work than any before.
func workThresholds(repeats []outcome, counted bool) (times []int) {
	least := 1.3
	if !counted {
		least = 4 // time is noisier than steps
	}
	most, steepest := 0, 0.0
	for n := 1; n < len(repeats); n++ { // the first sets things up
		rise := float64(repeats[n].work) / float64(most+4)
		most = max(most, repeats[n].work)
		if n < 3 || rise < max(least, steepest/4) {
			continue
		}
		times = append(times, n)
		if rise > steepest {
			times[0], times[len(times)-1], steepest = n, times[0], rise
		}
		if rise > 8*least { // the earlier ones were noise
			times = times[:1]
		}
	}
	return times[:min(len(times), 2)]
}
