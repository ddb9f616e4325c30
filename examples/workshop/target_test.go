package workshop

import spec "github.com/unravel-go/unravel/examples/workshop/essconform"

var refusals = spec.Errors{Nameless: ErrNameless, Full: ErrFull, NotBooked: ErrNotBooked}

type adapter struct{ desk desk }

func (a adapter) Book(_ *spec.Call, in spec.BookInput) (spec.BookOutcome, error) {
	id, err := a.desk.Book(in.Workshop, in.Attendee)
	return spec.BookBooked{Booked: spec.Booked{BookingID: id}}, err
}

func (a adapter) Cancel(_ *spec.Call, in spec.CancelInput) (spec.CancelOutcome, error) {
	return spec.CancelCancelled{}, a.desk.Cancel(in.BookingID)
}

func (a adapter) Attendees(*spec.Call) (rows []spec.AttendeesRow, _ error) {
	for _, b := range a.desk.Bookings() {
		rows = append(rows, spec.AttendeesRow{BookingID: b.ID, Workshop: b.Workshop, Attendee: b.Attendee})
	}
	return rows, nil
}
