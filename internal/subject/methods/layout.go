package methods

import (
	"cmp"
	"slices"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/linearize"
)

// layOut turns a history into ops. Until a call of the model has parked, each call
// is one op. Otherwise one that overlaps anything may begin and end apart.
func (j *judge) layOut(h *subject.History, inst *instance, split bool) {
	j.ops = j.ops[:0]
	j.pending, j.lenient, j.runs, j.costBefore = 0, false, 0, j.env.Cost
	for n := range h.Calls {
		switch {
		case h.Calls[n].Start == 0 || j.calls[n].Method == scenario.Sleep:
		case j.calls[n].method == nil:
			j.layOutSignal(h, n)
		default:
			j.layOutCall(h, n, &inst.results[n], split)
		}
	}
	for i := 0; i < len(h.Moves) && !j.variant.hurried; i++ {
		move, kind := &h.Moves[i], advance
		if move.Stalled {
			kind = jump
		}
		j.addOp(op{step: step{kind: kind, to: move.To}}, move.Stamp, move.Stamp, nil)
		j.addOp(op{step: step{kind: fire, to: move.To}}, move.Stamp, cmp.Or(move.Quiet, h.Last), nil)
		j.addOp(op{step: step{kind: catchUp}}, move.Stamp, cmp.Or(move.Quiet, h.Last), nil)
		for n := 0; j.staggered && n < min(move.Woken, maxStaggered) && staggers(h, move); n++ {
			j.addOp(op{step: step{kind: catchUpOne, to: int64(n)}}, move.Stamp, cmp.Or(move.Quiet, h.Last), nil)
		}
	}
	if j.pending != 0 {
		j.addOp(op{step: step{kind: rest}}, h.Last+1, h.Last+1, nil)
	}
	j.guessOrder(h)
}

// maxStaggered is how many of the goroutines of one instant may run at times of their own.
const maxStaggered = 6

// staggers reports whether a call may have come between the goroutines that a move woke.
func staggers(h *subject.History, move *sim.Move) bool {
	return move.Woken > 1 && slices.ContainsFunc(h.Calls, func(c subject.Record) bool { return move.During(c.Start) || move.During(c.End) })
}

func (j *judge) addOp(o op, start, stop int64, want *result) {
	if start *= 2; o.kind == fire || o.kind == catchUp || o.kind == catchUpOne {
		start++ // after its move, and before whatever comes next
	}
	j.ops = append(j.ops, linearize.Call[op, *result]{Input: o, Output: want, Start: start, End: max(start, 2*stop)})
}

func (j *judge) layOutCall(h *subject.History, n int, got *result, split bool) {
	c, record, want := &j.calls[n], &h.Calls[n], got
	// The Value of a handle is read after the call, by when another may have changed it.
	if j.blind || !j.compares(n) || c.apart && c.method.valued != 0 && overlapped(h, n) {
		want = nil
	}
	// The model does at once all that is due at one instant. The subject may have got through
	// only some of its timers or keys, so that one call sees that work done and the next does
	// not. Calls that come meanwhile may therefore go in any order.
	start := record.Start
	for _, move := range h.Moves {
		if move.During(start) {
			start = move.Stamp + 1
		}
	}
	switch call := uint8(n); {
	case record.Pending():
		j.pending |= 1 << n
		j.addOp(op{step: step{kind: begin, call: call}}, start, h.Last, nil)
	case c.method.mayRefuse && !got.succeeded && overlapped(h, n):
	case split && (record.End > record.Start+1 || j.hasHandles || overlapped(h, n)):
		j.addOp(op{step: step{kind: begin, call: call, slow: j.slow && j.gaveUp(h, n, got)}}, start, record.End, want)
		j.addOp(op{step: step{kind: end, call: call}, last: true}, start, record.End, want)
	default:
		j.addOp(op{step: step{kind: begin, call: call}, last: true}, start, record.End, want)
	}
}

