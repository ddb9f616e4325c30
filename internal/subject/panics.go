package subject

import "github.com/unravel-go/unravel/internal/report"

// A PanicJudge is a Script for which a panic can be a legal way for an execution to end.
type PanicJudge interface {
	// ExpectsPanic reports whether the model panics as the finding says, after the calls of
	// the history. The call that panicked, and those that the panic cut short, are pending.
	ExpectsPanic(f *Finding, h *History, inst Instance) (bool, error)
}

// expectedPanic reports whether f is a panic that the script allows.
func (x *execution) expectedPanic(f *Finding) (bool, error) {
	judge, ok := x.script.(PanicJudge)
	if !ok || f == nil || f.Kind != report.Panic || !x.made.Load() {
		return false, nil
	}
	return judge.ExpectsPanic(f, &x.history, x.instance)
}
