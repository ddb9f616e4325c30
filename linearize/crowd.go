package linearize

import "slices"

// With k overwrites in flight, a plain search tries each subset of them before each
// other call. But all that an overwrite can do unseen is to get out of the way, and it can
// do that just before any other overwrite. So a lazy search has three rules:
//
//   - An overwrite is taken only when it is about to return, or when a read or the
//     next call sees its state.
//   - Taking one covers the others that have started: they may have come just before it.
//   - A covered overwrite that is about to return may be taken, or passed over.
//
// Each order can be rewritten to keep these rules, since an overwrite is legal in
// every state or in none.

// sizeUp decides whether so many calls overlap that it pays to prune their orders, and
// if so prepares for it.
func (s *search[S, I, O]) sizeUp() {
	s.crowded = len(s.slots) > s.budget.opts.crowd && !s.unaided()
	if s.lazy = s.crowded && s.hasOverwrites; s.lazy && s.model.Enables != nil {
		s.sources = append(s.sources[:0], make([]sources, len(s.calls))...)
	}
	if s.crowded {
		s.twins = slices.Repeat([]int32{unknownTwin}, len(s.calls))
	}
}

// A covered is the move that passes over a covered overwrite.
type covered entry

// early reports whether taking e at c needs a reason.
func (s *search[S, I, O]) early(c *config[S], e *entry) bool {
	return e.timedOut || s.lazy && e.overwrites && e.to > c.pos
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
