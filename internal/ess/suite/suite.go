// Package suite reads and writes ESS's suite.json, and synthesizes the suite
// that a specification owes.
package suite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Suite is fixed scenarios, by id.
type Suite struct {
	Provenance Provenance           `json:"provenance"`
	Scenarios  map[string]*Scenario `json:"scenarios"`
	// Coverage is the suite's inventory, or nil. Reports repeat it as it is.
	Coverage map[string]any `json:"coverage,omitempty"`
}

// Provenance says which specification a suite came from.
type Provenance struct {
	SuiteVersion         string `json:"suite_version"`
	System               string `json:"system"`
	SpecificationVersion string `json:"specification_version"`
	SpecDigest           string `json:"spec_digest"`
	ContractDigest       string `json:"contract_digest"`
	InitialState         string `json:"scenario_initial_state,omitempty"`
}

// SetsOfEvents is the first version in which the claims of one event, after one
// command, must each be met by an occurrence of its own.
const SetsOfEvents = 44

// Version returns the N of "ess-conformance/N", or 0.
func (p Provenance) Version() int {
	digits, ok := strings.CutPrefix(p.SuiteVersion, "ess-conformance/")
	if n, err := strconv.Atoi(digits); ok && err == nil && n > 0 {
		return n
	}
	return 0
}

// A Scenario is steps that run against a new target.
type Scenario struct {
	Purpose string      `json:"purpose"`
	Steps   []Step      `json:"steps"`
	Source  []Reference `json:"source"`
	// Unreadable names what the scenario holds that this package does not know.
	Unreadable error `json:"-"`
}

// A Reference names a declaration that a scenario is about.
type Reference struct {
	Kind string      `json:"kind"`
	Name value.Value `json:"name"`
}

// A Step is an action or an expectation. Step says which members it has.
type Step struct {
	Step string `json:"step"`

	Binding string `json:"binding,omitempty"`
	Command string `json:"command,omitempty"`
	View    string `json:"view,omitempty"`
	Entity  string `json:"entity,omitempty"`
	Event   string `json:"event,omitempty"`
	Error   string `json:"error,omitempty"`
	Field   string `json:"field,omitempty"`
	State   string `json:"state,omitempty"`
	Actor   string `json:"actor,omitempty"`

	Caller  value.Value     `json:"caller,omitzero"`
	Input   map[string]Term `json:"input,omitempty"`
	Params  map[string]Term `json:"params,omitempty"`
	Subject map[string]Term `json:"subject,omitempty"`
	// Instance is a name to bind, or in an await a Term.
	Instance json.RawMessage `json:"instance,omitempty"`
	Identity value.Value     `json:"identity,omitzero"`
	// Payload and Fields hold plain values, but the payload of
	// expect_event_values holds Terms.
	Payload map[string]json.RawMessage `json:"payload,omitempty"`
	Fields  map[string]value.Value     `json:"fields,omitempty"`
	// Shape is a Shape, except in the steps that snapshot a complete subject.
	Shape json.RawMessage `json:"shape,omitempty"`

	// These are of an event from outside. Its values that only a run can tell are
	// not in Payload and Context, but in the other two.
	Authority     string                 `json:"authority,omitempty"`
	Context       map[string]value.Value `json:"context,omitempty"`
	PayloadValues map[string]Term        `json:"payload_values,omitempty"`
	ContextValues map[string]Term        `json:"context_values,omitempty"`
	// Selecting picks the invocations that must all have Input.
	Selecting map[string]Term `json:"selecting,omitempty"`

	Response *Response    `json:"response,omitempty"`
	Fixtures *ir.Contract `json:"fixtures,omitempty"`
	// OneTime names the fields of the command's response that nothing else may show.
	OneTime []string `json:"one_time,omitempty"`

	Force       *OutcomeName `json:"force,omitempty"`
	Outcome     *OutcomeName `json:"outcome,omitempty"`
	Expectation *Expectation `json:"expectation,omitempty"`
	Times       int          `json:"times,omitempty"`
	Count       int          `json:"count,omitempty"`
	Unpublished []string     `json:"unpublished,omitempty"`

	Within  string `json:"within,omitempty"`
	Instant string `json:"instant,omitempty"`
	Elapsed int    `json:"elapsed,omitempty"`
	After   int    `json:"after,omitempty"`
	Order   string `json:"order,omitempty"`
	// These are handed to the target, as types of package ess.
	Check json.RawMessage `json:"check,omitempty"`
	Left  json.RawMessage `json:"left,omitempty"`
	Right json.RawMessage `json:"right,omitempty"`
}

