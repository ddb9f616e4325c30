package linearize

import (
	"errors"
	"fmt"
)

// A Verdict says whether a history is linearizable.
type Verdict int

const (
	// Unknown means that the check ended before it could tell.
	Unknown Verdict = iota
	// Ok means that some order of the calls is legal.
	Ok
	// Illegal means that no order of the calls is legal.
	Illegal
)

// String returns "unknown", "ok" or "illegal".
func (v Verdict) String() string {
	switch v {
	case Ok:
		return "ok"
	case Illegal:
		return "illegal"
	}
	return "unknown"
}

// The causes of an [Unknown] verdict, besides that of a context.
var (
	ErrTimeout = errors.New("out of time")
	ErrMemory  = errors.New("out of memory")
)

// A Result is the outcome of a check.
type Result struct {
	Verdict Verdict
	// Cause says why the check ended early: [ErrTimeout], [ErrMemory] or the
	// cause of the context. It is nil if the check ran to its end.
	Cause error
	// Completed and TimedOut count the calls with and without a result. If
	// none completed, the history is Ok and that shows nothing.
	Completed, TimedOut int
}

// String says in one line what was checked and what came of it.
func (r Result) String() string {
	calls := fmt.Sprintf("%d calls", r.Completed+r.TimedOut)
	if r.Completed+r.TimedOut == 1 {
		calls = "1 call"
	}
	if r.TimedOut > 0 {
		calls += fmt.Sprintf(", %d timed out", r.TimedOut)
	}
	switch {
	case r.Verdict == Illegal:
		return fmt.Sprintf("not linearizable (%s)", calls)
	case r.Verdict == Unknown && r.Cause != nil:
		return fmt.Sprintf("unknown: %v (%s)", r.Cause, calls)
	case r.Verdict == Unknown:
		return "unknown"
	case r.Completed == 0:
		return fmt.Sprintf("nothing to check: no call has a result (%s)", calls)
	}
	return fmt.Sprintf("linearizable (%s)", calls)
}

// A PanicError reports that a function of the model panicked, or ended a
// goroutine other than the caller's with runtime.Goexit.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // the stack of the goroutine that panicked
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("the model panicked: %v", e.Value)
}
