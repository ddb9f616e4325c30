package spec_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model/spec"
)

func Example() {
	files := fstest.MapFS{"system.yaml": {Data: []byte(`
format: ess/22
system: shop
version: v1
domain: shop.till
errors: [{name: shop.till.Refused}]
commands:
  - name: shop.till.Charge
    input: [{name: amount, type: Decimal}]
    outcomes:
      - {name: too-small, when: amount < 0.50, error: shop.till.Refused}
      - {name: declined, external: the bank declines, error: shop.till.Refused}
      - {name: charged, accepts: nothing}
`)}}
	s, err := spec.LoadFS(files, ".")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s)
	for _, amount := range []float64{0.49, 0.5} {
		call, err := s.Call("shop.till.Charge", map[string]any{"amount": amount})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(call, s.Init().Outcomes(call))
	}
	// Output:
	// shop/v1
	// Charge(amount: 0.49) [too-small]
	// Charge(amount: 0.5) [declined charged]
}

func ExampleErrors() {
	_, err := spec.LoadFS(fstest.MapFS{"system.yaml": {Data: []byte(`format: ess/22
system: shop
version: v1
events: [{name: shop.Paid, fields: [{name: cents, type: Interger}], feilds: []}]
`)}}, ".")
	list, _ := errors.AsType[spec.Errors](err)
	for _, e := range list {
		fmt.Printf("line %d, column %d: %s\n", e.Line, e.Column, e.Message)
	}
	// Output:
	// line 4, column 57: unknown type "Interger"; did you mean "Integer"?
	// line 4, column 69: unknown key of an event or error "feilds"; did you mean "fields"?
}

// In this specification a name can be claimed once.
func ExampleState_Step() {
	s, err := spec.Load("testdata/names.yaml")
	if err != nil {
		log.Fatal(err)
	}
	claim, err := s.Call("names.core.Claim", map[string]any{"name": "ada"})
	if err != nil {
		log.Fatal(err)
	}
	claimed, err := claim.Answer(spec.Result{
		Outcome: "claimed",
		Events:  []spec.Event{{Name: "names.core.Claimed", Payload: map[string]any{"name": "ada"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	state, err := s.Init().Step(claim, claimed)
	fmt.Println("once:", err)
	_, err = state.Step(claim, claimed)
	fmt.Println("twice:", err)
	// Output:
	// once: <nil>
	// twice: the outcome is "claimed", but the specification gives taken
}

// Two clients were both told that they had claimed one name.
func ExampleSpec_ReadHistory() {
	s, err := spec.Load("testdata/names.yaml")
	if err != nil {
		log.Fatal(err)
	}
	ops, err := s.ReadHistory([]byte(`{"format": "ess-history/1", "operations": [
		{"operation_id": "1", "client": 0, "command": "names.core.Claim", "subject_key": "ada",
		 "invoked_at": 1, "returned_at": 4, "completion": "Returned", "outcome": "claimed"},
		{"operation_id": "2", "client": 1, "command": "names.core.Claim", "subject_key": "ada",
		 "invoked_at": 2, "returned_at": 3, "completion": "Returned", "outcome": "claimed"}
	]}`), spec.DefaultSettle)
	if err != nil {
		log.Fatal(err)
	}
	var history linearize.History[spec.Call, spec.Answer]
	for _, op := range ops {
		history = append(history, linearize.Call[spec.Call, spec.Answer]{
			Client: op.Client, Input: op.Input, Output: op.Output, Start: op.Start, End: op.End, TimedOut: op.TimedOut,
		})
	}
	result, err := linearize.Check(context.Background(), s.Model(), history)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict == linearize.Illegal)
	// Output: true
}
