package linearize

import (
	"slices"
	"sync/atomic"
)

// A Recorder records a history from any number of goroutines. It takes no
// lock, so no call waits for another. The zero value is ready to use, and must
// not be copied after use.
//
// Its clock is a counter, which unlike the system's never gives two events the
// same time and never goes back.
type Recorder[I, O any] struct {
	clock  atomic.Int64
	latest atomic.Pointer[Pending[I, O]]
}

// A Pending is a call that has begun. At most one of End and Discard may be
// called, once. With neither, the call timed out.
type Pending[I, O any] struct {
	recorder *Recorder[I, O]
	previous *Pending[I, O]
	client   int
	start    int64
	input    I
	output   O
	end      atomic.Int64 // zero until the output is set
}

const discarded = -1

// Begin records the start of a call. Make the call after Begin returns. The
// input is kept as it is, and must not be changed.
func (r *Recorder[I, O]) Begin(client int, in I) *Pending[I, O] {
	p := &Pending[I, O]{recorder: r, client: client, input: in, start: r.clock.Add(1)}
	for {
		p.previous = r.latest.Load()
		if r.latest.CompareAndSwap(p.previous, p) {
			return p
		}
	}
}

// End records the result of the call, which must not be changed afterwards.
func (p *Pending[I, O]) End(out O) {
	p.mustBeOpen()
	p.output = out
	p.end.Store(p.recorder.clock.Add(1))
}

// Discard leaves the call out of the history. It is only for a call that is
// certain to have had no effect. If in doubt, leave the call to time out.
func (p *Pending[I, O]) Discard() {
	p.mustBeOpen()
	p.end.Store(discarded)
}

func (p *Pending[I, O]) mustBeOpen() {
	if p.end.Load() != 0 {
		panic("linearize: the call has already ended")
	}
}

// History returns the calls so far, roughly in the order of their starts. It
// may be called while calls are in flight, and marks those as timed out.
func (r *Recorder[I, O]) History() History[I, O] {
	// A result from after now could show the effect of a call that begins too
	// late to be in the list.
	now := r.clock.Load()
	latest, n := r.latest.Load(), 0
	for p := latest; p != nil; p = p.previous {
		n++
	}
	h := make(History[I, O], 0, n)
	for p := latest; p != nil; p = p.previous {
		c := Call[I, O]{Client: p.client, Input: p.input, Start: p.start}
		switch end := p.end.Load(); {
		case end == discarded || p.start > now:
			continue
		case end == 0 || end > now:
			c.TimedOut = true
		default:
			c.Output, c.End = p.output, end
		}
		h = append(h, c)
	}
	slices.Reverse(h)
	return h
}
