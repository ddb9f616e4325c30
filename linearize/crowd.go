package linearize

// With k overwrites in flight, a plain search tries each subset of them before each
// other call. But all that an overwrite can do unseen is to get out of the way, and it can
// do that just before any other overwrite. So in a crowded partition:
//
//   - An overwrite is taken only when it is about to return, or when a read or the
//     next call sees its state.
//   - Taking one covers the others that have started: they may have come just before it.
//   - A covered overwrite that is about to return may be taken, or passed over.
//
// Each order can be rewritten to keep these rules, since an overwrite is legal in
// every state or in none.

// A covered is the move that passes over a covered overwrite.
type covered entry

// crowded reports whether enough calls overlap for those rules to pay.
func (s *search[S, I, O]) crowded() bool {
	return s.hasOverwrites && len(s.slots) > s.budget.opts.crowd
}

// early reports whether taking e at c needs a reason.
func (s *search[S, I, O]) early(c *config[S], e *entry) bool {
	return e.timedOut || s.lazy && e.overwrites && e.to > c.pos
}

// hasElder reports whether e is an overwrite that leaves state, as does another that c
// may take and that returns sooner. The two can swap places, so only that one is tried.
func (s *search[S, I, O]) hasElder(c *config[S], e *entry, state S) bool {
	if !s.lazy || !e.overwrites || e.timedOut {
		return false
	}
	for i := c.pos; i < e.to; i = s.started(i+1, c.pos) {
		if elder := &s.calls[i]; elder.overwrites && !c.taken.has(elder.slot) {
			if same, ok := s.step(c.state, elder); ok && s.model.Same(same, state) {
				return true
			}
		}
	}
	return false
}

// mayPass reports whether the order at c can do without e, which returns next.
func (s *search[S, I, O]) mayPass(c *config[S], e *entry) bool {
	if !e.overwrites || e.to != c.pos || e.from >= c.covers {
		return false
	}
	_, legal := s.step(c.state, e)
	return legal
}

// cover has c cover the overwrites that started before a position. It stores the least
// position that says the same, so that configs can be compared.
func (s *search[S, I, O]) cover(c *config[S], before int32) {
	c.covers = 0
	for i := s.started(c.pos, before-1); int(i) < len(s.calls); i = s.started(i+1, before-1) {
		if e := &s.calls[i]; e.overwrites && !c.taken.has(e.slot) {
			c.covers = max(c.covers, e.from+1)
		}
	}
}
