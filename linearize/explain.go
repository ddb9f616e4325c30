package linearize

import (
	"context"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/model"
)

// A Violation says where a history stops being linearizable.
type Violation[O any] struct {
	// Call is the index of the first call that no order explains. Some order
	// explains every call that returned before it, and none explains it too.
	// Calls that return at the same time count in the order of their indexes.
	Call int
	// Allowed lists outputs that some order would have explained in its place.
	// It is empty if the model has no Allowed.
	Allowed []O
	// Partial means that there may be more such outputs than Allowed lists.
	Partial bool
	// Confirmed means that porcupine agrees that no order explains the call. It is
	// false only if the history was too hard for porcupine, even when reduced.
	Confirmed bool

	text string
}

// String names the call and what it could have returned.
func (v *Violation[O]) String() string { return v.text }

// Explain is like [Check], and also explains an illegal history. If the budget
// is enough for the verdict but not to find the call, the violation is nil and
// the result has a Cause.
//
// It asks porcupine to confirm the violation, which takes up to a million steps of
// the model. If porcupine finds an order after all, the error is [ErrDisputed].
func Explain[S, I, O any](
	ctx context.Context, m model.Model[S, I, O], h History[I, O], opts ...Option,
) (Result, *Violation[O], error) {
	return NewChecker(m, opts...).Explain(ctx, h)
}

// Explain is like the function [Explain].
func (c *Checker[S, I, O]) Explain(ctx context.Context, h History[I, O]) (Result, *Violation[O], error) {
	r, err := c.begin(ctx, h)
	if err != nil || r.Cause != nil {
		return r, nil, err
	}
	failed, err := c.decide(h, everything)
	if failed == nil {
		r, err = r.conclude(Ok, err)
		return r, nil, err
	}
	r.Verdict = Illegal
	v, err := c.explain(h, failed)
	r, err = r.conclude(Illegal, err)
	if err != nil {
		return r, nil, err
	}
	return r, v, nil
}

func (c *Checker[S, I, O]) explain(h History[I, O], failed *search[S, I, O]) (v *Violation[O], err error) {
	defer recoverInto(&err)
	var first moment
	var part []int32
	steps := 0
	for failed != nil {
		part, first = failed.part, failed.locate()
		steps = failed.steps
		if c.model.Partition == nil {
			break
		}
		// Another object may have gone wrong earlier.
		failed, err = c.decide(h, moment{first.time, first.call - 1})
		if err != nil {
			return nil, err
		}
	}
	v = &Violation[O]{Call: int(first.call), Partial: true}
	v.Confirmed, err = c.confirm(h, part, first)
	if err == nil && c.model.Allowed != nil {
		err = c.listAllowed(v, h, part, first, steps)
	}
	v.text = c.describe(v, &h[v.Call])
	return v, err
}

// locate returns the first return that no order gets past, in the partition on
// which s has just failed.
func (s *search[S, I, O]) locate() moment {
	// The call is in [low, high]. It is nearly always the one at low, so the
	// probes start there and spread out.
	low, high := s.furthest, s.goal-1
	for width := int32(0); low < high; {
		try := low + min(width, (high-low)/2)
		// A checkpoint at the goal of its own search has not taken its reads.
		s.rewind(min(try, s.goal))
		ok := s.solve(s.returns[try])
		low, width = max(low, s.furthest), min(2*width+1, high-low)
		if !ok {
			high, width = try, 0
		}
	}
	return s.returns[high]
}

func (c *Checker[S, I, O]) describe(v *Violation[O], call *Call[I, O]) string {
	text := "no order explains " + c.model.Format(call.Input, call.Output)
	if len(v.Allowed) == 0 {
		if !v.Partial {
			text += "; the model allows this call no result here"
		}
		return text
	}
	allowed := make([]string, len(v.Allowed))
	for i, out := range v.Allowed {
		allowed[i] = c.model.Format(call.Input, out)
	}
	slices.Sort(allowed)
	allowed = slices.Compact(allowed)
	text += "; the model allows " + strings.Join(allowed, " or ")
	if v.Partial {
		text += ", and perhaps more"
	}
	return text
}
