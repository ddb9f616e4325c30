package linearize

import (
	"math"
	"slices"
)

// lookAhead is the least number of returns ahead at which the search looks for a
// call that can no longer be explained.
const lookAhead = 64

// isDeadEnd reports whether a hint shows that no order leads from c to the goal. If
// recent is set, it may overlook orders that need an old timed-out call.
func (s *search[S, I, O]) isDeadEnd(c *config[S], recent bool) bool {
	if c.anyState {
		return false
	}
	if s.model.Leads != nil && s.nextReadUnreachable(c) {
		return true
	}
	return s.delaysOverwrites && s.model.Enables != nil && s.leavesCallIllegal(c, recent)
}

// nextReadUnreachable reports whether the next read is out of reach: the state does not
// lead to it, and nor does any overwrite that can still come before it.
func (s *search[S, I, O]) nextReadUnreachable(c *config[S]) bool {
	for r := c.pos; r < min(s.goal, c.pos+lookAhead); r++ {
		if e := &s.calls[r]; e.read && !s.isTaken(c, e) {
			return !s.probed(e) && !s.canReach(c, r)
		}
	}
	return false
}

// probed reports whether the search wants to try e in each state, whatever its output.
func (s *search[S, I, O]) probed(e *entry) bool { return s.probe != nil && e.call == s.probe.call }

func (s *search[S, I, O]) canReach(c *config[S], r int32) bool {
	read := &s.history[s.calls[r].call]
	if s.model.Leads(c.state, read.Input, read.Output) {
		return true
	}
	leadsThere := func(e *entry) bool {
		state, known := s.step(s.initial, e)
		return !known || s.model.Leads(state, read.Input, read.Output)
	}
	for i := c.pos; int(i) < len(s.calls); i = s.started(i+1, r) {
		if e := &s.calls[i]; e.overwrites && !s.isTaken(c, e) && leadsThere(e) {
			return true
		}
	}
	for i := range s.timedOut {
		if e := &s.timedOut[i]; e.overwrites && e.from <= r && !c.used.has(e.slot) && leadsThere(e) {
			return true
		}
	}
	return false
}

// An enablers has the positions of the last two completed calls that can enable another, or
// -1. The zero value is not yet known, since the first call is not both.
type enablers struct{ last, previous int32 }

// leavesCallIllegal reports whether some call ahead is illegal at c, and no call is left that
// could change that.
func (s *search[S, I, O]) leavesCallIllegal(c *config[S], recent bool) bool {
	for r := c.pos; r < s.goal; r = s.started(r+1, c.pos+s.horizon()) {
		from := s.enablersOf(r)
		if from.previous >= c.pos || from.last >= c.pos && !s.isTaken(c, &s.calls[from.last]) {
			continue
		}
		if e := &s.calls[r]; !s.isTaken(c, e) && !s.probed(e) {
			if _, legal := s.step(c.state, e); !legal && !s.timedOutEnables(c, e, recent) {
				return true
			}
		}
	}
	return false
}

// isNeededLater guesses whether it is too soon to take the overwrite e at c, since it alone
// can explain a call that leavesCallIllegal does not yet see.
func (s *search[S, I, O]) isNeededLater(c *config[S], e *entry) bool {
	if !s.delaysOverwrites || s.model.Enables == nil || !e.overwrites || e.timedOut {
		return false
	}
	for r := c.pos + s.horizon(); e.to > c.pos+s.horizon() && r < min(s.goal, e.to+s.horizon()); r++ {
		if s.calls[r].from > c.pos+s.horizon() && s.enablersOf(r) == (enablers{e.to, -1}) {
			return true
		}
	}
	return false
}

// horizon is how long before its start a call is in sight of leavesCallIllegal.
func (s *search[S, I, O]) horizon() int32 { return int32(len(s.slots)) }

func (s *search[S, I, O]) enablersOf(r int32) enablers {
	if s.enablers[r] == (enablers{}) {
		s.enablers[r] = s.findEnablers(r)
	}
	return s.enablers[r]
}

// findEnablers leaves out calls that have returned by the time that r is in sight.
func (s *search[S, I, O]) findEnablers(r int32) enablers {
	if s.calls[r].overwrites {
		return enablers{math.MaxInt32, math.MaxInt32} // as if it always had one: it needs none
	}
	found := enablers{-1, -1}
	for i := max(s.calls[r].from-s.horizon(), 0); int(i) < len(s.calls); i = s.started(i+1, r) {
		// The last call may be tried with other outputs, and then be no read.
		if e := &s.calls[i]; i != r && (!e.read || i == s.goal-1) && s.enables(e, &s.calls[r]) {
			found = enablers{i, found.last}
		}
	}
	return found
}

func (s *search[S, I, O]) timedOutEnables(c *config[S], later *entry, recent bool) bool {
	started := s.timedOutBy(later.to)
	if recent {
		started = s.lastTimedOut(later.to)
	}
	for i := range slices.Backward(started) {
		if e := &started[i]; !c.used.has(e.slot) && s.enables(e, later) {
			return true
		}
	}
	return false
}

func (s *search[S, I, O]) enables(e, later *entry) bool {
	s.tick()
	call := &s.history[later.call]
	return s.model.Enables(s.history[e.call].Input, call.Input, call.Output)
}
