package linearize

import (
	"context"
	"errors"

	"github.com/unravel-go/unravel/model"
)

// Check reports whether h is linearizable under m. A check that runs out of
// time or memory, or whose context ends, is [Unknown]. The error is for a
// faulty model or history, and is a [*PanicError] if the model panicked. To report
// an illegal history, use [Explain], which has porcupine confirm the verdict.
func Check[S, I, O any](ctx context.Context, m model.Model[S, I, O], h History[I, O], opts ...Option) (Result, error) {
	return NewChecker(m, opts...).Check(ctx, h)
}

// A Checker checks many histories against one model, and reuses its memory
// from each to the next. It is not safe for concurrent use.
//
// No function of the model is called after a method returns. Unless the model
// has a Partition, they are called one at a time, in an order that depends
// only on the history, though not always on the caller's goroutine. A short
// history whose order is easy to guess is checked with no allocation, clock
// or goroutine.
type Checker[S, I, O any] struct {
	model   model.Model[S, I, O]
	invalid error
	opts    options
	budget  budget
	search  search[S, I, O] // of the caller's goroutine
	seen    []bool          // scratch space of replay
}

// NewChecker returns a checker for m. If m is faulty, each check says so.
func NewChecker[S, I, O any](m model.Model[S, I, O], opts ...Option) *Checker[S, I, O] {
	return new(Checker[S, I, O]).init(m, opts)
}

func (c *Checker[S, I, O]) init(m model.Model[S, I, O], opts []Option) *Checker[S, I, O] {
	c.model, c.opts = m, defaults
	c.invalid = c.model.Validate()
	for _, opt := range opts {
		opt(&c.opts)
	}
	c.search.model, c.search.budget = &c.model, &c.budget
	return c
}

// Check is like the function [Check].
func (c *Checker[S, I, O]) Check(ctx context.Context, h History[I, O]) (Result, error) {
	return c.CheckOrder(ctx, h, nil)
}

// CheckOrder is like Check, but first tries the given order, such as the order
// of commits. It lists indexes into h: each completed call, and the timed-out
// calls that took effect. It is only a guess, and never changes the verdict.
func (c *Checker[S, I, O]) CheckOrder(ctx context.Context, h History[I, O], order []int) (Result, error) {
	r, err := c.begin(ctx, h)
	if err != nil || r.Cause != nil {
		return r, err
	}
	if len(order) > 0 {
		if ok, err := c.replay(h, order, r.Completed); err != nil || ok {
			return r.conclude(Ok, err)
		}
	}
	failed, err := c.decide(h, everything)
	if failed != nil {
		return r.conclude(Illegal, err)
	}
	return r.conclude(Ok, err)
}

// begin validates the model and the history, and starts a fresh budget.
func (c *Checker[S, I, O]) begin(ctx context.Context, h History[I, O]) (Result, error) {
	if c.invalid != nil {
		return Result{}, c.invalid
	}
	completed, err := h.validate(c.model.Effect != nil)
	if err != nil {
		return Result{}, err
	}
	c.budget = budget{ctx: ctx, opts: &c.opts, total: completed}
	r := Result{Completed: completed, TimedOut: len(h) - completed}
	if ctx.Err() != nil {
		r.Cause = context.Cause(ctx)
	}
	return r, nil
}

// conclude gives r the verdict v, unless err ended the check early. Only a
// panic or a dispute is the caller's error; the rest are causes.
func (r Result) conclude(v Verdict, err error) (Result, error) {
	if err == nil {
		r.Verdict = v
		return r, nil
	}
	if errors.Is(err, ErrDisputed) {
		r.Verdict = Unknown
		return r, err
	}
	if _, ok := errors.AsType[*PanicError](err); ok {
		return r, err
	}
	r.Cause = err
	return r, nil
}
