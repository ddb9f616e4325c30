package linearize

import (
	"context"
	"math"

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
	maxSteps int // the search's step count at which to give up

	outcome outcome
	last    *node[S]   // where it reached the end or gave up
	pending []*node[S] // starts that are yet to be explored
	err     error
}

// A timeoutRule says how often a window may use each timed-out call.
type timeoutRule int

const (
	once      timeoutRule = iota // the truth
	never                        // stricter: reaching the end is proof
	unlimited                    // looser: failing to is proof
)

type outcome int

const (
	exhausted outcome = iota
	reached
	abandoned
)

// noLimit is the window.maxSteps of a window that never gives up.
const noLimit = math.MaxInt

// explore answers w from the config start, and returns the last node of the
// path if it reached the end.
func (s *search[S, I, O]) explore(start *config[S], w window[S]) (outcome, *node[S]) {
	if s.porcupine.Init == nil {
		s.porcupine = porcupine.Model{
			Init:        func() any { return s.root },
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
		s.root, w.pending = w.pending[len(w.pending)-1], w.pending[:len(w.pending)-1]
		// With no timeout and one partition, porcupine calls the model from
		// one goroutine, and waits for that.
		porcupine.CheckOperations(s.porcupine, s.operations(&s.root.config))
	}
	if s.window.err != nil {
		panic(halt{s.window.err})
	}
	w.table.reopen(s.window.last)
	return s.window.outcome, s.window.last
}

// operations lists the moves that can follow c in the window.
//
// Porcupine tries overlapping operations in the order of their starts, but the
// order of returns is the better guess, with timed-out calls last. So each
// start is moved back until the starts are in that order. Porcupine then
// offers some moves too early, and offer refuses them.
func (s *search[S, I, O]) operations(c *config[S]) []porcupine.Operation {
	w := &s.window
	ops := s.ops[:0]
	for i := c.pos; int(i) < len(s.calls); i = s.started(i+1, w.end-1) {
		if e := &s.calls[i]; !e.read && !s.isTaken(c, e) {
			ops = append(ops, porcupine.Operation{Input: e, Call: int64(e.from), Return: int64(min(i, w.end))})
		}
	}
	for i := 0; w.timeouts != never && i < len(s.timedOut) && s.timedOut[i].from < w.end; i++ {
		if e := &s.timedOut[i]; !c.used.has(e.slot) && (w.timeouts == once || e.link < 0) {
			ops = append(ops, porcupine.Operation{Input: e, Call: int64(e.from), Return: int64(w.end)})
		}
	}
	ops = append(ops, porcupine.Operation{Input: &s.impossible, Call: int64(w.end) + 1, Return: int64(w.end) + 1})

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

// offer is the step function that porcupine calls.
func (s *search[S, I, O]) offer(_ context.Context, state, input, _ any) (bool, any) {
	n, e := state.(*node[S]), input.(*entry)
	if e.from > n.pos || s.window.outcome != exhausted || s.window.err != nil {
		return false, nil
	}
	if e.timedOut && (n.wild || e.link >= 0 && !n.used.has(e.link)) {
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
	if s.steps > w.maxSteps {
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
	} else if w.timeouts == once {
		c.used.flip(e.slot)
	}
	absorbed := s.settle(&c)
	if s.cut < 0 {
		s.advance(c.pos)
	}
	if s.doomed(&c) {
		return nil
	}
	next := s.visit(w.table, &c, n)
	if next == nil {
		return nil
	}
	next.idle = e.timedOut && !absorbed
	switch {
	case next.pos >= w.end:
		w.outcome, w.last = reached, next
	case e.timedOut && w.timeouts == unlimited:
		// Porcupine takes an operation once, so go on in another call.
		w.pending = append(w.pending, next)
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
	if !n.idle {
		return false
	}
	without, ok := s.step(n.parent.state, e)
	return ok && s.model.Same(without, state)
}
