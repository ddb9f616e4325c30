package filecheck

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// A queue that is drained has mostly grown long, and a search learns only at the drain that
// it put two enqueues in the wrong order, which takes exponential time. But if no element is
// enqueued twice, the dequeues show the order of the elements. This file works that order
// out, so that the search need only fit the calls to it, or else finds a few elements that
// have no order. Either is only a lead, which the checker proves or not.

// An element is what is known of one value in one queue.
type element struct {
	enqueue, dequeue int // indexes into the history, or noCall
	// The times between which it came in, and between which it went out.
	inFrom, inBy, outFrom, outBy int64
	previous                     *element // in the drain that took it
	placed                       bool
}

const (
	noCall = -1
	never  = math.MaxInt64
)

type elementName struct {
	queue string
	value value
}

func nameOf(c *queueCall) elementName {
	if c.Input.Op == model.Enqueue {
		return elementName{c.Input.Key, c.Input.Value}
	}
	return elementName{c.Input.Key, c.Output.Value}
}

// drainJob checks a history of queues with drains.
func drainJob(h queueHistory, lines []int, notes []string) job {
	m := drainedQueue()
	return func(ctx context.Context, r *Report, opts []linearize.Option) error {
		result, origins := followLeads(ctx, h, opts)
		if result.Verdict == linearize.Ok || result.Cause != nil {
			r.result, r.Notes = result, append(r.Notes, notes...)
			countCalls(r, h)
			return nil
		}
		if origins == nil {
			return newJob(m, h, func(i int) Place { return Place{Line: lines[i]} }, notes)(ctx, r, opts)
		}
		notes := append(slices.Clip(notes), "the calls for other elements are left out")
		place := func(i int) Place { return Place{Line: lines[origins[i]]} }
		err := newJob(m, queuePart(h, origins), place, notes)(ctx, r, opts)
		countCalls(r, h)
		return err
	}
}

// followLeads finds h legal, runs out of its budget, or returns the calls of a part that is
// illegal. If the leads come to nothing, it returns zeros.
func followLeads(ctx context.Context, h queueHistory, opts []linearize.Option) (_ linearize.Result, illegal []int) {
	queues, suspects, unique := findElements(h)
	if !unique {
		return linearize.Result{}, nil
	}
	m, emptyDequeue := drainedQueue(), noCall
	m.Allowed = nil
	checker, ranked := linearize.NewChecker(m, opts...), slices.Clone(h)
	for _, key := range slices.Sorted(maps.Keys(queues)) {
		if suspects == nil {
			suspects = rank(ranked, queues[key])
		}
	}
	if suspects == nil {
		// The model is only stricter for the ranks, so an order that it accepts is proof.
		result, v, _ := checker.Explain(ctx, ranked)
		if v == nil {
			if result.Verdict == linearize.Illegal { // which says nothing of h
				result.Verdict = linearize.Unknown
			}
			return result, nil
		}
		suspects = blame(&h[v.Call], v.Call, queues[h[v.Call].Input.Key])
		if c := &h[v.Call]; c.Input.Op == model.Dequeue && !c.Output.OK {
			emptyDequeue = v.Call
		}
	}
	calls := callsFor(h, suspects, emptyDequeue)
	if result, _ := checker.Check(ctx, queuePart(h, calls)); result.Verdict != linearize.Illegal {
		return linearize.Result{}, nil
	}
	return linearize.Result{}, calls
}

// findElements returns those of each queue. The suspect is one that is dequeued twice, or
// that nobody enqueued.
func findElements(h queueHistory) (queues map[string][]*element, suspects []int, unique bool) {
	queues = make(map[string][]*element)
	named := make(map[elementName]*element)
	firstTimedOut := make(map[string]int64) // the start of a dequeue that may have taken anything
	for i := range h {
		c := &h[i]
		start, seen := firstTimedOut[c.Input.Key]
		if c.Input.Op == model.Dequeue && c.TimedOut && (!seen || c.Start < start) {
			firstTimedOut[c.Input.Key] = c.Start
		}
		if c.Input.Op != model.Enqueue {
			continue
		}
		if named[nameOf(c)] != nil {
			return nil, nil, false
		}
		e := &element{enqueue: i, dequeue: noCall, inFrom: c.Start, inBy: c.End, outFrom: never, outBy: never}
		if c.TimedOut {
			e.inBy = never
		}
		named[nameOf(c)], queues[c.Input.Key] = e, append(queues[c.Input.Key], e)
	}
	for i := range h {
		c := &h[i]
		if c.Input.Op != model.Dequeue || c.TimedOut || !c.Output.OK {
			continue
		}
		e := named[nameOf(c)]
		if e == nil || e.dequeue != noCall || c.End < e.inFrom {
			return nil, []int{i}, true
		}
		e.dequeue, e.inBy, e.outFrom, e.outBy = i, min(e.inBy, c.End), c.Start, c.End
		if c.Input.nth > 0 {
			e.previous = named[nameOf(&h[i-1])]
		}
	}
	for key, start := range firstTimedOut {
		for _, e := range queues[key] {
			if e.dequeue == noCall {
				e.outFrom = start
			}
		}
	}
	return queues, nil, true
}

