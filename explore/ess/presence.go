package ess

import (
	"fmt"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// The model takes null and a missing key for the same, so a session checks their
// spelling itself, as answers arrive.

// checkAnswerPresence checks the payloads of an answer to cmd, which is nil if a row
// was established. Names that are not declared are left for the model to refuse.
func checkAnswerPresence(spec *ir.Spec, cmd *ir.Command, a *interp.Answer) error {
	for _, e := range a.Events {
		if event := ir.Find(spec.Events, e.Name); event != nil {
			if err := event.Fields.CheckPresence(e.Payload); err != nil {
				return fmt.Errorf("in %s, %w", e.Name, err)
			}
		}
	}
	// A target need not report the payload of an error, or a response that the
	// outcome does not promise.
	if refusal := ir.Find(spec.Errors, a.Error); refusal != nil && len(a.ErrorPayload.Members()) > 0 {
		if err := refusal.Fields.CheckPresence(a.ErrorPayload); err != nil {
			return fmt.Errorf("in %s, %w", a.Error, err)
		}
	}
	if cmd == nil {
		return nil
	}
	if o := cmd.Outcome(a.Outcome); o != nil && (o.Returns || !o.Refuses() && len(a.Response.Members()) > 0) {
		if err := cmd.Response.CheckPresence(a.Response); err != nil {
			return fmt.Errorf("in the response, %w", err)
		}
	}
	return nil
}

func checkRowPresence(v *ir.View, rows []Row) error {
	for _, row := range rows {
		object, err := value.From(row)
		if err == nil {
			err = v.Fields.CheckPresence(object)
		}
		if err != nil {
			return fmt.Errorf("in a row of %s, %w", v.Name, err)
		}
	}
	return nil
}
