package linearize

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/anishathalye/porcupine"

	"github.com/unravel-go/unravel/model"
)

// A PorcupineInput is the input of a call that came from porcupine.
type PorcupineInput struct {
	Value     any    // the porcupine.Operation's Input
	partition string // where the porcupine.Model's Partition put it
}

// FromPorcupine turns a model and a history for porcupine into ones that this
// package and package shrink take. Hints may be added to the model.
//
// The calls are in the order of ops or, if m has a Partition, in the order
// that it gives. If m has a StepContext, that is handed ctx, and a check ends
// when ctx does.
func FromPorcupine(ctx context.Context, m porcupine.Model, ops []porcupine.Operation) (
	_ model.Model[any, PorcupineInput, any], h History[PorcupineInput, any], err error,
) {
	defer recoverInto(&err)
	parts := [][]porcupine.Operation{ops}
	if m.Partition != nil {
		parts = m.Partition(ops)
	}
	h = make(History[PorcupineInput, any], 0, len(ops))
	for n, part := range parts {
		name := strconv.Itoa(n)
		for _, op := range part {
			h = append(h, Call[PorcupineInput, any]{
				Client: op.ClientId, Input: PorcupineInput{op.Input, name}, Output: op.Output,
				Start: op.Call, End: op.Return,
			})
		}
	}
	return adapt(ctx, m, len(parts) > 1), h, nil
}

// FromPorcupineEvents is like [FromPorcupine] for a history of events, each
// call of which must return. The calls are in the order of their starts.
func FromPorcupineEvents(ctx context.Context, m porcupine.Model, events []porcupine.Event) (
	adapted model.Model[any, PorcupineInput, any], h History[PorcupineInput, any], err error,
) {
	defer recoverInto(&err)
	parts := [][]porcupine.Event{events}
	if m.PartitionEvent != nil {
		parts = m.PartitionEvent(events)
	}
	for n, part := range parts {
		name := strconv.Itoa(n)
		open := make(map[int]int)
		for time, e := range part {
			i, started := open[e.Id]
			switch {
			case e.Kind == porcupine.CallEvent && started:
				return adapted, nil, fmt.Errorf("two calls in flight have the id %d", e.Id)
			case e.Kind == porcupine.CallEvent:
				open[e.Id] = len(h)
				h = append(h, Call[PorcupineInput, any]{
					Client: e.ClientId, Input: PorcupineInput{e.Value, name}, Start: int64(time),
				})
			case !started:
				return adapted, nil, fmt.Errorf("the return with id %d follows no call", e.Id)
			default:
				h[i].Output, h[i].End = e.Value, int64(time)
				delete(open, e.Id)
			}
		}
		if len(open) > 0 {
			return adapted, nil, errors.New("a call has no return")
		}
	}
	return adapt(ctx, m, len(parts) > 1), h, nil
}

func adapt(ctx context.Context, m porcupine.Model, partitioned bool) model.Model[any, PorcupineInput, any] {
	adapted := model.Model[any, PorcupineInput, any]{
		Init: m.Init, Equal: m.Equal, Hash: m.Hash,
		DescribeInput: func(in PorcupineInput) string { return fmt.Sprint(in.Value) },
	}
	switch {
	case m.StepContext != nil:
		adapted.Step = func(s any, in PorcupineInput, out any) (any, bool) {
			ok, next := m.StepContext(ctx, s, in.Value, out)
			if ctx.Err() != nil { // so the answer means nothing
				panic(halt{context.Cause(ctx)})
			}
			return next, ok
		}
	case m.Step != nil:
		adapted.Step = func(s any, in PorcupineInput, out any) (any, bool) {
			ok, next := m.Step(s, in.Value, out)
			return next, ok
		}
	}
	if m.DescribeOperation != nil {
		adapted.Describe = func(in PorcupineInput, out any) string { return m.DescribeOperation(in.Value, out) }
	}
	if partitioned {
		adapted.Partition = func(in PorcupineInput) string { return in.partition }
	}
	return adapted
}

// CheckPorcupine is [Check] for an existing porcupine model and history.
func CheckPorcupine(ctx context.Context, m porcupine.Model, ops []porcupine.Operation, opts ...Option) (Result, error) {
	if m.StepContext != nil {
		// Only a context can interrupt a step.
		o := defaults
		for _, opt := range opts {
			opt(&o)
		}
		if o.timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, o.timeout, ErrTimeout)
			defer cancel()
		}
	}
	adapted, h, err := FromPorcupine(ctx, m, ops)
	if err != nil {
		return Result{}, err
	}
	c := porcupineCheckers.Get().(*Checker[any, PorcupineInput, any])
	if len(h) < parallelCalls {
		defer porcupineCheckers.Put(c)
	}
	return c.init(adapted, opts).Check(ctx, h)
}

// porcupineCheckers saves a good part of the time that a short history takes.
var porcupineCheckers = sync.Pool{New: func() any { return new(Checker[any, PorcupineInput, any]) }}
