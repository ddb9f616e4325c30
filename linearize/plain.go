package linearize

import (
	"math"
	"slices"
)

// Up to this many timed-out calls add so little to a search that it does not pay
// to be clever about them.
const fewTimedOut = 3

// hintsSayLittle reports whether the model's hints would hardly prune the search of
// this partition. Then the way never to do worse than porcupine is to try calls in
// the same order as it does.
func (s *search[S, I, O]) hintsSayLittle() bool {
	return !s.hasOverwrites && s.model.Leads == nil && 5*s.reads < 2*len(s.calls)
}

// A waiting is an element of the circular list of the calls that are not yet in the
// order, by their starts. Element 0 is the head of the list, and has no call.
type waiting struct {
	call           *entry
	previous, next int32
}

// searchPlainly decides the whole partition by a depth-first search that uses no hint,
// and that tries calls in the order of their starts. Only nodes that led nowhere enter its
// table, so it tries nothing that porcupine would not. It gives up after a while if there
// are many timed-out calls, which windows prune even without hints.
func (s *search[S, I, O]) searchPlainly() outcome {
	const leastSteps, stepsPerCall = 200_000, 64
	limit := math.MaxInt
	if len(s.timedOut) > fewTimedOut {
		limit = s.steps + leastSteps + stepsPerCall*len(s.calls)
	}
	list := s.listByStart()
	s.scratch.reset()
	s.scratch.inBlocks = true
	s.scratch.makeRoom()
	n := &node[S]{config: config[S]{state: s.initial}}
	for at := list[0].next; s.steps <= limit; {
		if at == 0 || list[at].call.from > n.pos { // no call is left to try after n
			if n.parent == nil {
				return exhausted
			}
			s.scratch.makeRoom()
			s.scratch.insert(n)
			at, n = n.via, n.parent
			list[list[at].previous].next, list[list[at].next].previous = at, at
			at = list[at].next
			continue
		}
		next := s.takePlainly(n, list[at].call)
		if next == nil {
			at = list[at].next
			continue
		}
		s.advance(next.pos)
		if next.pos >= s.goal {
			return reached
		}
		// The element keeps its own links, by which it is put back.
		list[list[at].previous].next, list[list[at].next].previous = list[at].next, list[at].previous
		next.via = at
		at, n = list[0].next, next
	}
	return abandoned
}

// takePlainly returns the node after n and e, or nil if e is illegal there or the node
// is known to lead nowhere.
func (s *search[S, I, O]) takePlainly(n *node[S], e *entry) *node[S] {
	state, ok := s.step(n.state, e)
	if !ok {
		return nil
	}
	c := n.config
	c.state = state
	if e.timedOut {
		c.used.flip(e.slot)
	} else {
		c.taken.flip(e.slot)
		s.passTaken(&c)
	}
	return s.unvisited(&s.scratch, &c, n)
}

func (s *search[S, I, O]) listByStart() []waiting {
	list := append(slices.Grow(s.waiting[:0], 1+len(s.calls)+len(s.timedOut)), waiting{})
	for _, entries := range [][]entry{s.calls, s.timedOut} {
		for i := range entries {
			list = append(list, waiting{call: &entries[i]})
		}
	}
	slices.SortFunc(list[1:], func(a, b waiting) int { return s.compareStarts(a.call, b.call) })
	for i := range list {
		next := (i + 1) % len(list)
		list[i].next, list[next].previous = int32(next), int32(i)
	}
	s.waiting = list
	return list
}
