package ess_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
)

// relaySpec has a binding that changes no row, a response and an eventual view.
const relaySpec = `
format: ess/27
system: relay
version: v1
domain: relay.post
entities:
  - name: relay.post.Letter
    identity: &id {name: id, type: String}
    fields: [&to {name: to, type: String}]
    lifecycle: {initial: Sent, states: [Sent], terminal: [Sent]}
events:
  - {name: relay.post.Sent, fields: [*id, *to, &from {name: from, type: String}]}
  - {name: relay.post.Rung}
commands:
  - name: relay.post.Send
    input: [*to, *from]
    response: [*id, {name: postage, type: Integer}]
    outcomes:
      - name: sent
        returns: true
        creates: relay.post.Letter
        instance: id
        sets: {to: input.to}
        emits: [relay.post.Sent]
        payload: {relay.post.Sent: {id: {response: id}, to: input.to, from: input.from}}
  - name: relay.post.Ring
    input: [{name: door, type: String}]
    outcomes: [{name: rung, emits: [relay.post.Rung]}]
views:
  - {name: relay.post.Letters, source: relay.post.Letter, consistency: eventual, fields: [*id, *to]}
bindings:
  - id: ring
    when: {event: relay.post.Sent}
    invoke: {command: relay.post.Ring}
    mapping: {door: event.to}
    delivery: at_most_once
    on_failure: drop
`

// A relay counts its reads, and the rows that they show, in tally.
type relay struct {
	base
	letters []ess.Row
	rings   []ess.Invocation
	tally   *struct{ reads, rows int }
}

func newRelay(fault string) *relay {
	return &relay{base: base{fault: fault, domain: "relay.post."}, tally: new(struct{ reads, rows int })}
}

func (r *relay) ExecuteCommand(q ess.CommandRequest) (ess.CommandResult, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if short(q.Command) == "Ring" {
		return r.accept("rung", "Rung", nil)
	}
	id, to, from := "L"+strconv.Itoa(len(r.letters)), q.Input["to"], q.Input["from"]
	r.letters = append(r.letters, ess.Row{"id": id, "to": to})
	result, err := r.accept("sent", "Sent", object{"id": id, "to": to, "from": from})
	result.Response = object{"id": id, "postage": 2}
	doors := []ess.Node{to}
	switch r.fault {
	case "has no response":
		result.Response = nil
	case "responds with another id":
		result.Response["id"] = "L"
	case "responds with text for a number":
		result.Response["postage"] = "two"
	case "responds with more":
		result.Response["cost_to_us"] = 1
	case "rings at the sender's":
		doors[0] = from
	case "never rings":
		doors = nil
	case "rings only for the first":
		doors = doors[:max(0, 2-len(r.letters))]
	case "rings twice":
		doors = append(doors, to)
	}
	for _, door := range doors {
		r.rings = append(r.rings, ess.Invocation{Command: "relay.post.Ring", Input: object{"door": door}})
		r.log = append(r.log, ess.ObservedEvent{Event: "relay.post.Rung"})
	}
	return result, err
}

func (r *relay) ObserveInvocations(ess.InvocationObservationRequest) ([]ess.Invocation, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.rings), nil
}

func (r *relay) QueryView(ess.ViewRequest) (ess.ViewResult, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	rows := slices.Clone(r.letters)
	if r.has("shows two letters at most") {
		rows = rows[:min(2, len(rows))]
	}
	r.tally.reads++
	r.tally.rows += len(rows)
	return ess.ViewResult{Rows: rows}, nil
}

func TestResponsesAndBindingsAreChecked(t *testing.T) {
	s := inline(t, relaySpec)
	owed := suite.Synthesize(gen.New((*ir.Handle)(s).Spec()))
	for _, fault := range []string{
		"", "has no response", "responds with another id", "responds with text for a number", "responds with more",
		"rings at the sender's", "never rings", "rings only for the first", "rings twice",
	} {
		t.Run(fault, func(t *testing.T) {
			newTarget := func() ess.Target { return newRelay(fault) }
			needsHistory := fault == "rings only for the first" || fault == "rings twice"
			if got := ess.Fails(owed, newTarget); got != (fault != "") && !needsHistory {
				t.Errorf("the suite fails: %v", got)
			}
			if got := explored(t, s, newTarget, ess.ExploreOptions{Seeds: 5}).Failure; (got != nil) != (fault != "") {
				t.Errorf("sequences give %v", got)
			}
		})
	}
}

func TestSubjectsCheckBindings(t *testing.T) {
	s := inline(t, relaySpec)
	for _, fault := range []string{"", "rings at the sender's", "never rings", "rings only for the first"} {
		t.Run(fault, func(t *testing.T) {
			subject := ess.Subject(s, func() ess.Target { return newRelay(fault) }, ess.Inject())
			got := explore.Find(t, subject, explore.Seed(1), explore.Scenarios(20)).Failure
			if (got != nil) != (fault != "") {
				t.Errorf("got %v", got)
			}
		})
	}
}

// tallied explores a relay, and returns how much was read of it.
func tallied(t *testing.T, fault string, opts ess.ExploreOptions) (result ess.ExploreResult, reads, rows int) {
	t.Helper()
	tally := newRelay("").tally
	result = explored(t, inline(t, relaySpec), func() ess.Target {
		r := newRelay(fault)
		r.tally = tally
		return r
	}, opts)
	return result, tally.reads, tally.rows
}

func TestRowsReadGrowLinearlyWithSteps(t *testing.T) {
	_, _, few := tallied(t, "", ess.ExploreOptions{Seeds: 2, Steps: 200})
	_, _, many := tallied(t, "", ess.ExploreOptions{Seeds: 2, Steps: 2000})
	if many > 12*few {
		t.Errorf("200 steps read %d rows, and 2000 read %d", few, many)
	}
}

// Each read that finds a view behind is followed by a sleep, so reads stand for time.
func TestShrinkingWaitsLittleForAViewThatNeverCatchesUp(t *testing.T) {
	result, reads, _ := tallied(t, "shows two letters at most", ess.ExploreOptions{})
	if f := result.Failure; f == nil || len(f.Trace) != 4 || !strings.Contains(f.Message, "the view lacks") ||
		reads > 2000 {
		t.Errorf("%d reads gave %v", reads, f)
	}
}