// layOutSignal adds an op for each call that a cancellation, or a callback's release, may reach.
func (j *judge) layOutSignal(h *subject.History, n int) {
	signal, start, kind := &j.calls[n], h.Calls[n].Start, cancel
	if signal.Method == finishStep {
		kind = open
	}
	for m := range j.calls {
		if c := &j.calls[m]; c.Method == signal.Method && c.Args[0].N == signal.Args[0].N && h.Calls[m].Start != 0 && h.Calls[m].Start < start {
			return // it has been given before, and each op doubles the orders to try
		}
	}
	earlier := int64(0) // they may have kept what they were given
	for hearer, other := range h.Calls {
		s := step{kind: kind, call: uint8(hearer), to: 1 << hearer}
		switch {
		case other.Start == 0 || !j.calls[hearer].hears(signal):
		case other.End != 0 && other.End < start:
			earlier |= 1 << hearer
		case j.kept:
			j.addOp(op{step: s, kept: true}, start, h.Last, nil)
		default:
			j.addOp(op{step: s}, start, cmp.Or(other.End, h.Last), nil)
		}
	}
	if earlier != 0 {
		j.addOp(op{step: step{kind: kind, to: earlier}, last: true}, start, h.Last, nil)
	}
}

// guessOrder puts the ops in the order that is most likely to be legal.
func (j *judge) guessOrder(h *subject.History) {
	j.order, j.guess = j.order[:0], j.guess[:0]
	for i := range j.ops {
		j.order = append(j.order, i)
	}
	likely := func(i int) int64 {
		if o := &j.ops[i]; o.Input.kind == begin && (!o.Input.last || h.Calls[o.Input.call].Early) {
			return o.Start
		}
		return j.ops[i].End
	}
	slices.SortStableFunc(j.order, func(a, b int) int { return cmp.Compare(likely(a), likely(b)) })
	for _, i := range j.order {
		j.guess = append(j.guess, j.ops[i].Input.step)
	}
}

// gaveUp reports whether a call failed, and its context was cancelled before it returned.
func (j *judge) gaveUp(h *subject.History, call int, got *result) bool {
	for n := range h.Calls {
		if j.calls[n].Method == cancelStep && j.calls[call].hears(&j.calls[n]) && h.Calls[n].Start != 0 && h.Calls[n].Start < h.Calls[call].End {
			return !got.succeeded
		}
	}
	return false
}

func overlapped(h *subject.History, call int) bool {
	for other := range h.Calls {
		if other != call && h.Calls[call].Overlaps(&h.Calls[other]) {
			return true
		}
	}
	return false
}

// A leeway is a way to lay out a history. Those that multiply the states of the model are
// tried only once the plain one has failed.
type leeway struct {
	// slow is for the calls that fail after a cancellation: see step.
	slow bool
	// kept is for the calls that overlap a signal: see op.
	kept bool
	// staggered runs the goroutines that timers wake at one instant each at its own time.
	staggered bool
}

var leeways = []leeway{{}, {slow: true}, {kept: true}, {slow: true, kept: true}, {staggered: true}, {kept: true, staggered: true}}

// applies reports whether each part of a leeway makes a difference to a history. If one does
// not, the layout is that of a leeway without it.
func (j *judge) applies(l leeway, h *subject.History, inst *instance) bool {
	gaveUp, signalled := false, false
	for n := 0; (l.slow || l.kept) && n < len(j.calls); n++ {
		gaveUp = gaveUp || j.gaveUp(h, n, &inst.results[n])
		signalled = signalled || h.Calls[n].Start != 0 && (j.calls[n].Method == cancelStep || j.calls[n].Method == finishStep)
	}
	return (!l.slow || gaveUp) && (!l.kept || signalled) &&
		(!l.staggered || slices.ContainsFunc(h.Moves, func(m sim.Move) bool { return staggers(h, &m) }))
}
