// Package search chooses the schedules to try for one scenario or function.
//
// A short execution is searched systematically. The search runs the default schedule, finds the
// steps whose order against a conflicting step of another goroutine was not forced, and tries a
// preemption before each; every execution is mined for more in the same way. This is dynamic
// partial-order reduction (Flanagan and Godefroid, 2005) under a preemption bound (Musuvathi and
// Qadeer, 2007), with a candidate dropped when its happens-before order has been seen. Candidates
// are taken best first and not depth first, since the budget usually ends before they do.
//
// The longer an execution is, the more of its budget goes to a [Sampler] instead.
package search

import (
	"container/heap"
	"math/bits"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
)

// Options say what a search covers.
type Options struct {
	Seed uint64
	// Bound is the most preemptions in a systematic schedule.
	Bound int
	// Executions, if set, is how many there will be at most.
	Executions int
	// Stall, Function and IgnoreRaces are as in sim.Config.
	Stall                 time.Duration
	Function, IgnoreRaces bool
	// Faults has the kinds that a [FaultSampler] injects. MaxFaults, if set, is the most in one execution.
	Faults    sim.FaultKinds
	MaxFaults int
	// Drawn picks the first departures to try, each among those that the one before leaves open.
	Drawn []Draw
	// Random mixes in random schedules, which go beyond the bound.
	Random bool
	// Exhaustive prunes only what is sure to be equivalent, and takes
	// schedules with fewer preemptions first.
	Exhaustive bool
	// Parts, if set, splits an exhaustive search, of which this is number Part. Each
	// has its share of the departures from the default schedule, and all that follow.
	Part, Parts int
	// Shallow tries only the switches that a conflict or a timer calls for.
	Shallow bool
	// Twins, if set, has for each call the one that does the same in the first goroutine with the same
	// calls. A shallow search skips the schedules that only swap such goroutines.
	Twins []int
	// Long says that the execution is known to be too long for a systematic search.
	Long bool
	// Unpruned tries a switch at every decision. It is for testing the pruning.
	Unpruned bool
}

// A Draw picks one of any number of things, by its share of the largest Draw. So it fits
// whatever the execution turns out to offer, and a smaller one picks an earlier thing.
type Draw uint8

func (d Draw) of(n int) int { return int(d) * n >> 8 }

// An Attempt says how to run an execution. The fields are as in sim.Config.
type Attempt struct {
	Seed     uint64
	Schedule sim.Schedule
	Strategy sim.Strategy
	Observer sim.Observer
	SyncOnly bool
	Record   int
	// Sample is what the strategy was made from, if there is one and it can be made again.
	Sample *Sample
}

// A Search yields schedules for one scenario. The zero value is ready for Reset.
type Search struct {
	// Conflicts lists the places of the steps that a shallow search found a
	// conflict at.
	Conflicts []sim.Place

	opts     Options
	random   source
	count    int
	analysis analysis
	queue    queue
	// seen has the fewest preemptions, plus one, that a state was reached with.
	seen  map[uint64]int8
	tries map[uint64]int32 // by candidate.place
	// offered counts the candidates, and minedFrom is that count before the last execution was mined.
	offered, minedFrom int32
	dealt              int // how many candidates of the first execution
	// beyond says that a candidate was over the bound, and partial that an
	// execution could not be analysed in full.
	beyond, partial bool
	// extra counts the executions since the queue ran out.
	extra int

	// The decisions of a recent execution: those at synchronization, and all.
	syncSteps, allSteps int
	priorities          priorities
	// sampler is set once an execution has been long, and sample if the last one was its.
	sampler *Sampler
	sample  *Sample
	probe   Probe

	schedule sim.Schedule
	chains   []uint64
}

// A candidate is a schedule to try: prefix, then last.
type candidate struct {
	prefix sim.Schedule
	last   sim.Choice
	// place says where in the code it switches, and to what.
	place       uint64
	cost, score int32
	tie         uint32
	number      int32
}

// Reset starts a search, keeping the memory of the last.
func (s *Search) Reset(opts Options) {
	if s.seen == nil || len(s.seen) > 1<<14 {
		s.seen, s.tries = map[uint64]int8{}, map[uint64]int32{}
	}
	clear(s.seen)
	clear(s.tries)
	clear(s.queue)
	s.opts, s.random, s.queue, s.Conflicts = opts, source(opts.Seed), s.queue[:0], s.Conflicts[:0]
	s.count, s.offered, s.minedFrom, s.dealt, s.extra = 0, 0, 0, 0, 0
	s.beyond, s.partial, s.sampler, s.sample = false, opts.Long, nil, nil
	if opts.Long {
		s.sampler = NewSampler(opts)
	}
}

// Complete reports whether every schedule within the bound has been covered.
func (s *Search) Complete() bool { return s.count > 0 && len(s.queue) == 0 && !s.partial }

// Long reports whether the executions have been too long for a systematic search.
func (s *Search) Long() bool { return s.opts.Long }

// Executions with more decisions than these get some of their budget sampled, most of it, and all.
// An execution with more than busyRun at synchronization gets more random schedules, since a few
// preemptions are unlikely to be the right ones.
const (
	longRun   = 1500
	longerRun = 5000
	longest   = 20_000
	busyRun   = 300
)

// exhaustiveRecord is the most events of an execution that can be searched exhaustively. One with more
// gets exhaustiveSamples.
const (
	exhaustiveRecord  = 1 << 21
	exhaustiveSamples = 200
)

