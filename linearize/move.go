package linearize

import "slices"

// move returns the node after n and the call e, or nil if the window is not to
// go on from there.
func (s *search[S, I, O]) move(n *node[S], e *entry) *node[S] {
	c := n.config
	if !n.anyState {
		state, ok := s.step(n.state, e)
		if !ok || n.removable && s.sameWithout(n.parent, e, state) {
			return nil
		}
		c.state = state
	} else if e.overwrites && e.from >= s.cut {
		state, known := s.step(s.initial, e)
		c.state, c.anyState = state, !known
	}
	if !e.timedOut {
		c.taken.flip(e.slot)
	}
	if s.delaysOverwrites && e.overwrites && !c.anyState {
		s.allowSkips(&c, c.pos+1)
	}
	removable := e.timedOut && c.skipBefore <= n.skipBefore
	if removable && s.model.Same(n.state, c.state) {
		return nil
	}
	s.record(&c, e, false)
	tookReads := s.takeReads(&c)
	unseen := !tookReads && !n.anyState && s.needsReason(&n.config, e)
	removable = removable && unseen
	if unseen && e.overwrites && !s.isStateUseful(n, e, c.state, removable) {
		return nil
	}
	if s.window.timeouts == limited && s.isNeededLater(&n.config, e) {
		return nil
	}
	if e.timedOut && s.window.timeouts != unlimited {
		c.used.flip(e.slot)
	}
	next := s.arrive(n, &c)
	if next != nil {
		next.unseen, next.removable = unseen, removable
		if e.timedOut {
			next.timedOutUsed++
		}
	}
	return next
}

// skip is like move, for an overwrite that is left out.
func (s *search[S, I, O]) skip(n *node[S], e *entry) *node[S] {
	if !s.maySkip(&n.config, e) {
		return nil
	}
	c := n.config
	c.taken.flip(e.slot)
	s.record(&c, e, true)
	s.takeReads(&c)
	return s.arrive(n, &c)
}

// arrive ends a move from parent to c. It returns the new node, if the window is to go
// on from it.
func (s *search[S, I, O]) arrive(parent *node[S], c *config[S]) *node[S] {
	w := &s.window
	if s.cut == noCut {
		s.advance(c.pos)
	}
	if w.effort <= 0 {
		w.outcome, w.last = abandoned, parent
		return nil
	}
	if s.isDeadEnd(c, w.recent) {
		return nil
	}
	if c.skipBefore > 0 && s.delaysOverwrites {
		s.allowSkips(c, c.skipBefore)
	}
	next := s.visit(w.table, c, parent)
	if next == nil {
		return nil
	}
	next.timedOutUsed = parent.timedOutUsed
	w.effort--
	if next.pos >= w.end {
		w.outcome, w.last = reached, next
		return nil
	}
	return next
}

// isStateUseful reports whether any move could make use of the state that the
// overwrite e leaves after n. Asking here saves a node for each one that cannot.
func (s *search[S, I, O]) isStateUseful(n *node[S], e *entry, state S, removable bool) bool {
	if e.successor == unsought && !s.window.recent {
		e.successor = none
		if s.anyChanges(s.timedOut, state) {
			e.successor = some
		}
	}
	if s.window.recent && s.anyChanges(s.lastTimedOut(n.pos), state) {
		return true
	}
	return e.successor == some || slices.ContainsFunc(s.candidates(&n.config), func(m *entry) bool {
		if m.overwrites {
			return false
		}
		after, ok := s.step(state, m)
		return ok && (!removable || !s.sameWithout(n, m, after))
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
