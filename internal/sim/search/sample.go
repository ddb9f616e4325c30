package search

import (
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// A Sample says how to run one long execution. It survives JSON, so that each can have a process
// of its own.
type Sample struct {
	// Seed is the execution's, and Chance seeds the strategy.
	Seed, Chance uint64
	Schedule     sim.Schedule `json:",omitempty"`
	// Holds has goroutines held at spots, whichever come there.
	Holds []Hold `json:",omitempty"`
	// Preempt, if set, preempts once in so many decisions.
	Preempt int `json:",omitempty"`
	// Shuffle has a random goroutine follow one that blocks.
	Shuffle bool `json:",omitempty"`
	// Priorities decides by PCT or POS.
	Priorities bool `json:",omitempty"`
	// Timed lets time pass in some holds.
	Timed bool `json:",omitempty"`
	// Decisions is how many to expect at synchronization. Random choices start after From of them.
	Decisions, From int
	// Survey asks for one, and Races for suspects in it. Accesses is for showing plain accesses to the
	// scheduler, which finding or confirming a race needs.
	Survey, Races, Accesses bool
	// Offers asks for so many faults of these kinds, which could be added to the schedule.
	Offers int            `json:",omitempty"`
	Faults sim.FaultKinds `json:",omitempty"`
}

// undisturbed reports whether the sample is the default schedule.
func (s *Sample) undisturbed() bool { return len(s.Schedule) == 0 && !s.decides() }

// decides reports whether the sample makes choices as it runs.
func (s *Sample) decides() bool {
	return len(s.Holds) > 0 || s.Preempt > 0 || s.Shuffle || s.Priorities
}

// A Hold holds a goroutine on one in so many visits of a spot.
type Hold struct {
	Spot
	OneIn int
}

// A Probe runs samples, and keeps its memory from one to the next.
type Probe struct {
	sample     Sample
	random     source
	decisions  int
	priorities priorities
	surveyor   surveyor
}

// Attempt returns how to run a sample.
func (p *Probe) Attempt(sample Sample) Attempt {
	p.sample, p.random, p.decisions = sample, source(sample.Chance), 0
	attempt := Attempt{Seed: sample.Seed, Schedule: sample.Schedule, SyncOnly: !sample.Accesses, Record: -1}
	if sample.decides() {
		attempt.Strategy, attempt.Sample = p, &p.sample
	}
	if sample.Priorities {
		p.priorities.reset(p.random.draw(), min(sample.Decisions, maxChoices), min(sample.Decisions, maxChoices))
		p.priorities.plain = false
	}
	if sample.Survey {
		attempt.Observer = p.surveyor.reset(p.random.draw(), sample.Races)
	}
	return attempt
}

// survey returns what the last sample showed, or nil if it asked for none.
func (p *Probe) survey() *Survey {
	if !p.sample.Survey {
		return nil
	}
	return p.surveyor.survey()
}

// isStep reports whether a decision is made before a step, and not at a block or among cases.
func isStep(at *sim.Event) bool { return at.Kind <= hook.Timer || at.Kind == sim.Start }

// Decide implements sim.Strategy.
func (p *Probe) Decide(r *sim.Run, at *sim.Event, usual sim.ID) sim.Departure {
	if at.Plain() || len(r.Taken) >= maxChoices {
		return sim.Departure{}
	}
	p.decisions++
	s := &p.sample
	if isStep(at) && usual == at.G && p.holdsAt(r, at) {
		return p.hold(r)
	}
	switch {
	case p.decisions <= s.From:
	case at.Kind == hook.Choose:
		if cases := r.Cases(); s.Preempt > 0 && p.random.oneIn(4) {
			return sim.Departure{Case: 1 + cases[p.random.below(len(cases))]}
		}
	case s.Priorities:
		return p.priorities.Decide(r, at, usual)
	case at.Kind == sim.Block:
		if s.Shuffle {
			return p.anyone(r)
		}
	case usual == at.G && s.Preempt > 0 && p.random.oneIn(s.Preempt):
		if p.random.oneIn(4) || len(r.Runnable()) == 0 {
			return p.hold(r)
		}
		return p.anyone(r)
	}
	return sim.Departure{}
}

func (p *Probe) holdsAt(r *sim.Run, at *sim.Event) bool {
	for _, h := range p.sample.Holds {
		if h.Place != at.Place {
			continue
		}
		if _, caller := r.Callers(); caller == h.Caller && p.random.oneIn(h.OneIn) {
			return true
		}
	}
	return false
}

// hold returns a hold, or the default if one would change nothing.
func (p *Probe) hold(r *sim.Run) sim.Departure {
	var d time.Duration
	if left := r.StallLeft(); p.sample.Timed && left > 0 {
		// Until the next timer, or for anything from a thousandth of what is left to all of it.
		d = r.UntilDeadline()
		if d <= 0 || d > left || p.random.oneIn(2) {
			d = left >> max(p.random.below(14)-3, 0)
		}
	}
	if d == 0 && len(r.Runnable()) == 0 {
		return sim.Departure{}
	}
	return sim.Departure{Hold: true, Stall: d}
}

func (p *Probe) anyone(r *sim.Run) sim.Departure {
	ready := r.Runnable()
	if id := ready[p.random.below(len(ready))]; !r.Spinning(id) {
		return sim.Departure{To: r.Name(id)}
	}
	return sim.Departure{}
}
