package methods

import (
	"cmp"
	"slices"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/linearize"
)

// layOut turns the history into ops, for a question and under a reading. Until a call of the model
// has parked, each call is one op. After that, a call that overlaps anything is two, begin and end,
// so that others can come while it is parked. A move of the clock is two as well: the move, and the
// firing of its timers, which may come at any time until their work was done.
//
// After the history's last stamp come the clean-up, then rest, and then the calls that are optional.
func (j *judge) layOut(q question, r reading) {
	h := j.history
	j.question, j.ops = q, j.ops[:0]
	j.model.runs, j.model.costBefore = 0, j.script.env.Cost
	for n := range h.Calls {
		switch c := &j.script.calls[n]; {
		case h.Calls[n].Start == 0 || c.Method == scenario.Sleep || r.dropped.has(n):
		case c.isSignal():
			j.layOutSignal(c, r)
		default:
			j.layOutCall(n, r)
		}
	}
	for i := 0; i < len(h.Moves) && j.model.usesClock && !j.model.variant.hurried; i++ {
		move, kind := &h.Moves[i], advance
		if isNeedlessLeap(h, i) {
			continue
		}
		if move.Stalled {
			kind = jump
		}
		j.addOp(op{step: step{kind: kind, time: move.To}}, move.Stamp, move.Stamp, nil)
		j.addOp(op{step: step{kind: fire, time: move.To}}, move.Stamp, cmp.Or(move.Quiet, h.Last), nil)
	}
	if q.cleanUp {
		j.addOp(op{step: step{kind: cleanUp}}, h.Last+1, h.Last+1, nil)
	}
	if j.pending != 0 || q.panic != nil || q.pooled != 0 {
		j.addOp(op{step: step{kind: rest}}, h.Last+2, h.Last+2, nil)
	}
	j.guessOrder()
}

// isNeedlessLeap reports whether move i is a leap of the clock that another follows, and after which no call
// starts or returns. The model needs only the last such leap, and each would multiply the orders to try.
func isNeedlessLeap(h *subject.History, i int) bool {
	if i+1 == len(h.Moves) || !h.Moves[i+1].Leap || !h.Moves[i].Leap {
		return false
	}
	later := func(c subject.Record) bool { return max(c.Start, c.End) > h.Moves[i].Stamp }
	return !slices.ContainsFunc(h.Calls, later)
}

// addOp adds an op that may come between two stamps. It doubles them, to make room between neighbours.
func (j *judge) addOp(o op, start, stop int64, want *result) {
	start *= 2
	if o.step.kind == fire {
		start++ // after its move, and before whatever comes next
	}
	j.ops = append(j.ops, linearize.Call[op, *result]{Input: o, Output: want, Start: start, End: max(start, 2*stop)})
}

func (j *judge) layOutCall(n int, r reading) {
	h, q := j.history, &j.question
	record, want := &h.Calls[n], &j.results[n]
	if q.uncompared.has(n) {
		want = nil
	}
	// The model does at once all that is due at one instant. The subject may have got through
	// only some of its timers or keys, so that one call sees that work done and the next does
	// not. Calls that come meanwhile may therefore go in any order.
	start, stop := record.Start, cmp.Or(record.End, h.Last)
	for _, move := range h.Moves {
		if move.During(start) {
			start = move.Stamp + 1
		}
	}
	if q.optional.has(n) {
		stop = h.Last + 3 // so that it can come after the goal
	}
	first := step{kind: begin, call: uint8(n)}
	if r.stale.has(n) {
		first.time, _ = earlierClock(h, record)
	}
	switch {
	case record.Pending():
		j.addOp(op{step: first}, start, stop, nil)
	case j.model.parks && (record.End > record.Start+1 || j.script.hasHandles || overlapping(h, n) != 0):
		first.slow = r.slow && j.gaveUp(n)
		j.addOp(op{step: first}, start, stop, want)
		j.addOp(op{step: step{kind: end, call: first.call}, mustReturn: true}, start, stop, want)
	default:
		j.addOp(op{step: first, mustReturn: true}, start, stop, want)
	}
}

// layOutSignal adds an op for each call that a cancellation, or a callback's release, may reach.
func (j *judge) layOutSignal(signal *call, r reading) {
	h, kind := j.history, cancel
	start := h.Calls[signal.number].Start
	if signal.Method == finishStep {
		kind = open
	}
	for n := range h.Calls {
		c := &j.script.calls[n]
		same := c.Method == signal.Method && c.Args[0].N == signal.Args[0].N
		if same && h.Calls[n].Start != 0 && h.Calls[n].Start < start {
			return // it has been given before, and each op doubles the orders to try
		}
	}
	var earlier callSet // these calls have returned, but the subject may have kept their context or callback
	for hearer, other := range h.Calls {
		s := step{kind: kind, call: uint8(hearer), calls: only(hearer)}
		switch {
		case other.Start == 0 || !j.script.calls[hearer].hears(signal) || r.dropped.has(hearer):
		case other.End != 0 && other.End < start:
			earlier |= only(hearer)
		case r.lateSignals:
			j.addOp(op{step: s, late: true}, start, h.Last, nil)
		default:
			j.addOp(op{step: s}, start, cmp.Or(other.End, h.Last), nil)
		}
	}
	if earlier != 0 {
		j.addOp(op{step: step{kind: kind, calls: earlier}, toReturned: true}, start, h.Last, nil)
	}
}

// guessOrder puts the ops in the order that is most likely to be legal.
func (j *judge) guessOrder() {
	j.order, j.model.guess = j.order[:0], j.model.guess[:0]
	for i := range j.ops {
		j.order = append(j.order, i)
	}
	likely := func(i int) int64 {
		o := &j.ops[i]
		if s := &o.Input.step; s.kind == begin && (!o.Input.mustReturn || j.history.Calls[s.call].Early) {
			return o.Start
		}
		return o.End
	}
	slices.SortStableFunc(j.order, func(a, b int) int { return cmp.Compare(likely(a), likely(b)) })
	for _, i := range j.order {
		j.model.guess = append(j.model.guess, j.ops[i].Input.step)
	}
}

// overlapping returns the calls that ran at some time while one did. Steps count among them.
func overlapping(h *subject.History, call int) (others callSet) {
	for other := range h.Calls {
		if other != call && h.Calls[call].Overlaps(&h.Calls[other]) {
			others |= only(other)
		}
	}
	return others
}

// meetsTimerWork reports whether a call ran at some time while the subject was at work that a timer had set off.
func meetsTimerWork(h *subject.History, c *subject.Record) bool {
	return slices.ContainsFunc(h.Moves, func(m sim.Move) bool {
		return m.During(c.Start) || m.Woken > 0 && c.Start < m.Stamp && m.Stamp < c.End
	})
}

// earlierClock returns a time that a call may have read, and acted on after the clock had moved. That is
// the time just before the first stall within the call, unless stalls are to be judged. It is also the time at
// which the call first waited: one that is woken and finds nothing goes on waiting, with its first deadline.
func earlierClock(h *subject.History, c *subject.Record) (int64, bool) {
	now, beforeWait := sim.Epoch, int64(0)
	for _, move := range h.Moves {
		switch within := c.Start != 0 && c.Start < move.Stamp && move.Stamp < cmp.Or(c.End, h.Last); {
		case within && move.Stalled && h.StalledMidway:
			return now, true
		case within && !move.Stalled && c.End != 0:
			beforeWait = cmp.Or(beforeWait, now)
		}
		now = move.To
	}
	return beforeWait, beforeWait != 0
}
