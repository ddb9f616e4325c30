// Package search chooses the schedules to try for one scenario.
//
// It runs the default schedule, finds the steps whose order against a conflicting
// step of another goroutine was not forced, and tries a preemption before each;
// every execution is mined for more in the same way. This is dynamic
// partial-order reduction (Flanagan and Godefroid, 2005) under a preemption bound
// (Musuvathi and Qadeer, 2007), with a candidate dropped when its happens-before
// order has been seen. Candidates are taken best first and not depth first, since
// the budget usually ends before they do.
package search

import (
	"container/heap"
	"math/bits"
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
	// Stall is as in sim.Config.
	Stall time.Duration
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
	// Unpruned tries a switch at every decision. It is for testing the pruning.
	Unpruned bool
}

// A Search yields schedules for one scenario. The zero value is ready for Reset.
type Search struct {
	opts     Options
	analysis analysis
	queue    queue
	// seen has the fewest preemptions, plus one, that a choice was reached with.
	seen  map[uint64]int8
	tries map[uint64]int32 // by candidate.place
	// Conflicts lists the sites of the steps that a shallow search found a
	// conflict at.
	Conflicts []uintptr
	count     int
	rand      uint64
	random    randomStrategy
	// beyond says that a candidate was over the bound, and partial that an
	// execution could not be analysed in full.
	beyond, partial bool
	extra           int
	dealt           int // how many candidates of the first execution
	schedule        sim.Schedule
	// chains has a hash of the history of each goroutine, up to the event being mined.
	chains []uint64
}

// A candidate is a schedule to try: prefix, then last.
type candidate struct {
	prefix sim.Schedule
	last   sim.Switch
	// place says where in the code it switches, and to what.
	place       uint64
	cost, score int32
	tie         uint32
}

// Reset starts a search, keeping the memory of the last.
func (s *Search) Reset(opts Options) {
	if s.seen == nil || len(s.seen) > 1<<14 {
		s.seen, s.tries = map[uint64]int8{}, map[uint64]int32{}
	}
	clear(s.seen)
	clear(s.tries)
	clear(s.queue)
	*s = Search{
		opts: opts, rand: opts.Seed, analysis: s.analysis, queue: s.queue[:0], seen: s.seen, tries: s.tries,
		random: s.random, schedule: s.schedule, chains: s.chains, Conflicts: s.Conflicts[:0],
	}
}

// Complete reports whether every schedule within the bound has been covered.
func (s *Search) Complete() bool { return s.count > 0 && len(s.queue) == 0 && !s.partial }

// Next returns what to run next, or false if nothing is left. The schedule is
// valid until the next call.
func (s *Search) Next() (sim.Schedule, sim.Strategy, bool) {
	s.count++
	switch {
	case s.count == 1:
		return nil, nil, true
	case len(s.queue) == 0:
		// Go on at random for as long again, if the bound left anything out.
		s.extra++
		if !s.opts.Random || !s.beyond && !s.partial || 2*s.extra > s.count {
			return nil, nil, false
		}
		return nil, s.random.reset(s.draw()), true
	case s.opts.Random && (s.count > 24 && s.count%4 == 0 || s.random.syncSteps > longRun && s.count%2 == 0):
		return nil, s.random.reset(s.draw()), true
	}
	for { // scores only rise, so they are brought up to date at the head
		c := &s.queue[0]
		score := s.score(c)
		if score == c.score {
			break
		}
		c.score = score
		heap.Fix(&s.queue, 0)
	}
	c := s.queue.pop()
	s.tries[c.place]++
	s.schedule = append(append(s.schedule[:0], c.prefix...), c.last)
	return s.schedule, nil, true
}

// In an execution with more decisions than longRun, a few preemptions are unlikely to
// be the right ones, and a random schedule, which makes many, is a better bet.
const longRun = 300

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

func (s *Search) draw() uint64 {
	s.rand++
	return sim.Mix(s.rand, 0)
}

// Observe finds the candidates in an execution of what Next returned.
func (s *Search) Observe(r *sim.Run) {
	if s.count%8 == 1 {
		s.random.observe(r)
	}
	if left := s.opts.Executions - s.count; !s.opts.Exhaustive && s.opts.Executions > 0 && len(s.queue) > 2*left && r.Preemptions > 0 {
		s.beyond = true
		return // what is queued already outlasts the budget
	}
	complete := s.analysis.run(r, s.opts)
	s.partial = s.partial || r.Truncated || !complete
	m := miner{Search: s, run: r}
	m.mine()
}

// first notes a choice and reports whether it is new at this price.
func (s *Search) first(choice uint64, preemptions int) bool {
	price := int8(min(preemptions, 100) + 1)
	if before := s.seen[choice]; before != 0 && before <= price {
		return false
	}
	s.seen[choice] = price
	return true
}
