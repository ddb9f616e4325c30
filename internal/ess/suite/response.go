package suite

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// responseOf describes the response of a command. The outcome may be nil.
func responseOf(cmd *ir.Command, o *ir.Outcome) *Response {
	r := &Response{Command: cmd.Name, Contract: ir.NewContract(cmd.Response)}
	if o != nil {
		r.Outcome = &OutcomeName{cmd.Name, o.Name}
	}
	if cmd.OpenResponse {
		r.Undeclared = "ignored"
	}
	return r
}

// expectResponse checks that the last command returned a response with these values.
func (s *script) expectResponse(cmd *ir.Command, o *ir.Outcome, values map[string]value.Value) {
	r := responseOf(cmd, o)
	r.Expected = values
	s.add(Step{Step: "expect_direct_response", Response: r})
}

// expectResponseOf checks all that an outcome promises of its response.
func (s *script) expectResponseOf(o *ir.Outcome) {
	if o.Returns || len(o.Command.Response) > 0 && (o.Retained || o.Replays != nil) {
		s.expectResponse(o.Command, o, map[string]value.Value{})
	}
	if o.Replays != nil && len(o.Command.Response) > 0 {
		s.add(Step{Step: "expect_same_response"})
	}
	for _, e := range o.Emits {
		mappings := map[string]string{}
		var targets ir.Fields
		for i, src := range e.Sources {
			if src != nil && src.Kind == ir.Response && !src.Converted {
				mappings[e.Fields[i].Name], targets = src.Name, append(targets, e.Fields[i])
			}
		}
		if len(targets) > 0 && !e.Each {
			r := responseOf(o.Command, o)
			r.Contract = ir.NewContract(slices.Concat(o.Command.Response, targets))
			r.Fields, r.Targets = r.Fields[:len(o.Command.Response)], r.Fields[len(o.Command.Response):]
			r.Event, r.Mappings = e.Name, mappings
			s.add(Step{Step: "expect_response_payload", Response: r})
		}
	}
}

// disclosure returns a script that is issued one-time values, and then looks for
// them in a second answer, in every view and among all events.
func (s *synthesis) disclosure(path []gen.Move) *script {
	sc := s.checked(path)
	if sc == nil {
		return nil
	}
	last := path[len(path)-1]
	if m, ok := s.Again(path); ok {
		sc.act(&m)
		sc.expectAnswer(&m)
		last = m
	}
	for _, v := range s.Spec.Views {
		if read, ok := s.ReadAfter(path, v); ok {
			sc.expectRows(read, last.After)
		}
	}
	sc.add(Step{Step: "expect_undisclosed", Unpublished: ir.Names(s.Spec.Events)})
	return sc
}

// oneTime names the one-time fields of an outcome, which may be nil.
func oneTime(o *ir.Outcome) []string {
	if o == nil {
		return nil
	}
	return ir.Names(o.OneTime)
}
