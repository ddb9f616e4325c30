package linearize

import (
	"errors"
	"runtime/debug"

	"github.com/anishathalye/porcupine"
)

// A halt is the panic that unwinds a search whose budget is spent.
type halt struct{ cause error }

// errGoexit is the PanicError.Value of a model that ended its goroutine.
var errGoexit = errors.New("it called runtime.Goexit, as t.Fatal does, on a goroutine of the checker")

// rescue, when deferred, turns a halt or a panic of the model into *err.
func rescue(err *error) {
	if v := recover(); v != nil {
		*err = errorOf(v)
	}
}

// errorOf must be called while the stack is being unwound for v.
func errorOf(v any) error {
	if h, ok := v.(halt); ok {
		return h.cause
	}
	return &PanicError{Value: v, Stack: debug.Stack()}
}

// aside runs f, which may call ask, on a goroutine of its own, and halts if it or
// the model failed. If the model ends porcupine's goroutine, porcupine waits for
// ever, and that must not be the caller's fate.
func (s *search[S, I, O]) aside(f func() bool) bool {
	answer := make(chan bool, 2) // guard may send too
	s.answer, s.fault = answer, nil
	go func() {
		var ok, returned bool
		defer func() { answer <- ok }()
		defer s.guard(&returned)
		ok = f()
		returned = true
	}()
	ok := <-answer
	if s.fault != nil {
		panic(halt{s.fault})
	}
	return ok
}

// ask has porcupine check ops, and halts if a function of m failed. Each one that
// calls the model must defer guard, and its step must refuse all once s.fault is set.
func (s *search[S, I, O]) ask(m *porcupine.Model, ops []porcupine.Operation) bool {
	// With no timeout and one partition, porcupine calls m from one goroutine, and
	// waits for that.
	ok := porcupine.CheckOperations(*m, ops)
	if s.fault != nil {
		panic(halt{s.fault})
	}
	return ok
}

// guard, when deferred within aside, puts a halt or a failure of the
// model in s.fault. Its caller sets *returned as the last thing that it does.
func (s *search[S, I, O]) guard(returned *bool) {
	if *returned {
		return
	}
	if v := recover(); v != nil {
		s.fault = errorOf(v)
		return
	}
	s.fault = errorOf(errGoexit)
	s.answer <- false
}
