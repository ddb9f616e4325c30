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

// ask has porcupine check ops, and halts if a function of m failed. Each one that
// calls the model must defer guard, and refuse all once s.fault is set.
//
// With no timeout and one partition, porcupine calls m from one goroutine of its
// own, and waits for that. If the model ends that goroutine, the wait never ends.
// So it is left to another goroutine, which is then lost.
func (s *search[S, I, O]) ask(m *porcupine.Model, ops []porcupine.Operation) bool {
	outer, answer := s.answer, make(chan bool)
	s.answer = answer
	go func() { answer <- porcupine.CheckOperations(*m, ops) }()
	ok := <-answer
	s.answer = outer
	if s.fault != nil {
		panic(halt{s.fault})
	}
	return ok
}

// guard, when deferred on porcupine's goroutine, puts a halt or a failure of the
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
