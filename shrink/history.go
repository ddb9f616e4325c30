package shrink

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"sort"
	"time"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// A Reduction is a part of an illegal history that is illegal on its own.
type Reduction[I, O any] struct {
	// Calls holds what is left, in the original order. A call whose result
	// does not matter is marked as timed out: it cannot be deleted, since it
	// may have taken effect.
	Calls linearize.History[I, O]
	// Origins holds the index of each call in the original history.
	Origins []int
	// Minimal means that no one result can be dropped. It is false if time ran
	// out, or if a smaller history was too hard to check.
	Minimal bool

	culprit int      // in the original history
	texts   []string // of the calls
}

const (
	// reductionTime is how long a reduction may take in all.
	reductionTime = 10 * time.Second
	// A smaller history may take this long to check, and a little for each call.
	candidateTime, timePerCall = 250 * time.Millisecond, 2 * time.Microsecond
)

// History reduces a history in which [linearize.Explain] found the violation v.
// It stops after ten seconds, or when ctx ends, with what it has by then.
//
// A recorded history cannot be run again, and deleting a write can make a legal
// history illegal: the reads that saw it lose their cause. So History takes only
// steps that keep a legal history legal. It keeps the failing object, cuts off
// the end, deletes calls that change nothing, and forgets results. What is left
// is illegal for the system's fault, and never for the reduction's.
func History[S, I, O any](ctx context.Context, m model.Model[S, I, O], h linearize.History[I, O], v *linearize.Violation[O]) (*Reduction[I, O], error) {
	if v == nil || v.Call < 0 || v.Call >= len(h) || h[v.Call].TimedOut {
		return nil, errors.New("a reduction needs the violation that linearize.Explain found in the same history")
	}
	ctx, cancel := context.WithTimeout(ctx, reductionTime)
	defer cancel()
	r := &reducer[S, I, O]{
		ctx: ctx, model: m, history: h, culprit: v.Call, minimal: true,
		checker: linearize.NewChecker(m, linearize.Timeout(candidateTime+time.Duration(len(h))*timePerCall)),
	}
	return r.reduce()
}

// A fate is what a reduction has made of a call.
type fate uint8

const (
	kept      fate = iota
	forgotten      // its result, so that it is as if it had timed out
	deleted
)

type reducer[S, I, O any] struct {
	ctx     context.Context
	model   model.Model[S, I, O]
	history linearize.History[I, O]
	culprit int
	checker *linearize.Checker[S, I, O]

	origins []int  // of the calls that are not deleted
	fates   []fate // of those calls
	minimal bool
	err     error
	scratch linearize.History[I, O]
}

func (r *reducer[S, I, O]) reduce() (_ *Reduction[I, O], err error) {
	defer func() {
		if v := recover(); v != nil {
			err = &linearize.PanicError{Value: v, Stack: debug.Stack()}
		}
	}()
	r.keepObject()
	r.cutEnd()
	r.dropResults()
	if r.err != nil {
		return nil, r.err
	}
	return r.result(), nil
}

// keepObject starts from the calls on the same object as the culprit.
func (r *reducer[S, I, O]) keepObject() {
	m := &r.model
	for i, c := range r.history {
		sameObject := m.Partition == nil || m.Partition(c.Input) == m.Partition(r.history[r.culprit].Input)
		saysNothing := c.TimedOut && m.Query != nil && m.Query(c.Input)
		if sameObject && !saysNothing {
			r.origins = append(r.origins, i)
		}
	}
	r.fates = make([]fate, len(r.origins))
}

// weaken returns the fate of call i if its result is dropped, which is kept if
// the model cannot do without it.
func (r *reducer[S, I, O]) weaken(i int) fate {
	switch c := &r.history[i]; {
	case c.TimedOut || i == r.culprit:
		return kept
	case r.model.Observes(c.Input, c.Output):
		return deleted
	case r.model.Effect != nil:
		return forgotten
	}
	return kept
}

