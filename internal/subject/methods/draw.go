package methods

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// Draw implements subject.Program.
func (p *Program) Draw(t *rapid.T, env *subject.Env, size int) scenario.Case {
	in := p.infer(env)
	var d *drawer
	d = newDrawer(in, func(n int) int { return subject.Uniform(d.t, n) })
	d.t = t
	c := scenario.Case{Contracts: in.contracts.encoded}
	if len(d.callable) == 0 {
		// There is only the clean-up, or the set-up is at fault.
		c.Plan = subject.DrawPlan(t)
		return c
	}
	d.drawValues()
	from, opens := d.drawOpening(size)
	d.drawMethods(size, from)
	switch {
	case opens && from.fillsUp && d.uniform(2) == 1:
		c.Scenario = d.layWaitersAfter(from)
	case opens:
		c.Scenario = d.layAfter(from)
	case size == 0 && env.Goroutines == 0 && d.cleansUp() && d.uniform(8) == 7:
		// The clean-up then meets goroutines that the constructor has only just started.
		c.Scenario.Prefix = []scenario.Call{d.callOf(choose(d, d.concurrent), subject.Prefix)}
	case size > 0 && d.mayLayWaiters() && d.uniform(8) == 7:
		waiter := choose(d, d.allowed(in.profile.waiters))
		c.Scenario = d.layWaiters(d.prefixFor(waiter), waiter)
	default:
		c.Scenario = d.lay(size)
	}
	// A call of the suffix could wake one that has lost its wake-up, or take what that one was waiting for.
	if in.contracts.Blocks && d.uniform(4) == 3 {
		c.Scenario.Suffix = nil
	}
	// An observation waits for all to be quiet, and the clean-up should sometimes meet unfinished work.
	if len(d.observing) > 0 && len(c.Scenario.Goroutines) > 0 && d.uniform(4) < 3 {
		c.Scenario.Suffix = append(c.Scenario.Suffix, d.observations(c.Scenario.Calls())...)
	}
	c.Plan = subject.DrawPlan(t)
	if from.seeded {
		c.Seed = from.seed
	}
	return c
}

func (d *drawer) cleansUp() bool {
	m := d.in.program.subject
	return m.cleanup.IsValid() || m.closer != "" || d.in.contracts.Cleanup != ""
}

// drawValues draws what the arguments of the scenario are like.
func (d *drawer) drawValues() {
	d.keys, d.unique = choose(d, []int{1, 1, 1, 2, 2, 2, 3, 5}), d.uniform(4) < 3
	if d.uniform(8) == 7 {
		d.firstKey = -1
	}
	pr := &d.in.profile
	d.stored = pr.hasStoredKeys() && d.uniform(3) == 2
	d.amounts = len(pr.stored.Amounts) > 0 && d.uniform(8) == 7
	if slices.ContainsFunc(d.callable, (*method).takesBatch) && d.uniform(2) == 1 {
		d.batches, d.keys = true, max(d.keys, 2)
	}
}

// drawOpening reports whether the scenario is to start with an opening. The first few scenarios
// of a check are small, and most bugs show in them before any opening need be looked for. The size
// before the last has the most goroutines, which an opening would not use.
func (d *drawer) drawOpening(size int) (opening, bool) {
	if size < 3 || size == subject.MaxSize-1 || d.in.env.Goroutines > 0 || d.in.program.raced != nil {
		return opening{}, false
	}
	found := d.in.openings()
	if size == subject.MaxSize && d.uniform(4) < 3 {
		fills := d.in.fills(uint64(d.uniform(fillSeeds)))
		if len(fills) == 0 {
			fills = d.in.fills(0) // which alone has those that no hash bears on
		}
		if len(fills) > 0 {
			return choose(d, fills), true
		}
	}
	if len(found.groups) > 0 && (size == subject.MaxSize || d.uniform(2) == 1) {
		d.sleeps = found.sleeps
		return *found.pick(d.uniform), true
	}
	return opening{}, false
}

