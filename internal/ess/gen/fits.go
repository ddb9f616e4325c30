package gen

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// Fits says why a step is not one that a client of the specification could send,
// or returns nil. A saved step stops fitting when the specification changes.
func (g *Generator) Fits(st Step) error {
	call, err := st.Call(g.Spec)
	if err != nil {
		return err
	}
	if !st.NoInput {
		err = recordFits(call.Fields(), st.Input)
	}
	if err == nil && call.Deliver != nil {
		err = recordFits(call.Deliver.Context, st.Context)
	}
	if err == nil {
		err = senderFits(&st, call)
	}
	if err == nil && call.Command != nil {
		err = g.commandFits(&st, call.Command)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", st.Name(), err)
	}
	return nil
}

func recordFits(fields ir.Fields, object value.Value) error {
	for _, key := range object.Keys() {
		if fields.Get(key) == nil {
			return ir.Unknown("field", key, ir.Names(fields))
		}
	}
	for _, f := range fields {
		if v := object.Get(f.Name); v.Kind() == value.Fixture && v.FixtureName() != f.Fixture {
			return fmt.Errorf("%s is not the fixture %s", f.Name, v.FixtureName())
		}
	}
	return fields.Check(object)
}

func senderFits(st *Step, call *interp.Call) error {
	switch {
	case st.Actor == "" && slices.ContainsFunc(call.Actors(), func(a *ir.Actor) bool { return !a.System }):
		return errors.New("it now needs an actor")
	case st.Actor == "":
		return nil
	case call.Actor == nil || call.Actor.System || !call.Granted():
		return fmt.Errorf("%s may not send it", st.Actor)
	case call.Command != nil:
		return recordFits(call.Actor.Attributes, st.Caller)
	}
	return nil
}

func (g *Generator) commandFits(st *Step, cmd *ir.Command) error {
	forced := cmd.Outcome(st.Force)
	switch {
	case !slices.Contains(g.commands, cmd):
		return errors.New(Excluded(cmd.Outcomes[0]))
	case st.NoInput && cmd.InputAbsent == nil:
		return errors.New("it has no input_absent outcome")
	case st.Force != "" && (forced == nil || forced.External == ""):
		return fmt.Errorf("it has no external outcome %q", st.Force)
	case !cmd.Awaited && st.Input.Contains(value.Value.Open):
		return errors.New("the system no longer sends it itself")
	}
	return nil
}
