package linearize

import (
	"math"
	"slices"
)

// A window is a depth-first search of a part of the history: can a config reach a
// position?
type window[S any] struct {
	end       int32
	table     *table[S]
	timeouts  timeoutRule
	allowance int32 // with limited: how many timed-out calls a path may use
	recent    bool  // with limited: leave out all but the last few timed-out calls
	effort    int   // how many more nodes to visit before giving up

	outcome outcome
	last    *node[S] // where it reached the end or gave up
}

// A timeoutRule says how often a window may use each timed-out call.
type timeoutRule int

const (
	// once is the truth.
	once timeoutRule = iota
	// limited is once, and no more than window.allowance calls in all. It is
	// stricter, so reaching the end is proof.
	limited
	// unlimited is looser, so failing to reach the end is proof.
	unlimited
)

// An outcome is the answer to a window.
type outcome int

const (
	exhausted    outcome = iota // no path reaches the end
	reached                     // one does
	abandoned                   // the effort is spent
	inconclusive                // see search.refute
)

// noLimit is the window.effort of a window that never gives up.
const noLimit = math.MaxInt / 4

// A move is a way on from a node that a window has yet to try.
type move[S any] struct {
	from *node[S]
	// call is the call to take or skip. Nil stands for all the timed-out calls, which
	// may be many, and are listed only when the other moves have failed.
	call *entry
	skip bool
}

// explore answers w from the config start, and returns the last node of the
// path if it reached the end.
func (s *search[S, I, O]) explore(start *config[S], w window[S]) (outcome, *node[S]) {
	s.window, s.untried = w, s.untried[:0]
	if first := s.visit(w.table, start, nil); first != nil {
		s.pushMoves(first)
	}
	for len(s.untried) > 0 && s.window.outcome == exhausted {
		m := s.untried[len(s.untried)-1]
		s.untried = s.untried[:len(s.untried)-1]
		var next *node[S]
		switch {
		case m.call == nil:
			s.pushTimedOut(m.from)
		case m.skip:
			next = s.skip(m.from, m.call)
		default:
			next = s.move(m.from, m.call)
		}
		if next != nil {
			s.pushMoves(next)
		}
	}
	w.table.reopen(s.window.last)
	return s.window.outcome, s.window.last
}

// pushMoves stacks the moves that can follow n, with the one to try first on top.
func (s *search[S, I, O]) pushMoves(n *node[S]) {
	withinAllowance := s.window.timeouts != limited || n.timedOutUsed < s.window.allowance
	if len(s.timedOut) > 0 && !n.anyState && withinAllowance {
		s.untried = append(s.untried, move[S]{from: n})
	}
	for _, e := range slices.Backward(s.candidates(&n.config)) {
		if !s.mayTake(n, e) {
			continue
		}
		if s.delaysOverwrites && e.overwrites && e.to == n.pos {
			s.untried = append(s.untried, move[S]{from: n, call: e, skip: true})
		}
		s.untried = append(s.untried, move[S]{from: n, call: e})
	}
}

// pushTimedOut stacks the timed-out calls that can follow n, with the oldest on top.
func (s *search[S, I, O]) pushTimedOut(n *node[S]) {
	started, listed := s.timedOutBy(n.pos), 0
	for i := len(started) - 1; i >= 0 && (!s.window.recent || listed < recentTimedOut); i-- {
		e := &started[i]
		if n.used.has(e.slot) || e.link >= 0 && !n.used.has(e.link) {
			continue
		}
		listed++
		if !e.overwrites || !n.unseen {
			s.untried = append(s.untried, move[S]{from: n, call: e})
		}
	}
}

// mayTake reports whether the rules that need no model let the completed call e follow n.
func (s *search[S, I, O]) mayTake(n *node[S], e *entry) bool {
	switch {
	case e.overwrites && n.unseen: // then the last move was for nothing
		return false
	case n.anyState:
		// Such an overwrite can be skipped once another has made the state known.
		return e.from >= s.cut || !s.needsReason(&n.config, e)
	}
	return e.to == n.pos || !s.hasEarlierEqual(&n.config, e)
}
