package ess_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/model/spec"
)

// A till should refuse less than 50 cents, but refuses exactly 50 too.
type till struct{ base }

func (*till) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	if r.Input["cents"].(float64) <= 50 {
		return ess.CommandResult{Outcome: "too-small", Error: "shop.till.Refused"}, nil
	}
	return ess.CommandResult{Outcome: "charged"}, nil
}

func ExampleExplore() {
	s, err := spec.LoadFS(fstest.MapFS{"system.yaml": {Data: []byte(`
format: ess/22
system: shop
version: v1
domain: shop.till
errors: [{name: shop.till.Refused}]
commands:
  - name: shop.till.Charge
    input: [{name: cents, type: Integer}]
    outcomes:
      - {name: too-small, when: cents < 50, error: shop.till.Refused}
      - {name: charged, accepts: nothing}
`)}}, ".")
	if err != nil {
		log.Fatal(err)
	}
	result, err := ess.Explore(s, func() ess.Target { return new(till) }, ess.ExploreOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Failure.Trace)
	fmt.Println(result.Failure.Message)
	// Output:
	// [Charge(cents: 50) = too-small]
	// the outcome is "too-small", but the specification gives charged
}