// drawMethods draws those of the goroutines, and the steps that go with them.
func (d *drawer) drawMethods(size int, from opening) {
	closes := func(m *method) bool { return m.closes }
	closers := slices.DeleteFunc(slices.Clone(d.callable), func(m *method) bool { return !m.closes })
	d.callable = slices.DeleteFunc(d.callable, closes)
	d.beforeClosing = d.callable
	// The calls of an opening are raced with a closer only if they wait for room, and can follow it.
	if len(from.focus) > 0 {
		closers = slices.DeleteFunc(closers, func(closer *method) bool {
			return !from.fillsUp || slices.Contains(d.in.of(closer).Avoids, from.focus[0].Method)
		})
	}
	if len(closers) > 0 && (len(d.callable) == 0 || d.uniform(5) == 4) {
		d.drawCloser(choose(d, closers))
	}
	// A gradual reader has fewer ways to be wrong, so it takes part less often.
	reads := func(m *method) bool { return d.in.of(m).Gradual && d.in.of(m).ReadOnly && !m.keyed() }
	pool := slices.DeleteFunc(slices.Clone(d.callable), reads)
	readers := slices.DeleteFunc(slices.Clone(d.callable), func(m *method) bool { return !reads(m) })
	if raced := d.in.program.raced; raced != nil {
		pool = slices.DeleteFunc(pool, func(m *method) bool { return !slices.Contains(raced, m.name) })
	}
	if len(pool) == 0 {
		pool = d.callable
	}
	for range 2 + d.uniform(2+min(size, 3)) {
		m := choose(d, pool)
		d.concurrent = append(d.concurrent, m)
		if releasers := d.allowed(d.in.of(m).releasers); len(releasers) > 0 {
			d.concurrent = append(d.concurrent, choose(d, releasers))
		}
	}
	if len(readers) > 0 && d.uniform(3) == 2 {
		d.concurrent = append(d.concurrent, choose(d, readers), choose(d, readers))
	}
	uses := func(r role) bool { return slices.ContainsFunc(d.concurrent, func(m *method) bool { return m.has(r) }) }
	d.allowStep(scenario.Sleep, len(d.sleeps) > 0)
	d.allowStep(cancelStep, uses(cancelled))
	d.allowStep(finishStep, uses(callback))
}

// drawCloser has the scenario race a method that closes with those that can follow it.
func (d *drawer) drawCloser(closer *method) {
	avoided := func(m *method) bool { return !closer.named && slices.Contains(d.in.of(closer).Avoids, m.name) }
	d.callable = slices.DeleteFunc(slices.Clone(d.callable), func(m *method) bool {
		return avoided(m) || slices.ContainsFunc(d.in.suppliers(m), avoided) ||
			slices.ContainsFunc(d.in.profile.flows[m], func(f flow) bool { return avoided(f.from) })
	})
	d.callable = append(d.callable, closer)
	d.concurrent = append(d.concurrent, closer, closer)
}

// allowed returns those of some methods that the scenario may call.
func (d *drawer) allowed(methods []*method) []*method {
	return slices.DeleteFunc(slices.Clone(methods), func(m *method) bool { return !slices.Contains(d.callable, m) })
}

func (d *drawer) allowStep(step string, useful bool) {
	if useful && d.uniform(2) == 1 {
		d.steps = append(d.steps, step)
	}
}