// Next returns what to run next, or false if nothing is left. The schedule is
// valid until the next call.
func (s *Search) Next() (Attempt, bool) {
	s.count++
	s.sample = nil
	attempt := Attempt{Seed: s.opts.Seed}
	if s.opts.Exhaustive {
		attempt.Record = exhaustiveRecord
	}
	switch {
	case s.samplesNext():
		return s.nextSample()
	case s.count == 1:
		return attempt, true
	case len(s.queue) == 0:
		// Go on at random for as long again, if the bound left anything out.
		s.extra++
		if !s.opts.Random || !s.beyond && !s.partial || 2*s.extra > s.count {
			return attempt, false
		}
		attempt.Strategy = s.priorities.reset(s.random.draw(), s.syncSteps, s.allSteps)
	case len(s.opts.Drawn) > 0 && s.offered > s.minedFrom:
		attempt.Schedule = s.take(s.drawn())
	case s.randomNext():
		attempt.Strategy = s.priorities.reset(s.random.draw(), s.syncSteps, s.allSteps)
	default:
		attempt.Schedule = s.take(s.best())
	}
	return attempt, true
}

func (s *Search) randomNext() bool {
	due := s.count > 24 && s.count%4 == 0 || s.syncSteps > busyRun && s.count%2 == 0
	return due && s.opts.Random && s.sampler == nil
}

func (s *Search) samplesNext() bool {
	switch {
	case s.sampler == nil:
		return false
	case s.opts.Long:
		return true
	case s.allSteps > longerRun:
		return s.count%4 != 0
	}
	return s.count%2 == 0
}

func (s *Search) nextSample() (Attempt, bool) {
	if s.opts.Bound == 0 && s.count > 1 || s.opts.Exhaustive && s.count > exhaustiveSamples {
		return Attempt{}, false
	}
	sample, more := s.sampler.Next()
	if !more && !s.opts.Long {
		s.sampler, s.count = nil, s.count-1
		return s.Next()
	}
	s.sample = &sample
	return s.probe.Attempt(sample), more
}

// drawn returns the place in the queue of the candidate that the next draw picks among those of the
// last execution.
func (s *Search) drawn() int {
	number := s.minedFrom + 1 + int32(s.opts.Drawn[0].of(int(s.offered-s.minedFrom)))
	s.opts.Drawn, s.minedFrom = s.opts.Drawn[1:], s.offered
	return max(slices.IndexFunc(s.queue, func(c candidate) bool { return c.number == number }), 0)
}

// best returns the place in the queue of the best candidate. Scores only rise, so they are brought
// up to date at the head.
func (s *Search) best() int {
	for {
		c := &s.queue[0]
		score := s.score(c)
		if score == c.score {
			return 0
		}
		c.score = score
		heap.Fix(&s.queue, 0)
	}
}

func (s *Search) take(at int) sim.Schedule {
	c := s.queue.take(at)
	s.tries[c.place]++
	s.schedule = append(append(s.schedule[:0], c.prefix...), c.last)
	return s.schedule
}

// What a departure from the default adds to a candidate's cost.
const (
	choiceCost  = 1 // another goroutine where one blocked, or another case of a select
	weakCost    = 3 // on top, for a preemption that no conflict calls for
	preemptCost = 4
)

// score puts places that have often been tried after those that have not.
func (s *Search) score(c *candidate) int32 {
	if s.opts.Exhaustive {
		return c.cost
	}
	return c.cost + 2*int32(bits.Len32(uint32(s.tries[c.place])))
}

// Observe learns from the execution of what Next returned.
func (s *Search) Observe(r *sim.Run) {
	if s.sample != nil {
		s.sampler.Learn(*s.sample, s.probe.Feedback(r))
		return
	}
	if s.count%8 == 1 {
		s.measure(r)
	}
	// An execution that left its schedule says nothing of the schedules that follow from that one.
	_, missed := r.Missed()
	s.partial = s.partial || r.Truncated || missed
	if s.opts.Long || r.Truncated || r.Held || r.Futile {
		return
	}
	plenty := s.opts.Executions > 0 && len(s.queue) > 2*(s.opts.Executions-s.count)
	if plenty && !s.opts.Exhaustive && r.Preemptions > 0 && len(s.opts.Drawn) == 0 {
		s.beyond = true
		return // what is queued already outlasts the budget
	}
	if !s.analysis.run(r, s.opts) {
		s.partial = true
	}
	s.minedFrom = s.offered
	m := miner{search: s, opts: &s.opts, run: r, chains: s.chains}
	m.mine()
	s.chains = m.chains
}

// measure notes the length of an execution, and after the first decides how to go on.
func (s *Search) measure(r *sim.Run) {
	const manyGoroutines = 64
	s.syncSteps, s.allSteps = 1, max(r.Decisions, 1)
	for i := range r.Events {
		if e := &r.Events[i]; e.Decided && !e.Plain() {
			s.syncSteps++
		}
	}
	if s.count > 1 {
		return
	}
	tooLong := s.allSteps > longest || r.Started > manyGoroutines
	s.opts.Long = r.Truncated || tooLong && !s.opts.Exhaustive
	s.partial = s.partial || s.opts.Long
	if s.opts.Long || s.allSteps > longRun && !s.opts.Exhaustive && s.opts.Bound > 0 {
		s.sampler = NewSampler(s.opts)
	}
}

// first notes a state and reports whether it is new at this price.
func (s *Search) first(state uint64, preemptions int) bool {
	price := int8(min(preemptions, 100) + 1)
	if before := s.seen[state]; before != 0 && before <= price {
		return false
	}
	s.seen[state] = price
	return true
}
