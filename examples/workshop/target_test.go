package workshop

import (
	"errors"

	"github.com/unravel-go/unravel/explore/ess"
)

type service interface {
	Book(workshop, attendee string) (string, error)
	Cancel(id string) error
	Bookings() []Booking
}

// A target translates between the names of the specification and the service.
type target struct{ service }

func (t target) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	// Every read of a desk is current, so any token will do.
	result := ess.CommandResult{Consistency: "current"}
	var err error
	switch r.Command {
	case "workshop.booking.Book":
		var id string
		if id, err = t.Book(r.Input["workshop"].(string), r.Input["attendee"].(string)); err == nil {
			result.Outcome = "booked"
			result.DirectEvents = []ess.ObservedEvent{{Event: "workshop.booking.Booked", Payload: ess.Row{"booking_id": id}}}
		}
	case "workshop.booking.Cancel":
		result.Outcome, err = "cancelled", t.Cancel(r.Input["booking_id"].(string))
	default:
		err = ess.ErrUnsupported
	}
	switch {
	case errors.Is(err, ErrNameless):
		result.Outcome, result.Error = "nameless", "workshop.booking.Nameless"
	case errors.Is(err, ErrFull):
		result.Outcome, result.Error = "full", "workshop.booking.Full"
	case errors.Is(err, ErrNotBooked):
		result.Outcome, result.Error = "not-booked", "workshop.booking.NotBooked"
	case err != nil:
		return ess.CommandResult{}, err
	}
	return result, nil
}

func (t target) QueryView(ess.ViewRequest) (result ess.ViewResult, _ error) {
	for _, b := range t.Bookings() {
		result.Rows = append(result.Rows, ess.Row{"booking_id": b.ID, "workshop": b.Workshop, "attendee": b.Attendee})
	}
	return result, nil
}

func (target) Identity() (ess.Identity, error) {
	return ess.Identity{Name: "workshop", Version: "example"}, nil
}

func (target) BeginScenario(ess.ScenarioContext) error { return nil }
func (target) EndScenario(ess.ScenarioContext) error   { return nil }

// The specification has no bindings and no external outcomes, so nothing asks
// for the rest.

func (target) ConfigureExternalOutcome(ess.ExternalOutcomeControl) error { return ess.ErrUnsupported }
func (target) RedeliverEvent(ess.RedeliveryRequest) error                { return ess.ErrUnsupported }

func (target) ObserveEvents(ess.EventObservationRequest) ([]ess.ObservedEvent, error) {
	return nil, ess.ErrUnsupported
}

func (target) ObserveInvocations(ess.InvocationObservationRequest) ([]ess.Invocation, error) {
	return nil, ess.ErrUnsupported
}
