package methods

import (
	"cmp"
	"slices"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/linearize"
)

// layOut turns a history into ops. Until a call of the model has parked, each call
// is one op. Otherwise one that overlaps anything may begin and end apart.
func (j *judge) layOut(h *engine.History, inst *instance, split bool) {
	j.ops = j.ops[:0]
	add := func(o op, start, stop int64, want *result) {
		if start *= 2; o.kind == fire || o.kind == catchUp {
			start++ // after its move, and before whatever comes next
		}
		j.ops = append(j.ops, linearize.Call[op, *result]{Input: o, Output: want, Start: start, End: max(start, 2*stop)})
	}
	j.pending, j.lenient, j.runs, j.costBefore = 0, false, 0, j.env.Cost
	for n, c := range h.Calls {
		if c.Start == 0 || j.calls[n].Method == scenario.Sleep {
			continue
		}
		if j.calls[n].method == nil {
			kind := cancel
			if j.calls[n].Method == finishStep {
				kind = open
			}
			earlier := int64(0) // they may have kept what they were given
			for hearer, other := range h.Calls {
				switch {
				case other.Start == 0 || !j.calls[hearer].hears(&j.calls[n]):
				case other.End != 0 && other.End < c.Start:
					earlier |= 1 << hearer
				default:
					add(op{step: step{kind: kind, call: uint8(hearer), to: 1 << hearer}}, c.Start, cmp.Or(other.End, h.Last), nil)
				}
			}
			if earlier != 0 {
				add(op{step{kind: kind, to: earlier}, true}, c.Start, h.Last, nil)
			}
			continue
		}
		call, want := uint8(n), &inst.results[n]
		refused := j.calls[n].method.mayRefuse && !want.succeeded && overlapped(h, n)
		// The Value of a handle is read after the call, by when another may have changed it.
		if c := &j.calls[n]; j.blind || !j.compares(n) || c.apart && c.method.valued != 0 && overlapped(h, n) {
			want = nil
		}
		switch {
		case c.Pending():
			j.pending |= 1 << n
			add(op{step: step{kind: begin, call: call}}, c.Start, h.Last, nil)
		case refused:
		case split && (c.End > c.Start+1 || j.hasHandles || overlapped(h, n)):
			add(op{step: step{kind: begin, call: call, slow: j.slow && j.gaveUp(h, inst, n)}}, c.Start, c.End, want)
			add(op{step{kind: end, call: call}, true}, c.Start, c.End, want)
		default:
			add(op{step{kind: begin, call: call}, true}, c.Start, c.End, want)
		}
	}
	for _, move := range h.Moves {
		if j.variant.hurried {
			break
		}
		kind := advance
		if move.Stalled {
			kind = jump
		}
		add(op{step: step{kind: kind, to: move.To}}, move.Stamp, move.Stamp, nil)
		add(op{step: step{kind: fire, to: move.To}}, move.Stamp, cmp.Or(move.Quiet, h.Last), nil)
		add(op{step: step{kind: catchUp}}, move.Stamp, cmp.Or(move.Quiet, h.Last), nil)
	}
	if j.pending != 0 {
		add(op{step: step{kind: rest}}, h.Last+1, h.Last+1, nil)
	}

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
func (j *judge) gaveUp(h *engine.History, inst *instance, call int) bool {
	for n := range h.Calls {
		if j.calls[n].Method == cancelStep && j.calls[call].hears(&j.calls[n]) && h.Calls[n].Start != 0 && h.Calls[n].Start < h.Calls[call].End {
			return !inst.results[call].succeeded
		}
	}
	return false
}

func overlapped(h *engine.History, call int) bool {
	for other := range h.Calls {
		if other != call && h.Calls[call].Overlaps(&h.Calls[other]) {
			return true
		}
	}
	return false
}