// cutEnd finds the earliest time at which the history is already illegal, and
// leaves the history as it looked then.
func (r *reducer[S, I, O]) cutEnd() {
	var times []int64
	for _, i := range r.origins {
		if c := &r.history[i]; !c.TimedOut && c.End >= r.history[r.culprit].End {
			times = append(times, c.End)
		}
	}
	slices.Sort(times)
	if r.model.Effect == nil {
		times = r.quiet(times)
	}
	at := func(time int64) []fate {
		fates := make([]fate, len(r.origins))
		for k, i := range r.origins {
			if c := &r.history[i]; c.Start > time {
				fates[k] = deleted
			} else if c.End > time {
				fates[k] = r.weaken(i)
			}
		}
		return fates
	}

	// It is nearly always one of the first few times.
	low, high := 0, 0
	for ; high < len(times) && !r.illegal(at(times[high])); high = min(2*high+1, len(times)) {
		low = high + 1
	}
	if high = low + sort.Search(high-low, func(k int) bool { return r.illegal(at(times[low+k])) }); high < len(times) {
		r.fates = at(times[high])
		r.compact()
	}
}

// quiet returns those of the sorted times at which no call is in flight whose
// result cannot be dropped.
func (r *reducer[S, I, O]) quiet(times []int64) []int64 {
	var starts, ends []int64
	for _, i := range r.origins {
		if r.weaken(i) == kept {
			starts, ends = append(starts, r.history[i].Start), append(ends, r.history[i].End)
		}
	}
	slices.Sort(starts)
	slices.Sort(ends)
	upTo := func(sorted []int64, time int64) int {
		return sort.Search(len(sorted), func(k int) bool { return sorted[k] > time })
	}
	return slices.DeleteFunc(times, func(time int64) bool { return upTo(starts, time) != upTo(ends, time) })
}

// dropResults drops each result that the history is illegal without: all at
// once if it can, and else by halves, oldest first.
func (r *reducer[S, I, O]) dropResults() {
	var open []int
	for k, i := range r.origins {
		if r.fates[k] == kept && r.weaken(i) != kept {
			open = append(open, k)
		}
	}
	sort.SliceStable(open, func(a, b int) bool {
		return r.history[r.origins[open[a]]].End < r.history[r.origins[open[b]]].End
	})
	r.drop(open)
	r.compact()
}

func (r *reducer[S, I, O]) drop(some []int) {
	if len(some) == 0 {
		return
	}
	if r.ctx.Err() != nil || r.err != nil {
		r.minimal = false
		return
	}
	for _, k := range some {
		r.fates[k] = r.weaken(r.origins[k])
	}
	verdict := r.check(r.fates)
	if verdict == linearize.Illegal {
		return
	}
	for _, k := range some {
		r.fates[k] = kept
	}
	if len(some) == 1 {
		r.minimal = r.minimal && verdict == linearize.Ok
		return
	}
	r.drop(some[:len(some)/2])
	r.drop(some[len(some)/2:])
}

func (r *reducer[S, I, O]) compact() {
	n := 0
	for k, fate := range r.fates {
		if fate != deleted {
			r.origins[n], r.fates[n] = r.origins[k], fate
			n++
		}
	}
	r.origins, r.fates = r.origins[:n], r.fates[:n]
}

func (r *reducer[S, I, O]) illegal(fates []fate) bool {
	return r.check(fates) == linearize.Illegal
}

func (r *reducer[S, I, O]) check(fates []fate) linearize.Verdict {
	result, err := r.checker.Check(r.ctx, r.apply(fates))
	if err != nil {
		r.err = err
	}
	return result.Verdict
}

// apply returns the history that fates leave. It is valid until the next one.
func (r *reducer[S, I, O]) apply(fates []fate) linearize.History[I, O] {
	h := r.scratch[:0]
	for k, i := range r.origins {
		switch c := r.history[i]; fates[k] {
		case kept:
			h = append(h, c)
		case forgotten:
			h = append(h, linearize.Call[I, O]{Client: c.Client, Input: c.Input, Start: c.Start, TimedOut: true})
		}
	}
	r.scratch = h
	return h
}
