package ess_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
	"github.com/unravel-go/unravel/model/spec"
)

// In crowdSpec, any of the guests that were invited may have come by the time of a count.
const crowdSpec = `
format: ess/27
system: crowd
version: v1
domain: crowd.hall
entities:
  - name: crowd.hall.Guest
    identity: &name {name: name, type: String}
    lifecycle: {initial: In, states: [In], terminal: [In]}
errors: [{name: crowd.hall.No}]
events: [{name: crowd.hall.Invited, fields: [*name]}, {name: crowd.hall.Came, fields: [*name]}]
commands:
  - name: crowd.hall.Invite
    input: [*name]
    outcomes:
      - {name: full, when_related: {entity: crowd.hall.Guest, where: state == In, count: {gte: 900}}, error: crowd.hall.No}
      - {name: invited, emits: [crowd.hall.Invited], payload: {crowd.hall.Invited: {name: input.name}}}
  - name: crowd.hall.Come
    input: [*name]
    outcomes:
      - {name: in-already, existing_instance: true, error: crowd.hall.No}
      - name: came
        creates: crowd.hall.Guest
        instance: name
        emits: [crowd.hall.Came]
        payload: {crowd.hall.Came: {name: input.name}}
bindings:
  - id: come
    when: {event: crowd.hall.Invited}
    invoke: {command: crowd.hall.Come}
    mapping: {name: event.name}
    delivery: at_most_once
    on_failure: drop
`

func TestAModelThatCannotJudgeGivesNoVerdict(t *testing.T) {
	s := inline(t, crowdSpec)
	var history linearize.History[spec.Call, spec.Answer]
	for i := range 20 {
		input := object{"name": strings.Repeat("a", i+1)}
		call := must(s.Call("crowd.hall.Invite", input))
		invited := spec.Result{Outcome: "invited", Events: []spec.Event{{Name: "crowd.hall.Invited", Payload: input}}}
		history = append(history, linearize.Call[spec.Call, spec.Answer]{
			Input: call, Output: must(call.Answer(invited)), Start: int64(2 * i), End: int64(2*i + 1),
		})
	}
	result, err := linearize.Check(t.Context(), s.Model(), history)
	if err != nil || result.Verdict != linearize.Unknown || !errors.Is(result.Cause, model.ErrCannotJudge) {
		t.Errorf("got %v, with error %v", result, err)
	}
}
