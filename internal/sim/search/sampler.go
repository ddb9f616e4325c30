package search

import (
	"cmp"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// A Sampler chooses the schedules of an execution that is too long to search step by step.
//
// It samples places and not steps, so that the one window in a handler does not drown among the
// thousands in net/http. It prefers places in the user's own code, those where another goroutine
// could have come first, and those that it has tried least. At such a place it holds a goroutine
// for as long as others can run, as TSVD (Li et al., 2019) and rr's chaos mode do. Some executions
// are random throughout, and some confirm a suspected data race.
//
// It needs no scheduler itself: it learns only from what it is told of each execution.
type Sampler struct {
	opts   Options
	random source
	count  int

	spots []spot
	index map[Spot]int
	// suspects has those that are still to be tried, and suspected the pairs of places of all.
	suspects  []Sample
	suspected map[[2]sim.Place]bool
	// decisions is the most that an execution has had, and timers says that one has used any.
	decisions int
	timers    bool
	// usual is how many decisions the first execution had. seedMatters says that another seed alone
	// has changed that much, as it does if the function draws what it is to do.
	usual       int
	seedMatters bool
}

type spot struct {
	Sighting
	tries int
}

// NewSampler starts a search.
func NewSampler(opts Options) *Sampler {
	return &Sampler{opts: opts, random: source(opts.Seed), index: map[Spot]int{}, suspected: map[[2]sim.Place]bool{}}
}

// Next returns what to run next, or false if there is nothing to choose.
func (s *Sampler) Next() (Sample, bool) {
	s.count++
	sample := Sample{Seed: s.opts.Seed, Chance: s.random.draw(), Decisions: s.decisions}
	switch {
	case s.count == 1:
		return s.surveyed(sample, true), true
	case len(s.suspects) > 0 && (s.count%2 == 0 || len(s.spots) == 0):
		sample, s.suspects = s.suspects[0], s.suspects[1:]
		return sample, true
	case len(s.spots) == 0:
		return sample, false
	case s.triesSeedAlone():
		sample.Seed = s.random.newSeed()
		sample.Survey = !s.seedMatters || s.count%16 == 0
		return sample, true
	}
	sample.Timed = s.opts.Function && s.timers && s.opts.Stall > 0 && s.random.oneIn(3)
	switch kind := s.random.below(8); {
	case len(s.opts.Drawn) > 0:
		for _, draw := range s.opts.Drawn[:min(len(s.opts.Drawn), s.opts.Bound)] {
			s.holdAt(&sample, &s.spots[draw.of(len(s.spots))])
		}
		s.opts.Drawn = nil
	case s.count < 8 || kind < 4 || s.opts.Bound < 2:
		s.holdAt(&sample, s.pick())
	case kind == 4 || !s.opts.Random:
		for range min(2+s.random.below(2), s.opts.Bound) {
			s.holdAt(&sample, s.pick())
		}
	default:
		s.randomize(&sample)
	}
	if len(sample.Schedule) == 0 && s.opts.Random && s.opts.Function && s.random.oneIn(2) {
		sample.Seed = s.random.newSeed()
	}
	if s.count%4 == 3 {
		// Suspecting races costs several executions' worth.
		return s.surveyed(sample, s.count%16 == 7), true
	}
	return sample, true
}

// triesSeedAlone reports whether the next execution is the default schedule under another seed. Half
// are if the seed matters, and otherwise ever fewer, to see whether it does.
func (s *Sampler) triesSeedAlone() bool {
	if !s.opts.Random || !s.opts.Function || len(s.opts.Drawn) > 0 {
		return false
	}
	if s.seedMatters {
		return s.count%2 == 0
	}
	return s.count == 3 || s.count >= 16 && s.count&(s.count-1) == 0
}

func (s *Sampler) surveyed(sample Sample, races bool) Sample {
	sample.Survey, sample.Races = true, races && !s.opts.IgnoreRaces
	sample.Accesses = sample.Races
	return sample
}

func (s *Sampler) randomize(sample *Sample) {
	if s.decisions > maxChoices {
		sample.From = s.random.below(s.decisions - maxChoices/2)
	}
	switch s.random.below(4) {
	case 0:
		sample.Priorities = true
	case 1:
		sample.Shuffle = true
		s.holdAt(sample, s.pick())
	default:
		sample.Shuffle, sample.Preempt = true, 2<<s.random.below(9)
	}
}

// weight says how much more often to try a spot than others.
func (s *spot) weight() float64 {
	weight := 1.0
	switch {
	case s.Entry:
		weight = 32
	case s.Owner == sim.Dependency:
		weight = 4
	}
	switch {
	case s.Kind == hook.Unlock || s.Kind == hook.RUnlock || s.Kind == hook.Pool:
		return weight / 16
	case s.Reversible:
		return weight * 8
	case s.Shared:
		return weight * 2
	}
	return weight / 2
}

// pick returns the spot that has had the least of its share of tries.
func (s *Sampler) pick() *spot {
	var best *spot
	var lowest float64
	for i := range s.spots {
		candidate := &s.spots[i]
		share := (float64(candidate.tries) + s.random.fraction()) / candidate.weight()
		if best == nil || share < lowest {
			best, lowest = candidate, share
		}
	}
	return best
}

// holdAt adds a hold at one visit of a spot, or at many.
func (s *Sampler) holdAt(sample *Sample, at *spot) {
	const manyHolds = maxChoices * 3 / 4
	at.tries++
	exact := at.tries <= len(at.Examples) && at.tries != 2 || s.random.oneIn(2)
	if exact && !sample.Timed && !sample.Shuffle {
		choice := sim.Choice{Point: at.Examples[s.random.below(len(at.Examples))], Departure: sim.Departure{Hold: true}}
		sample.Schedule = append(sample.Schedule, choice)
		return
	}
	oneIn := 1 + at.Visits/manyHolds
	if at.tries > 2 || sample.Timed {
		oneIn = max(oneIn, 1+s.random.below(at.Visits))
	}
	sample.Holds = append(sample.Holds, Hold{Spot: at.Spot, OneIn: oneIn})
}

// A Feedback is what a sampler is told of the execution of a sample. It survives JSON.
type Feedback struct {
	Survey    *Survey      `json:",omitempty"`
	Taken     sim.Schedule `json:",omitempty"`
	Decisions int
	Timers    bool
	// Offers has the faults that the sample asked for, and Classes those of the moments that they were drawn from.
	Offers  []sim.Choice `json:",omitempty"`
	Classes []sim.Place  `json:",omitempty"`
	// Steps is the length of an execution that has offers.
	Steps int `json:",omitempty"`
}

// Feedback describes the execution of the last sample.
func (p *Probe) Feedback(r *sim.Run) Feedback {
	f := Feedback{Survey: p.survey(), Timers: len(r.Timers) > 0 || len(r.Moves) > 0}
	if p.sample.Offers > 0 {
		f.Taken, f.Steps = slices.Clone(r.Taken), r.Steps
		offer(r, &p.sample, &p.random, &f)
	}
	if f.Survey == nil {
		return f
	}
	for i := range f.Survey.Sightings {
		f.Decisions += f.Survey.Sightings[i].Visits
	}
	if len(f.Survey.Suspects) > 0 {
		f.Taken = slices.Clone(r.Taken)
	}
	return f
}

// Learn takes in what the execution of a sample showed.
func (s *Sampler) Learn(sample Sample, f Feedback) {
	s.decisions, s.timers = max(s.decisions, f.Decisions), s.timers || f.Timers
	if f.Survey == nil {
		return
	}
	if s.usual == 0 {
		s.usual = f.Decisions
	} else if sample.undisturbed() && max(f.Decisions-s.usual, s.usual-f.Decisions) > s.usual/16 {
		s.seedMatters = true
	}
	for _, seen := range f.Survey.Sightings {
		at, known := s.index[seen.Spot]
		if !known {
			s.index[seen.Spot] = len(s.spots)
			s.spots = append(s.spots, spot{Sighting: seen})
			continue
		}
		old := &s.spots[at]
		if seen.Reversible && !old.Reversible {
			old.Examples = seen.Examples
		}
		old.Entry, old.Shared = old.Entry || seen.Entry, old.Shared || seen.Shared
		old.Reversible = old.Reversible || seen.Reversible
	}
	suspects := f.Survey.Suspects
	slices.SortStableFunc(suspects, func(a, b Suspect) int { return cmp.Compare(b.Owner, a.Owner) })
	for _, suspect := range suspects {
		s.addSuspect(sample, f.Taken, suspect)
	}
}

// addSuspect queues the execution that would confirm a suspect: the one that showed it, with a hold.
func (s *Sampler) addSuspect(sample Sample, taken sim.Schedule, suspect Suspect) {
	pair := [2]sim.Place{suspect.First.Place, suspect.Second}
	if s.suspected[pair] {
		return
	}
	s.suspected[pair] = true
	hold := sim.Choice{Point: suspect.First, Departure: sim.Departure{Hold: true, Stall: min(suspect.Wait, time.Hour)}}
	others := slices.DeleteFunc(slices.Clone(taken), func(c sim.Choice) bool { return c.Point == hold.Point })
	s.suspects = append(s.suspects, Sample{Seed: sample.Seed, Schedule: append(others, hold), Accesses: true})
}
