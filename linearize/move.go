package linearize

import (
	"context"
	"slices"
)

// offer is the step function that porcupine calls.
func (s *search[S, I, O]) offer(_ context.Context, state, input, _ any) (bool, any) {
	n, e := state.(*node[S]), input.(*entry)
	if e.from > n.pos || s.window.outcome != exhausted || s.fault != nil {
		return false, nil
	}
	if e.timedOut && (n.wild || !s.mayUseTimedOut(n) || e.link >= 0 && !n.used.has(e.link)) {
		return false, nil
	}
	if e.timedOut && e.overwrites && n.idle { // needless, as is plain without a step
		return false, nil
	}
	returned := false
	defer s.guard(&returned)
	next := s.move(n, e)
	returned = true
	return next != nil, next
}

// move returns the node after n and the call e, or nil if porcupine is not to
// go on from there.
func (s *search[S, I, O]) move(n *node[S], e *entry) *node[S] {
	w := &s.window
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
