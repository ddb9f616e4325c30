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

func (*kiosk) Identity() (ess.Identity, error) { return ess.Identity{Name: "kiosk", Version: "1"}, nil }

func (*kiosk) BeginScenario(ess.ScenarioContext) error { return nil }
func (*kiosk) EndScenario(ess.ScenarioContext) error   { return nil }

// The specification has no views, bindings or external outcomes, so nothing asks
// for the rest.

func (*kiosk) ConfigureExternalOutcome(ess.ExternalOutcomeControl) error { return ess.ErrUnsupported }
func (*kiosk) RedeliverEvent(ess.RedeliveryRequest) error                { return ess.ErrUnsupported }

func (*kiosk) QueryView(ess.ViewRequest) (ess.ViewResult, error) {
	return ess.ViewResult{}, ess.ErrUnsupported
}

func (*kiosk) ObserveEvents(ess.EventObservationRequest) ([]ess.ObservedEvent, error) {
	return nil, ess.ErrUnsupported
}

func (*kiosk) ObserveInvocations(ess.InvocationObservationRequest) ([]ess.Invocation, error) {
	return nil, ess.ErrUnsupported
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
