package search

import (
	"cmp"
	"slices"

	"github.com/unravel-go/unravel/internal/sim"
)

// A FaultSampler chooses the faults to inject.
//
// It runs an execution with none, and is offered faults for the moments of that. Each execution with
// a fault offers more for the moments that follow, so the second can strike in the election that the
// first set off. Those that came to a new class of moment are built on again.
//
// Like a [Sampler], it learns only from what it is told of each execution.
type FaultSampler struct {
	opts   Options
	random source
	count  int
	// root had no faults, last ran last, and novel has those that came to a new class.
	root, last *branch
	novel      []*branch
	seen       map[sim.Place]bool
}

// A Sampling is either kind of sampler.
type Sampling interface {
	Next() (Sample, bool)
	Learn(sample Sample, f Feedback)
}

// NewSampling returns one that injects faults if the options have any, for all but one seed in four.
// If they say how many, it does so for each seed.
func NewSampling(opts Options) Sampling {
	if opts.Faults != 0 && (opts.Seed%4 != 0 || opts.MaxFaults > 0) {
		return NewFaultSampler(opts)
	}
	return NewSampler(opts)
}

// A branch is an execution that has been run, and the faults that it offers to add.
type branch struct {
	seed     uint64
	schedule sim.Schedule
	offers   []sim.Choice
	steps    int
}

const (
	// maxFaults is the most in one execution, unless the options say otherwise.
	maxFaults = 4
	// The execution without faults makes rootOffers, and any other makes laterOffers.
	rootOffers, laterOffers = 24, 6
)

// NewFaultSampler starts a search.
func NewFaultSampler(opts Options) *FaultSampler {
	opts.MaxFaults = cmp.Or(opts.MaxFaults, maxFaults)
	return &FaultSampler{opts: opts, random: source(sim.Mix(opts.Seed, 1)), seen: map[sim.Place]bool{}}
}

// Next returns what to run next, or false if the execution has no moment for a fault.
func (s *FaultSampler) Next() (Sample, bool) {
	s.count++
	sample := Sample{Seed: s.opts.Seed, Chance: s.random.draw(), Faults: s.opts.Faults, Offers: laterOffers}
	if s.count == 2 && (s.root == nil || len(s.root.offers) == 0) {
		return sample, false
	}
	from, at := s.pick()
	if from == nil {
		sample.Offers = rootOffers
		if s.count > 1 && s.opts.Function {
			sample.Seed = s.random.newSeed() // other timeouts, and so perhaps another leader
		}
		return sample, true
	}
	sample.Seed, sample.Schedule = from.seed, append(slices.Clone(from.schedule), from.offers[at])
	from.offers = slices.Delete(from.offers, at, at+1)
	return sample, true
}

// pick returns an execution and the index of the offer to add to it, or nil to start afresh.
func (s *FaultSampler) pick() (*branch, int) {
	open := func(b *branch) bool { return b != nil && len(b.offers) > 0 && len(b.schedule) < s.opts.MaxFaults }
	s.novel = slices.DeleteFunc(s.novel, func(b *branch) bool { return !open(b) })
	var from *branch
	switch way := s.random.below(8); {
	case len(s.opts.Drawn) > 0 && open(s.last):
		at := s.opts.Drawn[0].of(len(s.last.offers))
		s.opts.Drawn = s.opts.Drawn[1:]
		return s.last, at
	case way < 3 && open(s.last):
		from = s.last
	case way < 5 && len(s.novel) > 0:
		from = s.novel[s.random.below(len(s.novel))]
	}
	switch {
	case from != nil && s.affords(from):
		return from, 0
	case open(s.root):
		return s.root, 0
	}
	return nil, 0
}

// affords draws whether to build on an execution. That repeats all of its steps, so one that its faults
// have made far longer than the root is taken less often.
func (s *FaultSampler) affords(b *branch) bool {
	const fewSteps = 100_000
	cheap := 2 * max(s.root.steps, fewSteps)
	return b.steps <= cheap || s.random.below(b.steps) < cheap
}

// Learn takes in what the execution of a sample showed.
func (s *FaultSampler) Learn(sample Sample, f Feedback) {
	if len(f.Taken) < len(sample.Schedule) {
		s.last = nil // its fault could not be done
		return
	}
	s.last = &branch{seed: sample.Seed, schedule: sample.Schedule, offers: f.Offers, steps: f.Steps}
	known := len(s.seen)
	for _, class := range f.Classes {
		s.seen[class] = true
	}
	if len(sample.Schedule) == 0 {
		s.root = s.last
	} else if len(s.seen) > known {
		s.novel = append(s.novel, s.last)
	}
}
