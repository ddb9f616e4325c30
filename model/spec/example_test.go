package spec_test

import (
	"fmt"
	"log"
	"testing/fstest"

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
	for _, amount := range []float64{0.49, 0.5} {
		call, err := s.Call("shop.till.Charge", map[string]any{"amount": amount})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(call, s.Init().Outcomes(call))
	}
	// Output:
	// Charge(amount: 0.49) [too-small]
	// Charge(amount: 0.5) [declined charged]
}
