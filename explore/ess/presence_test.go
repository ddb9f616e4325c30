package ess_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/model/spec"
)

const notesSpec = `
format: ess/31
system: notes
version: v1
domain: notes.pad
types:
  - name: notes.pad.Tag
    kind: struct
    fields: [&colour {name: colour, type: Optional<Boolean>, presence: null_when_absent}]
entities:
  - name: notes.pad.Note
    identity: {name: id, type: Integer}
    fields: [*colour]
    lifecycle: {initial: Open, states: [Open], terminal: [Open]}
events:
  - name: notes.pad.Written
    fields:
      - {name: id, type: Integer}
      - *colour
      - &due {name: due, type: Optional<Boolean>, presence: omitted_when_absent}
      - &tags {name: tags, type: List<notes.pad.Tag>}
commands:
  - name: notes.pad.Write
    input: [*colour, *due, *tags]
    response: [*due]
    outcomes:
      - name: written
        creates: notes.pad.Note
        instance: id
        sets: {colour: input.colour}
        emits: [notes.pad.Written]
        payload: {notes.pad.Written: {id: {generated: true}, colour: input.colour, due: input.due, tags: input.tags}}
views:
  - name: notes.pad.Notes
    source: notes.pad.Note
    consistency: read_your_writes
    fields: [{name: id, type: Integer}, {name: colour, type: Optional<Boolean>}]
`

// A pad echoes its input, so it spells absent values as it was given them, until
// its fault respells one.
type pad struct {
	kiosk
	fault func(event, response, row map[string]ess.Node)
	rows  []ess.Row
}

func (p *pad) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	colour, spelled := r.Input["colour"]
	if !spelled {
		return ess.CommandResult{}, errors.New("the input lacks colour")
	}
	event, response, row := maps.Clone(r.Input), map[string]ess.Node{}, ess.Row{"id": len(p.rows), "colour": colour}
	event["id"] = len(p.rows)
	p.fault(event, response, row)
	p.rows = append(p.rows, row)
	written := ess.ObservedEvent{Event: "notes.pad.Written", Payload: event}
	return ess.CommandResult{Outcome: "written", Consistency: "now", Response: response,
		DirectEvents: []ess.ObservedEvent{written}}, nil
}

func (p *pad) QueryView(ess.ViewRequest) (ess.ViewResult, error) {
	return ess.ViewResult{Rows: p.rows}, nil
}

func omitNulls(m map[string]ess.Node) {
	maps.DeleteFunc(m, func(_ string, v ess.Node) bool { return v == nil })
}

func TestPresence(t *testing.T) {
	type object = map[string]ess.Node
	load := func(name string, data []byte) *spec.Spec {
		return must(spec.LoadFS(fstest.MapFS{name: {Data: data}}, name))
	}
	written := load("s.yaml", []byte(notesSpec))
	compiled := (*ir.Handle)(written).Spec()
	owed := must(suite.Parse(suite.Synthesize(gen.New(compiled)).JSON()))
	for _, c := range []struct {
		want    string
		inSuite bool
		fault   func(event, response, row object)
	}{
		{"", true, func(_, _, _ object) {}},
		{"in notes.pad.Written, colour is left out", true, func(e, _, _ object) { omitNulls(e) }},
		{"in notes.pad.Written, due is null", true, func(e, _, _ object) { due := e["due"]; e["due"] = due }},
		{"in notes.pad.Written, colour is left out", false, func(e, _, _ object) {
			for _, tag := range e["tags"].([]any) {
				omitNulls(tag.(object))
			}
		}},
		{"in the response, due is null", false, func(_, r, _ object) { r["due"] = nil }},
		{"in a row of notes.pad.Notes, colour is left out", false, func(_, _, row object) { omitNulls(row) }},
	} {
		newPad := func() ess.Target { return &pad{fault: c.fault} }
		for _, s := range []*spec.Spec{written, load("ir.json", compiled.JSON())} {
			got := complaints(must(ess.Explore(s, newPad, ess.ExploreOptions{Seeds: 5, Steps: 20})),
				ess.AssertOptions{})
			if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("Explore: got %q, want %q", got, c.want)
			}
		}
		if got := ess.Outcomes(owed, newPad); c.inSuite &&
			(!strings.Contains(fmt.Sprint(got), c.want) || (len(got) == 0) != (c.want == "")) {
			t.Errorf("the suite: got %q, want %q", got, c.want)
		}
	}
}
