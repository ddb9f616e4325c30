package linearize

import (
	"errors"
	"runtime/debug"

	"github.com/unravel-go/unravel/model"
)

// A halt is the panic that unwinds a search whose budget is spent.
type halt struct{ cause error }

// errGoexit is the PanicError.Value of a model that ended its goroutine.
var errGoexit = errors.New("it called runtime.Goexit, as t.Fatal does, on a goroutine of the checker")

// recoverInto, when deferred, turns a halt or a panic of the model into *err.
func recoverInto(err *error) {
	if v := recover(); v != nil {
		*err = errorOf(v)
	}
}

// errorOf must be called while the stack is being unwound for v.
func errorOf(v any) error {
	if h, ok := v.(halt); ok {
		return h.cause
	}
	if err, ok := v.(error); ok && errors.Is(err, model.ErrCannotJudge) {
		return err
	}
	return &PanicError{Value: v, Stack: debug.Stack()}
}
