package linearize

import (
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

// A window is a question for porcupine: can a config reach a position?
//
// Porcupine's state is a node, and its operations are the calls that can move
// it: reads are absorbed, and never shown. One more operation is never legal,
// so porcupine always explores until the window refuses every move, which it
// does once it has its answer.
type window[S any] struct {
	end      int32
	table    *table[S]
	timeouts timeoutRule
	ration   int32
	recent   bool // with rationed: leave out all but the last few timed-out calls
	effort   int  // how many more nodes to visit before giving up

	outcome outcome
	last    *node[S]   // where it reached the end or gave up
	pending []*node[S] // starts that are yet to be explored
}

// A timeoutRule says how often a window may use each timed-out call.
type timeoutRule int

const (
	// once is the truth.
	once timeoutRule = iota
	// rationed is once, and no more than window.ration calls in all. It is
	// stricter, so reaching the end is proof.
	rationed
	// unlimited is looser, so failing to reach the end is proof.
	unlimited
)

// An outcome is the answer to a window.
type outcome int

const (
	exhausted outcome = iota // no path reaches the end
	reached                  // one does
	abandoned                // the effort is spent
	unsettled                // see search.refute
)

// noLimit is the window.effort of a window that never gives up.
const noLimit = math.MaxInt / 4

// explore answers w from the config start, and returns the last node of the
// path if it reached the end.
func (s *search[S, I, O]) explore(start *config[S], w window[S]) (outcome, *node[S]) {
	if s.porcupine.Init == nil {
		s.porcupine = porcupine.Model{
			Init:        func() any { return s.stretch.root },
			StepContext: s.offer,
			// The table has already refused every node that is not new.
			Equal: func(_, _ any) bool { return false },
			Hash:  func(n any) uint64 { return n.(*node[S]).hash ^ mix(n.(*node[S]).used.low) },
		}
	}
	s.window = w
	if first := s.visit(w.table, start, nil); first != nil {
		s.window.pending = append(s.window.pending, first)
	}
	for w := &s.window; len(w.pending) > 0 && w.outcome == exhausted; {
		n := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		s.descend(n, w.timeouts != unlimited)
	}
	w.table.reopen(s.window.last)
	return s.window.outcome, s.window.last
}

// descend has porcupine explore all that can follow n.
//
// What a step costs porcupine grows with the number of operations, so one call
// covers only a stretch of the window, and makes another for each node that
// leaves the stretch. The first of those may have a long way to go. The others
// mostly run into nodes that it has visited, so they are given less.
func (s *search[S, I, O]) descend(n *node[S], far bool) {
	outer := s.stretch
	length := 2 * s.budget.opts.stride
	if far {
		length *= 16
	}
	s.stretch = stretch[S]{root: n, end: min(n.pos+length, s.window.end)}
	s.ask(&s.porcupine, s.operations(&n.config))
	s.stretch = outer
}

// A stretch is the part of a window that one call of porcupine covers.
type stretch[S any] struct {
	root *node[S]
	end  int32
	left bool // by some node
}

// operations lists the moves that can follow c in the stretch.
//
// Porcupine tries overlapping operations in the order of their starts, and we
// want the order of moves, with timed-out calls last. So each start is moved
// back until the starts are in that order. Porcupine then offers some moves too
// early, and offer refuses them.
func (s *search[S, I, O]) operations(c *config[S]) []porcupine.Operation {
	end := s.stretch.end
	ops := s.ops[:0]
	add := func(move any, from, to int32) {
		ops = append(ops, porcupine.Operation{Input: move, Call: int64(from), Return: int64(min(to, end))})
	}
	for _, e := range s.moves(c, end-1) {
		if !s.lazy || !e.overwrites {
			add(e, e.from, e.to)
			continue
		}
		// Only one of these is ever taken, so porcupine must wait for neither.
		if add(e, e.from, end); e.to < end {
			add((*covered)(e), e.to, end)
		}
	}
	if s.mayUseTimedOut(s.stretch.root) {
		started, first := s.timedOutBy(end-1), len(ops)
		for i := len(started) - 1; i >= 0 && (!s.window.recent || len(ops) < first+recentTimedOut); i-- {
			if e := &started[i]; !c.used.has(e.slot) && s.inLine(c, e) {
				add(e, e.from, e.to)
			}
		}
		slices.Reverse(ops[first:])
	}
	ops = append(ops, porcupine.Operation{Input: &s.impossible, Call: int64(end) + 1, Return: int64(end) + 1})

	scale := int64(len(ops)) + 1
	earliest := int64(math.MaxInt64)
	for k := len(ops) - 1; k >= 0; k-- {
		earliest = min(earliest, ops[k].Call)
		ops[k].Call = earliest*scale + int64(k)
		ops[k].Return = ops[k].Return*scale + scale - 1
	}
	s.ops = ops
	return ops
}

func (s *search[S, I, O]) mayUseTimedOut(n *node[S]) bool {
	return s.window.timeouts != rationed || n.spent < s.window.ration
}

// inLine reports whether the window can get round to the timed-out call e,
// which comes after the unused ones with the same input.
func (s *search[S, I, O]) inLine(c *config[S], e *entry) bool {
	if s.window.timeouts == once {
		return true
	}
	for range max(s.window.ration, 1) {
		if e.link < 0 || c.used.has(e.link) {
			return true
		}
		e = &s.timedOut[e.link]
	}
	return false
}
