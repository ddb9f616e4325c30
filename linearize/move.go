package linearize

import (
	"context"
	"slices"
)

// offer is the step function that porcupine calls.
func (s *search[S, I, O]) offer(_ context.Context, state, input, _ any) (bool, any) {
	n := state.(*node[S])
	e, takes := input.(*entry)
	if !takes {
		e = (*entry)(input.(*covered))
	}
	if s.window.outcome != exhausted || s.fault != nil || !s.isOpen(n, e, takes) {
		return false, nil
	}
	returned := false
	defer s.guard(&returned)
	var next *node[S]
	if takes {
		next = s.move(n, e)
	} else if s.mayPass(&n.config, e) {
		next = s.pass(n, e)
	}
	returned = true
	return next != nil, next
}

// isOpen reports whether the rules that need no model let e be taken after n, or
// passed over.
func (s *search[S, I, O]) isOpen(n *node[S], e *entry, takes bool) bool {
	switch {
	case e.from > n.pos || e.to < n.pos:
		return false
	case e.overwrites && n.idle: // then the last move was for nothing
		return false
	case e.timedOut:
		return !n.wild && s.mayUseTimedOut(n) && (e.link < 0 || n.used.has(e.link))
	case n.wild && e.from < s.cut && s.early(&n.config, e): // the end of the wild state covers it
		return false
	}
	return !n.taken.has(e.slot) && (e.to == n.pos || takes && (n.wild || !s.hasElder(&n.config, e)))
}

// move returns the node after n and the call e, or nil if porcupine is not to
// go on from there.
func (s *search[S, I, O]) move(n *node[S], e *entry) *node[S] {
	c := n.config
	if !n.wild {
		var ok bool
		if c.state, ok = s.step(n.state, e); !ok || n.spare && s.sameWithout(n.parent, e, c.state) {
			return nil
		}
	} else if e.overwrites && e.from >= s.cut {
		state, known := s.step(s.initial, e)
		c.state, c.wild = state, !known
	}
	if !e.timedOut {
		c.taken.flip(e.slot)
	}
	if s.lazy && e.overwrites && !c.wild {
		s.cover(&c, c.pos+1)
	}
	spare := e.timedOut && c.covers <= n.covers
	if spare && s.model.Same(n.state, c.state) {
		return nil
	}
	idle := !s.settle(&c) && !n.wild && s.early(&n.config, e)
	spare = spare && idle
	if idle && e.overwrites && !s.wanted(n, e, c.state, spare) {
		return nil
	}
	if s.window.timeouts == rationed && s.reserved(&n.config, e) {
		return nil
	}
	if e.timedOut && s.window.timeouts != unlimited {
		c.used.flip(e.slot)
	}
	return s.arrive(&node[S]{config: c, parent: n, idle: idle, spare: spare}, e)
}

// pass is like move, for a covered overwrite that is left out.
func (s *search[S, I, O]) pass(n *node[S], e *entry) *node[S] {
	c := n.config
	c.taken.flip(e.slot)
	s.settle(&c)
	return s.arrive(&node[S]{config: c, parent: n}, e)
}

// arrive ends a move of e.
func (s *search[S, I, O]) arrive(at *node[S], e *entry) *node[S] {
	w := &s.window
	if s.cut < 0 {
		s.advance(at.pos)
	}
	if w.effort <= 0 {
		w.outcome, w.last = abandoned, at.parent
		return nil
	}
	if s.doomed(&at.config, w.recent) {
		return nil
	}
	if at.covers > 0 && s.lazy {
		s.cover(&at.config, at.covers)
	}
	next := s.visit(w.table, &at.config, at.parent)
	if next == nil {
		return nil
	}
	next.idle, next.spare, next.spent = at.idle, at.spare, at.parent.spent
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

// wanted reports whether any move could make use of the state that the
// early overwrite e leaves after n. Asking here saves porcupine from offering
// every such call after every other.
func (s *search[S, I, O]) wanted(n *node[S], e *entry, state S, spare bool) bool {
	if e.successor == unsought && !s.window.recent {
		e.successor = none
		if s.anyChanges(s.timedOut, state) {
			e.successor = some
		}
	}
	if s.window.recent && s.anyChanges(s.lastTimedOut(n.pos), state) {
		return true
	}
	return e.successor == some || slices.ContainsFunc(s.moves(&n.config, n.pos), func(m *entry) bool {
		if m.overwrites {
			return false
		}
		after, ok := s.step(state, m)
		return ok && (!spare || !s.sameWithout(n, m, after))
	})
}

// anyChanges reports whether one of the timed-out calls changes state, other than
// by overwriting it.
func (s *search[S, I, O]) anyChanges(calls []entry, state S) bool {
	for i := range calls {
		if e := &calls[i]; !e.overwrites {
			if after, _ := s.step(state, e); !s.model.Same(state, after) {
				return true
			}
		}
	}
	return false
}

// sameWithout reports whether e leads straight from n to state.
func (s *search[S, I, O]) sameWithout(n *node[S], e *entry, state S) bool {
	direct, ok := s.step(n.state, e)
	return ok && s.model.Same(direct, state)
}
