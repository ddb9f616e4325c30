type: ess-scenario/1
domain: workshop.booking
scenario: a-cancelled-booking-is-not-listed
summary: Who cancels is no longer an attendee.
arrange: [{instance: adas, entity: workshop.booking.Booking}]
timeline:
  - at: 2030-01-01T09:00:00Z
    command: workshop.booking.Book
    input: {workshop: pottery, attendee: Ada}
    capture: {instance: adas, event: workshop.booking.Booked, field: booking_id}
  - {at: 2030-01-01T09:05:00Z, command: workshop.booking.Cancel, input: {booking_id: {$instance: adas}}, outcome: cancelled}
assert: [{view: workshop.booking.Attendees, excludes: {attendee: Ada}}]