// A Response is what the last command must have returned.
type Response struct {
	Command string       `json:"command"`
	Outcome *OutcomeName `json:"outcome"`
	ir.Contract
	// Undeclared is "ignored" if the response may have other fields too.
	Undeclared string                 `json:"undeclared_fields,omitempty"`
	Expected   map[string]value.Value `json:"expected,omitzero"`
	// Mappings names, for each of the Targets in Event, the field of the response
	// that it repeats.
	Event    string             `json:"event,omitempty"`
	Mappings map[string]string  `json:"mappings,omitempty"`
	Targets  []ir.ContractField `json:"targets,omitempty"`
}

// An OutcomeName names an outcome of a command.
type OutcomeName struct {
	Command string `json:"command"`
	Outcome string `json:"outcome"`
}

// A Term is a value that may depend on what earlier steps saw.
type Term struct {
	Kind     string          `json:"kind"`
	Value    *value.Value    `json:"value,omitempty"`
	Instance string          `json:"instance,omitempty"`
	Event    string          `json:"event,omitempty"`
	Field    string          `json:"field,omitempty"`
	Fixture  string          `json:"fixture,omitempty"`
	Items    []Term          `json:"items,omitempty"`
	Members  map[string]Term `json:"members,omitempty"`
	Seconds  *int64          `json:"seconds,omitempty"`
}

// A Shape says what each dotted path of a payload must hold.
type Shape map[string]Held

// Held is the type at one path.
type Held struct {
	Holds    string      `json:"holds"`
	Kind     string      `json:"kind,omitempty"`
	Variants []string    `json:"variants,omitempty"`
	Optional bool        `json:"optional,omitempty"`
	Presence ir.Presence `json:"presence,omitempty"`
}

// Type returns a type with the values that h admits, or nil if h is not known.
func (h Held) Type() *ir.Type {
	t := &ir.Type{Decl: ir.Decl{Name: h.Holds}, Of: ir.Primitive(ir.JSON), Key: ir.Primitive(ir.String)}
	switch h.Holds {
	case "list":
		t.Kind = ir.List
	case "map", "union":
		t.Kind = ir.Map
	case "enum":
		t.Kind = ir.Enum
		for _, name := range h.Variants {
			t.Variants = append(t.Variants, ir.Variant{Name: name})
		}
	default:
		for kind := range ir.JSON + 1 {
			if h.Holds == "primitive" && strings.EqualFold(h.Kind, ir.Primitive(kind).Name) {
				return ir.Primitive(kind)
			}
		}
		return nil
	}
	return t
}

// An Expectation is what the rows of a view must be like.
type Expectation struct {
	Expect    string          `json:"expect"`
	Fields    map[string]Term `json:"fields,omitempty"`
	Predicate json.RawMessage `json:"predicate,omitempty"`
	OrderBy   []string        `json:"order_by,omitempty"`
	AtLeast   *int            `json:"at_least,omitempty"`
	AtMost    *int            `json:"at_most,omitempty"`
	Position  *Position       `json:"position,omitempty"`
}

// A Position is the first, last or nth row.
type Position struct {
	Row   string `json:"row"`
	Index int    `json:"index,omitempty"`
}

// Strict decodes JSON, and refuses a member that v does not have.
func Strict(data []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	return dec.Decode(v)
}

// UnmarshalJSON implements json.Unmarshaler. A step that is not understood does
// not keep other scenarios from running.
func (sc *Scenario) UnmarshalJSON(data []byte) error {
	var raw struct {
		Purpose string
		Steps   []json.RawMessage
		Source  []Reference
	}
	sc.Unreadable = Strict(data, &raw)
	sc.Purpose, sc.Source, sc.Steps = raw.Purpose, raw.Source, make([]Step, len(raw.Steps))
	for i, text := range raw.Steps {
		if err := Strict(text, &sc.Steps[i]); err != nil && sc.Unreadable == nil {
			sc.Unreadable = fmt.Errorf("step %d (%s): %w", i, sc.Steps[i].Step, err)
		}
	}
	if len(sc.Steps) == 0 && sc.Unreadable == nil {
		sc.Unreadable = errors.New("it has no steps")
	}
	return nil
}

// Parse reads a suite.json.
func Parse(data []byte) (*Suite, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return nil, err
	}
	for name := range members {
		if name != "provenance" && name != "scenarios" && name != "coverage" {
			return nil, fmt.Errorf("the member %q is not supported", name)
		}
	}
	var s Suite
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, err
	}
	if s.Provenance.Version() == 0 {
		return nil, fmt.Errorf("the suite_version is %q, not ess-conformance/N", s.Provenance.SuiteVersion)
	}
	for id, sc := range s.Scenarios {
		if sc == nil {
			return nil, fmt.Errorf("the scenario %s is null", id)
		}
	}
	return &s, nil
}

// JSON returns the suite as an indented suite.json.
func (s *Suite) JSON() []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	if err := enc.Encode(s); err != nil {
		panic(err) // a suite is plain data
	}
	return buf.Bytes()
}

func raw(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // only plain data is passed
	}
	return data
}
