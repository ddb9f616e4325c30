package ess

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
)

func (r *runner) await(st *suite.Step) error {
	var term suite.Term
	if err := suite.Strict(st.Instance, &term); err != nil {
		return unimplemented("the instance has " + err.Error())
	}
	within, ok := ir.ParsePeriod(st.Within)
	if !ok && st.Within != "" {
		return fmt.Errorf("the bound %q is not written like PT5S", st.Within)
	}
	instance, errInstance := r.resolve(term)
	stated, errInput := r.resolveAll(st.Input)
	if err := errors.Join(errInstance, errInput, r.count(st.Unpublished)); err != nil {
		return err
	}
	answer, err := awaitOutcome(r.target, AwaitRequest{
		Command: st.Command, Instance: instance.Go(), Within: within, Compared: slices.Sorted(maps.Keys(stated)),
		Correlation: r.correlation,
	})
	owed, bound := st.Step == "await_outcome", int64(within)*1000
	switch {
	case err != nil:
		return err
	case owed && !answer.Reached:
		return violationf("the system did not send %s for %v", st.Command, instance)
	case !owed && answer.Reached:
		return violationf("the system sent %s for %v, which it must not", st.Command, instance)
	case within > 0 && answer.ElapsedMillis == nil:
		return violationf("the answer does not say how much of the bound %s passed", st.Within)
	case within > 0 && (owed && *answer.ElapsedMillis > bound || !owed && *answer.ElapsedMillis < bound):
		return violationf("the answer came after %d ms, and the bound is %s", *answer.ElapsedMillis, st.Within)
	case !owed:
		return r.unpublished(st.Unpublished)
	}
	var c converter
	r.oneTime = st.OneTime
	r.awaited = c.object("the input", answer.Input)
	if st.Identity.Text() != "" {
		stated[st.Identity.Text()] = instance
	}
	what := "the input of " + st.Command
	return errors.Join(c.err, r.took(st.Command, r.awaited, answer.Result), stated.differ(what, r.awaited),
		checkShape(what, st.Shape, r.awaited))
}
