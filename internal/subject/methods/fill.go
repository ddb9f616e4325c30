package methods

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A fill is a prefix that brings the subject to the brink of rare work, such as
// resizing a table or evicting an entry: its last call, taken one further, would take
// many more steps than those before it did.
type fill struct {
	prefix []scenario.Call
	// seed gives the hashes that put the brink there.
	seed uint64
	// adder made the entries. If remover is set, it then took most away again.
	adder, remover *method
}

const (
	maxFill   = 400
	fillSeeds = 4
)

func (m *method) fillCall(times int) scenario.Call {
	c := m.plainCall()
	c.Times, c.Salt = times, -1
	return c
}

// fills returns those that there are under one seed.
func (p *Program) fills(env *subject.Env, seed uint64) []fill {
	pr := p.learn(env)
	if pr.fills[seed] != nil {
		return pr.fills[seed]
	}
	defer func(cost int) { env.Cost = cost }(env.Cost)
	limit := env.Cost + maxProbeCost
	fills := []fill{}
	counts := func(m *method) bool { return m.has(nth) && !m.snapshot && !m.releases() && len(m.releasers) == 0 }
	for _, adder := range p.chosen {
		if !counts(adder) || !slices.Contains(pr.adders, adder) || env.Cost > limit {
			continue
		}
		brinks := p.brinks(env, seed, adder.fillCall(maxFill))
		for _, n := range brinks {
			fills = append(fills, fill{[]scenario.Call{adder.fillCall(n)}, seed, adder, nil})
		}
		for _, remover := range p.chosen {
			if len(brinks) == 0 || !counts(remover) || slices.Contains(pr.adders, remover) {
				continue
			}
			grown := adder.fillCall(brinks[0] + 1)
			for _, gone := range p.brinks(env, seed, grown, remover.fillCall(grown.Times)) {
				fills = append(fills, fill{[]scenario.Call{grown, remover.fillCall(gone)}, seed, adder, remover})
			}
		}
	}
	pr.fills[seed] = fills
	return fills
}

// brinks makes the calls, and returns lengths of the last fill after which its next
// part is much more work than any before, or blocks. The steepest comes first.
func (p *Program) brinks(env *subject.Env, seed uint64, calls ...scenario.Call) (brinks []int) {
	s, err := p.bind(calls, env)
	if err != nil || env.Stress && p.profile.blocks {
		return nil
	}
	var marks []int                 // the work done before each part
	least, start := 4.0, time.Now() // time is noisier than steps
	s.seed, s.beforeFill = seed, func(w subject.World, call int) {
		if run, counted := w.(*sim.Run); counted && call == len(calls)-1 {
			marks, least = append(marks, run.StepsSoFar()), 1.3
		} else if call == len(calls)-1 {
			marks = append(marks, int(time.Since(start)))
		}
	}
	r := s.probe(p.subject)
	if r == nil {
		return nil
	}
	if r.effects[len(calls)-1].dead {
		return nil // it cannot take that many
	}
	if r.effects[len(calls)-1].parked != 0 && len(marks) > 3 {
		return []int{len(marks) - 2}
	}
	s.beforeFill(r.w, len(calls)-1)
	most, steepest := 0, 0.0
	for n := 1; n+1 < len(marks); n++ { // the first part sets things up
		work := marks[n+1] - marks[n]
		if rise := float64(work) / float64(most+4); n > 2 && rise >= max(least, steepest/4) {
			if brinks = append(brinks, n); rise > steepest {
				brinks[0], brinks[len(brinks)-1], steepest = n, brinks[0], rise
			}
			if rise > 8*least && len(brinks) > 1 { // the earlier ones were noise
				brinks = brinks[:1]
			}
		}
		most = max(most, work)
	}
	return brinks[:min(len(brinks), 2)]
}

// drawFilled draws a small scenario that starts with a fill, and works on the keys
// at its brink.
func (d *drawer) drawFilled(t *rapid.T, env *subject.Env, f fill) scenario.Case {
	last := f.adder
	if f.remover != nil {
		last = f.remover
	}
	d.concurrent = append(d.concurrent, slices.Repeat([]*method{last}, 2*len(d.concurrent))...)
	d.keys, d.firstKey = 2+subject.Uniform(t, 2), f.prefix[len(f.prefix)-1].Times
	s := subject.Lay(t, env, 1, d.call)
	s.Prefix = f.prefix
	if f.remover != nil && subject.Uniform(t, 2) == 1 {
		// Damage to a table that has shrunk may show only as it shrinks further.
		var churn []scenario.Call
		for range 7 {
			churn = append(churn, f.adder.plainCall(), f.remover.plainCall())
		}
		s.Suffix = append(churn, s.Suffix...)
	}
	return scenario.Case{Scenario: s, Plan: run.Plan{Seed: f.seed}}
}
