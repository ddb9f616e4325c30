package linearize

import (
	"context"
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
	effort   int // how many more nodes to visit before giving up

	outcome outcome
	last    *node[S]   // where it reached the end or gave up
	pending []*node[S] // starts that are yet to be explored
	err     error
}

// A timeoutRule says how often a window may use each timed-out call.
type timeoutRule int

const (
	once      timeoutRule = iota // The truth.
	rationed                     // once, and no more than window.ration in all. Stricter: reaching the end is proof
	unlimited                    // Looser: failing to is proof
)

type outcome int

const (
	exhausted outcome = iota
	reached
	abandoned
	unsettled // see search.refute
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
	if s.window.err != nil {
		panic(halt{s.window.err})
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
	// With no timeout and one partition, porcupine calls the model from one
	// goroutine, and waits for that.
	porcupine.CheckOperations(s.porcupine, s.operations(&n.config))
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
// back until the starts are in that order.
// Porcupine then offers some moves too early, and offer refuses them.
func (s *search[S, I, O]) operations(c *config[S]) []porcupine.Operation {
	end := s.stretch.end
	ops := s.ops[:0]
	add := func(e *entry) {
		ops = append(ops, porcupine.Operation{Input: e, Call: int64(e.from), Return: int64(min(e.to, end))})
	}
	for _, e := range s.moves(c, end-1) {
		add(e)
	}
	for i := 0; s.mayUseTimedOut(s.stretch.root) && i < len(s.timedOut) && s.timedOut[i].from < end; i++ {
		if e := &s.timedOut[i]; !c.used.has(e.slot) && s.inLine(c, e) {
			add(e)
		}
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

// offer is the step function that porcupine calls.
func (s *search[S, I, O]) offer(_ context.Context, state, input, _ any) (bool, any) {
	n, e := state.(*node[S]), input.(*entry)
	if e.from > n.pos || s.window.outcome != exhausted || s.window.err != nil {
		return false, nil
	}
	if e.timedOut && (n.wild || !s.mayUseTimedOut(n) || e.link >= 0 && !n.used.has(e.link)) {
		return false, nil
	}
	if e.timedOut && e.overwrites && n.idle { // needless, as is plain without a step
		return false, nil
	}
	next := s.move(n, e)
	return next != nil, next
}

// move returns the node after n and the call e, or nil if porcupine is not to
// go on from there.
func (s *search[S, I, O]) move(n *node[S], e *entry) *node[S] {
	w := &s.window
	defer rescue(&w.err) // this is porcupine's goroutine
	if w.effort <= 0 {
		w.outcome, w.last = abandoned, n
		return nil
	}

	c := n.config
	if !n.wild {
		var ok bool
		if c.state, ok = s.step(n.state, e); !ok || s.needless(n, e, c.state) {
			return nil
		}
	} else if e.overwrites && e.from >= s.cut {
		state, known := s.step(s.initial, e)
		c.state, c.wild = state, !known
	}
	if !e.timedOut {
		c.taken.flip(e.slot)
	} else if w.timeouts != unlimited {
		c.used.flip(e.slot)
	}
	absorbed := s.settle(&c)
	if s.cut < 0 {
		s.advance(c.pos)
	}
	idle := e.timedOut && !absorbed
	if s.doomed(&c) || idle && e.overwrites && !s.wanted(n, e, c.state) {
		return nil
	}
	next := s.visit(w.table, &c, n)
	if next == nil {
		return nil
	}
	next.idle, next.spent = idle, n.spent
	if e.timedOut {
		next.spent++
	}
	w.effort--
	switch {
	case next.pos >= w.end:
		w.outcome, w.last = reached, next
	case e.timedOut && w.timeouts == unlimited:
		// Porcupine takes an operation once, so go on in another call.
		w.pending = append(w.pending, next)
	case next.pos >= s.stretch.end:
		first := !s.stretch.left
		s.stretch.left = true
		s.descend(next, first)
	default:
		return next
	}
	return nil
}

// needless reports whether taking e, which leads from n to state, wastes a
// timed-out call: e itself if it changes nothing, or the one before it if e
// gives the same state without it.
func (s *search[S, I, O]) needless(n *node[S], e *entry, state S) bool {
	if e.timedOut && s.model.Same(n.state, state) {
		return true
	}
	return n.idle && s.sameWithout(n.parent, e, state)
}

// wanted reports whether any move could make use of the state that the
// timed-out overwrite e leaves after n. Asking here saves porcupine from
// offering every timed-out call after every other.
func (s *search[S, I, O]) wanted(n *node[S], e *entry, state S) bool {
	if e.successor == unsought {
		e.successor = none
		for i := range s.timedOut {
			if t := &s.timedOut[i]; !t.overwrites {
				if after, _ := s.step(state, t); !s.model.Same(state, after) {
					e.successor = some
					break
				}
			}
		}
	}
	return e.successor == some || slices.ContainsFunc(s.moves(&n.config, n.pos), func(m *entry) bool {
		after, ok := s.step(state, m)
		return ok && !s.sameWithout(n, m, after)
	})
}

// sameWithout reports whether e leads straight from n to state.
func (s *search[S, I, O]) sameWithout(n *node[S], e *entry, state S) bool {
	direct, ok := s.step(n.state, e)
	return ok && s.model.Same(direct, state)
}