// rank gives each enqueue of one queue its turn, or returns a call for each of a few elements
// that have no order. One that timed out is taken to have happened just if its element came out.
func rank(h queueHistory, elements []*element) (suspects []int) {
	elements = slices.DeleteFunc(slices.Clone(elements), func(e *element) bool {
		if e.inBy == never {
			h[e.enqueue].Input.rank = neverEnqueued
		}
		return e.inBy == never
	})
	sortedBy := func(time func(*element) int64) []*element {
		return slices.SortedStableFunc(slices.Values(elements), func(a, b *element) int {
			return cmp.Compare(time(a), time(b))
		})
	}
	notStarted := sortedBy(func(e *element) int64 { return e.inFrom })
	dueIn := sortedBy(func(e *element) int64 { return e.inBy })
	dueOut := sortedBy(func(e *element) int64 { return e.outBy })
	var started []*element
	for turn := range elements {
		for dueIn[0].placed {
			dueIn = dueIn[1:]
		}
		for dueOut[0].placed {
			dueOut = dueOut[1:]
		}
		for len(notStarted) > 0 && notStarted[0].inFrom <= dueIn[0].inBy {
			started, notStarted = append(started, notStarted[0]), notStarted[1:]
		}
		var next *element
		for _, e := range started {
			mayLeave := e.outFrom <= dueOut[0].outBy && (e.previous == nil || e.previous.placed)
			if mayLeave && (next == nil || e.outBy < next.outBy) {
				next = e
			}
		}
		if next == nil {
			in, out := dueIn[0], dueOut[0]
			return []int{in.enqueue, out.enqueue, in.firstWaiting().enqueue, out.firstWaiting().enqueue}
		}
		next.placed = true
		started = slices.DeleteFunc(started, func(e *element) bool { return e.placed })
		c := &h[next.enqueue]
		c.Input.rank, c.End, c.TimedOut = turn+1, next.inBy, false
	}
	return nil
}

// firstWaiting returns the first element of e's drain that is not placed, or else e.
func (e *element) firstWaiting() *element {
	for e.previous != nil && !e.previous.placed {
		e = e.previous
	}
	return e
}

// blame returns the call that could not be fitted in, and one for each of the few elements
// that were in the queue by then and stayed longest.
func blame(culprit *queueCall, index int, elements []*element) (suspects []int) {
	const most = 4
	elements = slices.DeleteFunc(slices.Clone(elements), func(e *element) bool { return e.inBy >= culprit.Start })
	slices.SortStableFunc(elements, func(a, b *element) int {
		return cmp.Or(cmp.Compare(b.outBy, a.outBy), cmp.Compare(b.outFrom, a.outFrom))
	})
	for _, e := range elements[:min(len(elements), most)] {
		suspects = append(suspects, e.enqueue)
	}
	return append(suspects, index)
}

// callsFor returns a part of h that would be legal if h were: all the calls for the elements of
// the suspects, the dequeues that timed out and so may have taken them, and one that found nothing.
func callsFor(h queueHistory, suspects []int, emptyDequeue int) (calls []int) {
	names := make(map[elementName]bool)
	for _, i := range suspects {
		names[nameOf(&h[i])] = true
	}
	for i := range h {
		c := &h[i]
		hasElement := c.Input.Op == model.Enqueue || c.Output.OK
		mayHaveOne := c.Input.Op == model.Dequeue && c.TimedOut && c.Input.Key == h[suspects[0]].Input.Key
		if i == emptyDequeue || mayHaveOne || hasElement && names[nameOf(c)] {
			calls = append(calls, i)
		}
	}
	return calls
}

// queuePart returns some calls as a history, in which each drain has only the steps among them.
func queuePart(h queueHistory, calls []int) (part queueHistory) {
	steps := make(map[int]int)
	for _, i := range calls {
		c := h[i]
		if c.Input.drain != 0 {
			c.Input.nth = steps[c.Input.drain]
			steps[c.Input.drain]++
		}
		part = append(part, c)
	}
	return part
}
