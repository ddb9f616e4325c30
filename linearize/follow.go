package linearize

import (
	"cmp"
	"slices"
)

// follow takes the first legal move for as long as there is one. It never goes
// back, and takes no timed-out call.
func (s *search[S, I, O]) follow(c *config[S]) {
	for c.pos < s.goal {
		// The call that returns next is nearly always legal, so try it before
		// listing the others.
		var tried *entry
		if e := &s.calls[c.pos]; !s.byStart && !e.read {
			if s.take(c, e) || s.delaysOverwrites && s.maySkip(c, e) && s.enter(c, e, *c, true) {
				continue
			}
			tried = e
		}
		if !slices.ContainsFunc(s.candidates(c), func(e *entry) bool { return e != tried && s.take(c, e) }) {
			return
		}
	}
}

// take moves c past e, if that is legal.
func (s *search[S, I, O]) take(c *config[S], e *entry) bool {
	state, ok := s.step(c.state, e)
	if !ok {
		return false
	}
	next := *c
	next.state = state
	if e.overwrites {
		next.skipBefore = c.pos + 1
	}
	return s.enter(c, e, next, false)
}

// enter adds e to next and moves c there, unless that is a dead end or there is no
// reason to take e yet.
func (s *search[S, I, O]) enter(c *config[S], e *entry, next config[S], skipped bool) bool {
	next.taken.flip(e.slot)
	s.record(&next, e, skipped)
	tookReads := s.takeReads(&next)
	s.advance(next.pos)
	tooSoon := s.needsReason(c, e) && (!tookReads || s.hasEarlierEqual(c, e) || s.isNeededLater(c, e))
	if tooSoon || s.isDeadEnd(&next, true) {
		return false
	}
	*c = next
	s.checkpoint(c)
	return true
}

// candidates lists, in the order to try them, the completed calls that are not
// reads, that have started, and that c has not taken. The list is valid until the
// next one.
func (s *search[S, I, O]) candidates(c *config[S]) []*entry {
	list := slices.Grow(s.list[:0], len(s.slots))
	for i := c.pos; int(i) < len(s.calls); i = s.started(i+1, c.pos) {
		if e := &s.calls[i]; !e.read && !s.isTaken(c, e) {
			list = append(list, e)
		}
	}
	if s.byStart {
		slices.SortFunc(list, s.compareStarts)
	} else if s.shuffle != 0 {
		slices.SortFunc(list, func(a, b *entry) int { return cmp.Compare(s.guess(a), s.guess(b)) })
	}
	s.list = list
	return list
}

// guess returns a random position at which e may have taken effect.
func (s *search[S, I, O]) guess(e *entry) int32 {
	return e.from + int32(mix(s.shuffle*uint64(e.call+1))%uint64(e.to-e.from+1))
}
