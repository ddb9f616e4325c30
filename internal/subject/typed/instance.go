package typed

import (
	"context"
	"errors"

	"github.com/unravel-go/unravel/internal/sim"
)

type output[O any] struct {
	value   O
	unknown bool
}

type instance[Sys, S, I, O any] struct {
	*script[Sys, S, I, O]
	sys     Sys
	outputs []output[O]
}

func (*instance[Sys, S, I, O]) Skip(int) bool { return false }

func (*instance[Sys, S, I, O]) Returned(int) {}

func (*instance[Sys, S, I, O]) Unblock() {}

func (inst *instance[Sys, S, I, O]) Do(n int) error {
	ctx := context.Background()
	if inst.env.Stress {
		// Half, so that a call that heeds it is not taken for a deadlock.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, inst.env.Timeout/2)
		defer cancel()
	}
	// Generic code has hooks, so nothing shared is touched while unmuted.
	do, sys, in := inst.program.Do, inst.sys, inst.inputs[n]
	sim.Unmute()
	out, err := do(ctx, sys, in)
	sim.Mute()
	if errors.Is(err, ErrUnknown) || errors.Is(err, context.DeadlineExceeded) || err != nil && sim.Harmed() {
		inst.outputs[n].unknown = true
		return nil
	}
	inst.outputs[n].value = out
	return err
}

func (inst *instance[Sys, S, I, O]) Result(n int) string {
	if inst.outputs[n].unknown {
		return inst.Describe(n) + ", result unknown"
	}
	return inst.program.Model.Format(inst.inputs[n], inst.outputs[n].value)
}

func (inst *instance[Sys, S, I, O]) Invariant() error { return apply(inst.program.Invariant, inst.sys) }

func (inst *instance[Sys, S, I, O]) Cleanup() error { return apply(inst.program.Cleanup, inst.sys) }

func apply[Sys any](f func(Sys) error, sys Sys) error {
	if f == nil {
		return nil
	}
	sim.Unmute()
	err := f(sys)
	sim.Mute()
	return err
}
