package ess

import (
	"fmt"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A converter copies what a target returns, which the target may go on to
// change, and keeps the first error.
type converter struct{ err error }

func (c *converter) value(what string, x Node) value.Value {
	v, err := value.From(x)
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("%s is not JSON: %w", what, err)
	}
	return v
}

func (c *converter) object(what string, m map[string]Node) value.Value {
	if m == nil {
		return value.Value{}
	}
	return c.value(what, m)
}

func (c *converter) events(events []ObservedEvent) []interp.Event {
	converted := make([]interp.Event, len(events))
	for i, e := range events {
		converted[i] = interp.Event{Name: e.Event, Payload: c.object(e.Event, e.Payload)}
	}
	return converted
}

func commandAnswer(r CommandResult) (*interp.Answer, error) {
	var c converter
	answer := &interp.Answer{
		NotGranted: r.NotGranted, Outcome: r.Outcome, Error: r.Error, Events: c.events(r.DirectEvents),
		ErrorPayload: c.object("the error's payload", r.ErrorPayload), Response: c.object("the response", r.Response),
	}
	return answer, c.err
}

func viewAnswer(v *ir.View, r ViewResult) (*interp.Answer, error) {
	var c converter
	answer := &interp.Answer{NotGranted: r.NotGranted, Rows: make([][]value.Value, len(r.Rows))}
	width := len(v.Fields)
	cells := make([]value.Value, len(r.Rows)*width)
	for i, row := range r.Rows {
		answer.Rows[i] = cells[i*width : (i+1)*width]
		for j, f := range v.Fields {
			answer.Rows[i][j] = c.value(f.Name, row[f.Name])
		}
	}
	if r.Total != nil {
		answer.Total = c.value("the total", *r.Total)
	}
	return answer, c.err
}

// mapOrNil is for a map that a request leaves nil when there is nothing in it.
func mapOrNil(object value.Value) map[string]Node {
	if len(object.Keys()) == 0 {
		return nil
	}
	return object.Map()
}
