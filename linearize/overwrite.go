package linearize

import (
	"reflect"
	"slices"
)

// With k overwrites in flight, a plain search tries each subset of them before each
// other call. But an overwrite that no call sees may as well come just before any other
// overwrite, where it makes no difference. So when many calls overlap, the search delays
// overwrites, by three rules:
//
//   - An overwrite is taken only when it is about to return, or when a read or the
//     next call sees its state.
//   - Taking one makes the others that have started skippable: they may have come just
//     before it.
//   - A skippable overwrite that is about to return may be taken, or skipped.
//
// Each order can be rewritten to keep these rules, since an overwrite is legal in
// every state or in none.

// choosePruning decides whether so many calls overlap that it pays to prune their
// orders, and if so prepares for it.
func (s *search[S, I, O]) choosePruning() {
	s.manyOverlap = len(s.slots) > s.budget.opts.fewOverlapping && !s.hintsSayLittle()
	s.delaysOverwrites = s.manyOverlap && s.hasOverwrites
	if s.delaysOverwrites && s.model.Enables != nil {
		s.enablers = append(s.enablers[:0], make([]enablers, len(s.calls))...)
	}
	if s.manyOverlap {
		s.alwaysComparable = isAlwaysComparable(reflect.TypeFor[Call[I, O]]())
		s.equalCalls = slices.Repeat([]int32{notLookedUp}, len(s.calls))
	}
}

// needsReason reports whether e may be taken at c only if another call sees its effect.
func (s *search[S, I, O]) needsReason(c *config[S], e *entry) bool {
	return e.timedOut || s.delaysOverwrites && e.overwrites && e.to > c.pos
}

// maySkip reports whether the order at c can do without e, which returns next.
func (s *search[S, I, O]) maySkip(c *config[S], e *entry) bool {
	if !e.overwrites || e.to != c.pos || e.from >= c.skipBefore {
		return false
	}
	_, legal := s.step(c.state, e)
	return legal
}

// allowSkips lets c skip the overwrites that started before a position. It stores the
// least position that says the same, so that configs can be compared.
func (s *search[S, I, O]) allowSkips(c *config[S], before int32) {
	c.skipBefore = 0
	for i := s.started(c.pos, before-1); int(i) < len(s.calls); i = s.started(i+1, before-1) {
		if e := &s.calls[i]; e.overwrites && !c.taken.has(e.slot) {
			c.skipBefore = max(c.skipBefore, e.from+1)
		}
	}
}
