package linearize

import (
	"context"

	"github.com/unravel-go/unravel/model"
)

// ConfirmsReduced reports whether porcupine finds a reduced history illegal up to the call.
func ConfirmsReduced[S, I, O any](ctx context.Context, m model.Model[S, I, O], h History[I, O], call int) bool {
	c, culprit := NewChecker(m), moment{h[call].End, int32(call)}
	_, _ = c.begin(ctx, h)
	confirmed, _ := c.confirmReduced(h, callsUpTo(h, nil, culprit), culprit)
	return confirmed
}

// Windows makes even a short history go through windows, with the given
// distance between checkpoints and the given first effort.
func Windows(stride int32, effort int) Option {
	return func(o *options) { o.stride, o.effort, o.long = stride, effort, 0 }
}

// ManyOverlap gives even a history of one client the search that is meant for many.
func ManyOverlap(o *options) { o.fewOverlapping = 0 }
