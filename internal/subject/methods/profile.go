package methods

import (
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A profile is what a few sequential runs show about the subject. It steers the
// choice of scenarios, and has no say in verdicts.
type profile struct {
	// adders change what an empty instance answers, and observers answer
	// differently after some adder.
	adders, observers []*method
	blocks            bool
	// sleeps are times that it is worth letting pass.
	sleeps []time.Duration
	// fills is by seed, and nil until they have been looked for.
	fills [fillSeeds][]fill
}

func (m *method) plainCall() scenario.Call {
	c := scenario.Call{Method: m.name, Args: make([]scenario.Arg, len(m.params))}
	for i, p := range m.params {
		if p.role == nth || p.role == callback {
			c.Args[i].N = 1
		}
	}
	return c
}

// probe makes calls in order on a fresh instance, and returns nil if it cannot.
func (p *Program) probe(env *subject.Env, m *maker, seed uint64, calls ...scenario.Call) *replay {
	s, err := p.bind(calls, env)
	if err != nil {
		return nil
	}
	s.seed = seed
	return s.probe(m)
}

func (s *script) probe(m *maker) *replay {
	r := &replay{script: s, maker: m, needed: len(s.calls)}
	for n := range s.calls {
		r.steps = append(r.steps, step{kind: begin, call: uint8(n)})
	}
	if r.run() != nil {
		return nil // an execution will say why
	}
	return r
}

// maxProbes bounds the pairs of methods that are tried, with maxProbeCost.
const (
	maxProbes    = 400
	maxProbeCost = 2_000_000
)

func (p *Program) learn(env *subject.Env) *profile {
	if p.profile != nil {
		return p.profile
	}
	pr := new(profile)
	p.profile = pr
	// The work is not charged, since which scenario it falls on is chance.
	defer func(cost int) { env.Cost = cost }(env.Cost)
	limit := env.Cost + maxProbeCost

	safe := slices.DeleteFunc(slices.Clone(p.chosen), func(m *method) bool { return m.releases() || m.name == p.subject.closer })
	answer := func(calls ...scenario.Call) string {
		r := p.probe(env, p.model, 0, calls...)
		if r == nil || r.effects[len(calls)-1].dead {
			return "?"
		}
		if r.effects[len(calls)-1].parked != 0 {
			pr.blocks = true
			return "parked"
		}
		return r.inst.results[len(calls)-1].text
	}
	if !env.Stress {
		p.learnSleeps(env, safe)
	}
	probes := 0
	for _, observer := range safe {
		alone := answer(observer.plainCall())
		for _, adder := range safe {
			if probes++; probes > maxProbes || env.Cost > limit || adder.snapshot || len(observer.results) == 0 && !observer.has(visitor) && adder != observer {
				continue
			}
			if answer(adder.plainCall(), observer.plainCall()) != alone {
				pr.adders, pr.observers = append(pr.adders, adder), append(pr.observers, observer)
			}
		}
	}
	return pr
}

// learnSleeps sizes sleeps from the timers that the subject sets. If it only reads
// the clock there is no telling what it compares with, so they span all scales.
func (p *Program) learnSleeps(env *subject.Env, methods []*method) {
	var timers []time.Duration
	readsClock := false
	for _, m := range methods {
		if r := p.probe(env, p.subject, 0, methods[0].plainCall(), m.plainCall(), m.plainCall()); r != nil {
			run := r.w.(*sim.Run)
			timers, readsClock = append(timers, run.Timers...), readsClock || run.ReadClock
		}
	}
	if !readsClock {
		return
	}
	slices.Sort(timers)
	timers = slices.Compact(timers)
	longest := time.Duration(1 << 62)
	if len(timers) > 0 && timers[0] < time.Hour {
		longest = 200 * timers[0] // it may be a ticker, and each tick costs
	}
	for _, d := range timers {
		p.profile.sleeps = append(p.profile.sleeps, d/2+1, d, d, 2*d)
	}
	for d := 2 * time.Millisecond; d < 48*time.Hour; d *= 6 {
		sleep := d
		if len(timers) > 0 && d > timers[0] {
			sleep = d.Truncate(timers[0]) // so that the sleeper wakes together with a ticker
		}
		p.profile.sleeps = append(p.profile.sleeps, sleep)
	}
	p.profile.sleeps = slices.DeleteFunc(p.profile.sleeps, func(d time.Duration) bool { return d > longest })
	slices.Sort(p.profile.sleeps)
}