// lay draws the calls of a scenario of a size.
func (d *drawer) lay(size int) scenario.Scenario {
	outer := d.t
	s := subject.Lay(outer, d.in.env, size, func(t *rapid.T, part subject.Part) scenario.Call {
		d.t = t
		if part == subject.Prefix && d.prefixed {
			return scenario.Call{}
		}
		return d.call(part)
	})
	d.t = outer
	isAwake := func(c scenario.Call) bool { return c.Method != scenario.Sleep }
	for i, lane := range s.Goroutines {
		if d.in.env.Goroutines == 0 && !slices.ContainsFunc(lane, isAwake) { // it would race with nothing
			s.Goroutines[i] = append(lane, d.callOf(choose(d, d.concurrent), subject.Concurrent))
		}
	}
	if d.prefixed {
		s.Prefix = nil
	}
	s.Prefix = append(s.Prefix, d.setup...)
	if slices.Contains(d.steps, scenario.Sleep) && d.in.env.Goroutines == 0 && !d.prefixed && d.uniform(2) == 1 {
		d.addPause(&s, choose(d, d.sleeps))
	}
	return s
}

// addPause has what the prefix made grow old: just as a goroutine comes to it, or before they all start.
func (d *drawer) addPause(s *scenario.Scenario, pause time.Duration) {
	if d.uniform(4) == 3 || d.in.profile.longestTimer == 0 && d.uniform(2) == 1 {
		s.Prefix = append(s.Prefix, sleepCall(pause))
		return
	}
	s.Goroutines[0] = slices.Insert(s.Goroutines[0], 0, sleepCall(pause))
	if d.uniform(3) == 2 {
		s.Goroutines[1] = slices.Insert(s.Goroutines[1], 0, sleepCall(pause))
	}
}

// layAfter draws a small scenario that starts with an opening, and races its calls.
func (d *drawer) layAfter(o opening) scenario.Scenario {
	d.resume(o.prefix)
	last := o.focus[len(o.focus)-1]
	focus := d.in.program.byName[last.Method]
	d.keys, d.firstKey, d.prefixed = 2, o.firstKey, true
	if o.firstKey > 0 {
		d.keys += d.uniform(2)
	}
	d.concurrent = append(d.concurrent, slices.Repeat([]*method{focus}, len(d.concurrent))...)
	s := d.lay(d.uniform(2))
	s.Prefix = slices.Concat(o.prefix, s.Prefix)
	first, second := s.Goroutines[0], s.Goroutines[1]
	replace := func(lane []scenario.Call, c scenario.Call) { lane[len(lane)-1] = d.copyOf(c) }
	switch mode := d.uniform(4); {
	case o.firstKey > 0 && mode > 0: // the keys at the threshold are as good as its own
	case o.focus[0].Method == scenario.Sleep:
		s.Goroutines[0] = []scenario.Call{o.focus[0], d.copyOf(last)}
		s.Goroutines[1] = slices.Insert(second, 0, o.focus[0])
	case mode == 0:
		replace(first, last)
	case mode == 1:
		replace(first, o.focus[0])
		replace(second, o.focus[0])
	default:
		replace(first, o.focus[0])
		replace(second, last)
	}
	if len(o.prefix) == 2 && o.seeded && d.uniform(2) == 1 {
		s.Suffix = append(d.churn(o.prefix[0], o.prefix[1]), s.Suffix...)
	}
	return s
}

// churn adds and removes an entry a few times. Damage to a table that has shrunk may show only as it shrinks further.
func (d *drawer) churn(add, remove scenario.Call) (calls []scenario.Call) {
	add.Times, remove.Times = 0, 0
	for range 7 {
		calls = append(calls, d.copyOf(add), d.copyOf(remove))
	}
	return calls
}

// maxObservations is how many channels and listeners a scenario looks at in the end.
const maxObservations = 4

// observations returns the follow-ups that see what some calls have led to.
func (d *drawer) observations(calls []scenario.Call) (observations []scenario.Call) {
	for _, c := range calls {
		for _, m := range d.observing {
			if m.source.name == c.Method && c.Times == 0 && len(observations) < maxObservations {
				look := scenario.Call{Method: m.name, Args: []scenario.Arg{resultOf(c, part{output: m.output})}}
				observations = append(observations, d.copyOf(look))
			}
		}
	}
	return observations
}
