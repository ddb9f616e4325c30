package linearize

import (
	"math"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/unravel-go/unravel/model"
)

// A search decides one partition.
//
// It follows the obvious order until that fails, and then asks porcupine for
// a way past the failure from a checkpoint a little before it. If there is
// none it goes back twice as far. Checkpoints are reachable, so reaching the
// goal proves Ok. Illegal takes an exhausted window that began at the start of
// the history, or at a config that stands for all others.
type search[S, I, O any] struct {
	timeline[I, O]
	model  *model.Model[S, I, O]
	budget *budget
	onPoll func() error // a further reason to stop; may be nil
	probe  *probe[S]    // may be nil

	part     []int32
	goal     int32 // the position to reach; later calls are optional
	furthest int32 // the highest position that is known to be reachable
	reported int32 // how much of that the budget has been told
	steps    int
	initial  S

	checkpoints []config[S] // along the current order, the first at its start
	dead        table[S]    // shared by the windows that follow the true rules
	scratch     table[S]    // of one window that does not
	cut         int32       // where the wild config stands, or -1

	window     window[S]
	root       *node[S]
	porcupine  porcupine.Model
	ops        []porcupine.Operation
	impossible entry
}

// A probe is told each state in which a call is tried.
type probe[S any] struct {
	call  int32
	visit func(S)
}

// run reports whether some order explains the calls of a partition that return
// no later than upTo.
func (s *search[S, I, O]) run(h History[I, O], part []int32, upTo moment) (ok bool, err error) {
	defer rescue(&err)
	s.part = part
	layOut(&s.timeline, s.model, h, part)
	goal := len(s.returns)
	if upTo != everything {
		var found bool
		if goal, found = slices.BinarySearchFunc(s.returns, upTo, moment.compare); found {
			goal++
		}
	}
	s.goal, s.furthest, s.reported, s.steps, s.cut = int32(goal), 0, 0, 0, -1
	s.impossible.from = math.MaxInt32
	s.dead.reset()

	s.initial = s.model.Init()
	c := config[S]{state: s.initial}
	s.settle(&c)
	s.checkpoints = append(s.checkpoints[:0], c)
	for {
		s.follow(&c)
		if c.pos >= s.goal {
			if len(h) >= parallelCalls {
				s.poll()
			}
			return true, nil
		}
		if c, ok = s.repair(c.pos); !ok {
			return false, nil
		}
	}
}

// follow takes the first legal call, in the order of returns, for as long as
// there is one. It never goes back.
func (s *search[S, I, O]) follow(c *config[S]) {
	s.advance(c.pos)
	for i := c.pos; c.pos < s.goal && int(i) < len(s.calls); {
		if e := &s.calls[i]; !e.read && !c.taken.has(e.slot) {
			if state, ok := s.step(c.state, e); ok {
				next := *c
				next.state = state
				next.taken.flip(e.slot)
				s.settle(&next)
				s.advance(next.pos)
				if !s.doomed(&next) {
					*c, i = next, next.pos
					s.checkpoint(c)
					continue
				}
			}
		}
		i = s.started(i+1, c.pos)
	}
}

func (s *search[S, I, O]) advance(pos int32) {
	s.furthest = max(s.furthest, pos)
}

// checkpoint notes that c is on the current order. Old checkpoints are thinned
// out, so their number stays small however long the history is.
func (s *search[S, I, O]) checkpoint(c *config[S]) {
	const most = 512
	if c.pos < s.checkpoints[len(s.checkpoints)-1].pos+s.budget.opts.stride {
		return
	}
	if len(s.checkpoints) == most {
		for i := range most / 4 {
			s.checkpoints[i] = s.checkpoints[2*i]
		}
		s.checkpoints = slices.Delete(s.checkpoints, most/4, most/2)
	}
	s.checkpoints = append(s.checkpoints, *c)
}

// repair returns a config beyond the position at which the current order is
// stuck, or false if there is none.
func (s *search[S, I, O]) repair(stuck int32) (config[S], bool) {
	stride := s.budget.opts.stride
	end := min(stuck+2*stride, s.goal)
	at := len(s.checkpoints)
	for back := int64(2 * stride); at > 0; back *= 2 {
		for at--; at > 0 && int64(stuck-s.checkpoints[at].pos) < back; {
			at--
		}
		start := &s.checkpoints[at]
		s.dead.horizon = start.pos - 1024
		outcome, last := s.explore(start, window[S]{end: end, table: &s.dead, maxSteps: noLimit})
		if outcome == reached {
			s.checkpoints = s.checkpoints[:at+1]
			s.adopt(last)
			return last.config, true
		}
		if at > 0 && s.hasOverwrites && s.refute(start.pos, end) {
			break
		}
	}
	return config[S]{}, false
}

// adopt extends the checkpoints along the path that ends at n.
func (s *search[S, I, O]) adopt(n *node[S]) {
	if n.parent != nil {
		s.adopt(n.parent)
		s.checkpoint(&n.config)
	}
}

// refute reports whether no order at all gets from position cut to end.
//
// It starts from a wild config, which accepts every call and has used no
// timed-out one. The state becomes known at an overwrite that started after
// the cut, since only that cannot have been taken before it. Every real order
// maps to a path from there, so if no path reaches the end, no order does.
func (s *search[S, I, O]) refute(cut, end int32) bool {
	s.cut = cut
	defer func() { s.cut = -1 }()
	start := config[S]{pos: cut, wild: true}
	if s.settle(&start); start.pos >= end {
		return false
	}
	for _, rule := range [...]timeoutRule{once, unlimited} {
		s.scratch.reset()
		limit := s.steps + 1000*int(end-cut)
		outcome, _ := s.explore(&start, window[S]{end: end, table: &s.scratch, timeouts: rule, maxSteps: limit})
		if outcome != abandoned || len(s.timedOut) == 0 {
			return outcome == exhausted
		}
	}
	return false
}

// poll ends the search with a halt if it has to stop.
func (s *search[S, I, O]) poll() {
	s.budget.done.Add(int64(s.furthest - s.reported))
	s.reported = s.furthest
	err := s.budget.poll()
	if err == nil && s.onPoll != nil {
		err = s.onPoll()
	}
	if err != nil {
		panic(halt{err})
	}
}
