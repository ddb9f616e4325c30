package explore

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/unravel-go/unravel/internal/run/function"
	"github.com/unravel-go/unravel/internal/subject"
)

// Func returns a subject that runs f, which starts goroutines of its own, under many
// schedules. An execution fails if f fails t, never returns, or leaves a goroutine
// behind. All that f uses should be made anew within it.
func Func(f func(t *T)) Subject { return funcSubject(f) }

type funcSubject func(*T)

func (f funcSubject) subject() (subject.Subject, error) {
	if f == nil {
		return nil, errors.New("Func needs a function, not nil")
	}
	return subject.OfFunction(function.WithState(func(state *function.State) { f(&T{state}) })), nil
}

// A T is to one execution of a [Func] what a testing.T is to a test, and serves
// assertion libraries such as testify. Every method may be called from any goroutine.
// What it logs is shown only with a failure.
type T struct{ state *function.State }

// Log formats its arguments as fmt.Println does, and logs them.
func (t *T) Log(args ...any) { t.state.Log(false, func() string { return fmt.Sprintln(args...) }) }

// Logf formats its arguments as fmt.Printf does, and logs them.
func (t *T) Logf(format string, args ...any) {
	t.state.Log(false, func() string { return fmt.Sprintf(format, args...) })
}

// Error is like Log, and fails the execution.
func (t *T) Error(args ...any) { t.state.Log(true, func() string { return fmt.Sprintln(args...) }) }

// Errorf is like Logf, and fails the execution.
func (t *T) Errorf(format string, args ...any) {
	t.state.Log(true, func() string { return fmt.Sprintf(format, args...) })
}

// Fatal is like Error, and ends the calling goroutine.
func (t *T) Fatal(args ...any) {
	t.Error(args...)
	runtime.Goexit()
}

// Fatalf is like Errorf, and ends the calling goroutine.
func (t *T) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	runtime.Goexit()
}

// Fail fails the execution.
func (t *T) Fail() {
	if !t.Failed() {
		t.Error("failed")
	}
}

// FailNow fails the execution, and ends the calling goroutine.
func (t *T) FailNow() {
	t.Fail()
	runtime.Goexit()
}

// Failed reports whether the execution has failed.
func (t *T) Failed() bool { return t.state.Failed() }

// Helper marks the calling function as one whose lines the log does not name.
func (t *T) Helper() {
	var pc [1]uintptr
	runtime.Callers(2, pc[:])
	t.state.Helper(pc[0])
}

// Cleanup has f called when the function has returned, before the check for leaks.
// The last one registered is called first.
func (t *T) Cleanup(f func()) { t.state.Cleanup(f) }

// Context returns a context that is cancelled just before the clean-ups are called.
func (t *T) Context() context.Context { return t.state.Context() }
