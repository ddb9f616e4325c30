package interp

import (
	"cmp"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// Format writes the call for a report, with values renamed as by
// [value.Value.Format]. It leaves out absent and unknown inputs.
func (c *Call) Format(rename func(value.Value) string) string {
	var name string
	switch {
	case c.Command != nil:
		name = c.Command.Short()
	case c.View != nil:
		name = c.View.Short()
	case c.Establish != nil:
		name = "establish " + c.Establish.Short()
	case c.Deliver != nil:
		name = "deliver " + c.Deliver.Event.Short()
	default:
		return "invocations by " + c.Observe.Name
	}
	fields, actors := c.Fields(), c.Actors()
	var args []string
	for i, v := range c.Input {
		if !v.IsAbsent() && v.Kind() != value.Unknown {
			args = append(args, fields[i].Name+": "+v.Format(rename))
		}
	}
	if c.NoInput {
		args = []string{"no input"}
	}
	text := name + "(" + strings.Join(args, ", ") + ")"
	if c.Actor != nil && (len(actors) > 1 || !c.Granted() || len(c.Caller.Keys()) > 0) {
		text += " as " + c.Actor.Short()
	}
	if len(c.Caller.Keys()) > 0 {
		text += c.Caller.Format(rename)
	}
	if c.Deliver != nil {
		text += " with the context " + c.Context.Format(rename)
	}
	return text
}

// Format writes the answer to call for a report. It shows those fields of
// events that the input does not.
func (a *Answer) Format(call *Call, rename func(value.Value) string) string {
	switch {
	case a.NotGranted:
		return "not granted"
	case a.Failed != "":
		return "error: " + a.Failed
	case call.Establish != nil:
		return "stored"
	case call.Deliver != nil:
		return "delivered"
	case call.Observe != nil && a.Outcome != "":
		return a.Outcome
	case call.Observe != nil:
		inputs := make([]value.Value, len(a.Rows))
		for i, record := range a.Rows {
			inputs[i] = call.Observe.Command.Input.Object(record)
		}
		return value.OfList(inputs).Format(rename)
	case call.View != nil:
		rows := make([]value.Value, len(a.Rows))
		for i, record := range a.Rows {
			rows[i] = record[0]
			if !a.Bare {
				rows[i] = call.View.Fields.Object(record)
			}
		}
		return value.OfList(rows).Format(rename)
	}
	var news []value.Member
	for _, payload := range append([]Event{{Payload: a.ErrorPayload}, {Payload: a.Response}}, a.Events...) {
		for i, key := range payload.Payload.Keys() {
			v, f := payload.Payload.Items()[i], call.Command.Input.Get(key)
			if f == nil || call.NoInput || !value.Same(v, call.Input[f.Index]) {
				news = append(news, value.Member{Key: key, Value: v})
			}
		}
	}
	text := cmp.Or(a.Outcome, "no outcome")
	if a.Bare && !a.Created.IsAbsent() {
		return text + " " + a.Created.Format(rename)
	} else if len(news) > 0 {
		return text + " " + value.OfObject(news).Format(rename)
	}
	return text
}
