package linearize

import (
	"fmt"
	"math"
)

// A Call is one call in a history, with input I and output O.
//
// Start and End are on any clock that all callers share. A call precedes
// another if its End is less than the other's Start; equal times are
// concurrent.
type Call[I, O any] struct {
	// Client says who made the call. It appears in reports and has no bearing
	// on the verdict.
	Client int
	Input  I
	Output O
	Start  int64
	End    int64
	// TimedOut marks a call whose result is not known. It takes effect once,
	// at any time after Start, or never. Output and End are ignored.
	TimedOut bool
}

// A History is the calls of an execution, in any order. Leave out calls that
// are known to have had no effect, such as one that a server refused.
type History[I, O any] []Call[I, O]

// validate counts the calls that have a result, and rejects a history that
// cannot have happened or that the model has no means to judge.
func (h History[I, O]) validate(hasEffect bool) (completed int, err error) {
	if len(h) >= math.MaxInt32 {
		return 0, fmt.Errorf("the history has %d calls; the limit is %d", len(h), math.MaxInt32-1)
	}
	for i := range h {
		switch c := &h[i]; {
		case c.TimedOut && !hasEffect:
			return 0, fmt.Errorf("call %d timed out, and the model has no Effect to say what it may have done", i)
		case c.TimedOut:
		case c.End < c.Start:
			return 0, fmt.Errorf("call %d ends at %d, before it starts at %d", i, c.End, c.Start)
		default:
			completed++
		}
	}
	return completed, nil
}
