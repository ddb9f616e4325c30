package ess_test

import (
	"fmt"
	"log"
	"sync"

	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/model/spec"
)

// A kiosk sells so many tickets for each show. A real target would call your
// service where this one counts.
type kiosk struct {
	ess.Base
	limit int

	mu     sync.Mutex
	sold   map[string]int
	number int
}

func newKiosk() ess.Target { return &kiosk{limit: 2, sold: map[string]int{}} }

func (k *kiosk) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	show := r.Input["show"].(string)
	if k.sold[show] == k.limit {
		return ess.CommandResult{Outcome: "sold-out", Error: "kiosk.sales.SoldOut"}, nil
	}
	k.sold[show]++
	k.number++
	sold := ess.ObservedEvent{Event: "kiosk.sales.Sold", Payload: map[string]ess.Node{"number": k.number}}
	return ess.CommandResult{Outcome: "sold", DirectEvents: []ess.ObservedEvent{sold}}, nil
}

// A whole target, for a specification that allows two tickets for each show.
func ExampleTarget() {
	s, err := spec.Load("testdata/kiosk")
	if err != nil {
		log.Fatal(err)
	}
	result, err := ess.Explore(s, newKiosk, ess.ExploreOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Executed, "commands reached", result.Reached)
	fmt.Println("failure:", result.Failure)
	// Output:
	// 12000 commands reached [kiosk.sales.Buy/sold kiosk.sales.Buy/sold-out]
	// failure: <nil>
}
