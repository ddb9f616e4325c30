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
	// Minimal means that no one result can be dropped, but for that of an
	// overwrite at which a long history was cut. It is false if the reduction
	// gave up, or if a smaller history was too hard to check.
	Minimal bool

	culprit, anchor int      // in the original history
	texts           []string // of the calls
}

const (
	// reductionTime is how long a reduction may take in all.
	reductionTime = 10 * time.Second
	// To forget results makes a history harder to check. That may take this long,
	// and a little for each call.
	candidateTime, timePerCall = 250 * time.Millisecond, 2 * time.Microsecond
	// A history of more calls than this is long.
	long = 128
)

// none is the anchor of a history whose start was not cut off.
const none = -1

// History reduces a history in which [linearize.Explain] found the violation v.
// It stops after ten seconds, or when ctx ends, with what it has by then.
//
// A recorded history cannot be run again, and deleting a write can make a legal
// history illegal: the reads that saw it lose their cause. So History takes only
// steps that keep a legal history legal. It keeps the failing object, cuts off
// the end and, in a long history, all before some overwrite, deletes calls that
// change nothing, and forgets results. What is left is illegal for the system's
// fault, and never for the reduction's. If it is short, porcupine confirms that too.
func History[S, I, O any](
	ctx context.Context, m model.Model[S, I, O], h linearize.History[I, O], v *linearize.Violation[O],
) (*Reduction[I, O], error) {
	if v == nil || v.Call < 0 || v.Call >= len(h) || h[v.Call].TimedOut {
		return nil, errors.New("a reduction needs the violation that linearize.Explain found in the same history")
	}
	ctx, cancel := context.WithTimeout(ctx, reductionTime)
	defer cancel()
	r := &reducer[S, I, O]{
		ctx: ctx, model: m, history: h, culprit: v.Call, anchor: none, minimal: true,
		checker: linearize.NewChecker(m),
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
	anchor  int // see cutStart
	checker *linearize.Checker[S, I, O]

	origins         []int  // of the calls that are not deleted
	fates           []fate // of those calls
	minimal         bool
	tooHard, needed int
	err             error
	scratch         linearize.History[I, O]
}

func (r *reducer[S, I, O]) reduce() (_ *Reduction[I, O], err error) {
	defer func() {
		if v := recover(); v != nil {
			err = &linearize.PanicError{Value: v, Stack: debug.Stack()}
		}
	}()
	r.keepObject()
	r.cutEnd()
	r.cutStart()
	if len(r.origins) > long { // to delete is quick, and to forget may not be
		r.dropResults(deleted)
	}
	limit := candidateTime + time.Duration(len(r.origins))*timePerCall
	r.checker = linearize.NewChecker(r.model, linearize.Timeout(limit))
	r.dropResults(deleted, forgotten)
	if r.err == nil && len(r.origins) <= long {
		r.err = r.confirm()
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.result(), nil
}

// confirm returns [linearize.ErrDisputed] if porcupine finds an order for what is left.
func (r *reducer[S, I, O]) confirm() error {
	m := r.model
	m.Allowed = nil // which would only cost time
	_, _, err := linearize.Explain(r.ctx, m, r.apply(r.fates))
	return err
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
	case c.TimedOut || i == r.culprit || i == r.anchor:
		return kept
	case r.model.Observes(c.Input, c.Output):
		return deleted
	case r.model.Effect != nil:
		return forgotten
	}
	return kept
}

// dropResults drops each result that the history is illegal without, if it would meet
// one of those fates: all at once if it can, and else by halves, oldest first.
func (r *reducer[S, I, O]) dropResults(fates ...fate) {
	r.needed = 0
	var open []int
	for k, i := range r.origins {
		if r.fates[k] == kept && slices.Contains(fates, r.weaken(i)) {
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
	if r.ctx.Err() != nil || r.err != nil || r.isFutile() {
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
	if verdict == linearize.Unknown {
		r.tooHard++
	}
	if len(some) == 1 {
		r.needed++
		r.minimal = r.minimal && verdict == linearize.Ok
		return
	}
	r.drop(some[:len(some)/2])
	r.drop(some[len(some)/2:])
}

// isFutile reports whether a long history is going to stay long: its parts are too
// hard to check, or more results are needed than anyone would read.
func (r *reducer[S, I, O]) isFutile() bool {
	const mostTooHard, mostNeeded = 4, 50
	return len(r.origins) > long && (r.tooHard >= mostTooHard || r.needed >= mostNeeded)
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
	left := 0
	for _, fate := range fates {
		if fate != deleted {
			left++
		}
	}
	h := slices.Grow(r.scratch[:0], left)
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
