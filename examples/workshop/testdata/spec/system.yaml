format: ess/27
system: workshop
version: v1
summary: Workshops with two places each, which people book and cancel.
domain: workshop.booking

types:
  - {name: workshop.booking.BookingId, kind: newtype, of: String}

entities:
  - name: workshop.booking.Booking
    identity: {name: booking_id, type: workshop.booking.BookingId}
    fields:
      - {name: workshop, type: String}
      - {name: attendee, type: String}
    lifecycle:
      initial: Confirmed
      states: [Confirmed, Cancelled]
      terminal: [Cancelled]
      transitions:
        - {name: cancel, from: [Confirmed], to: Cancelled}

commands:
  - name: workshop.booking.Book
    input:
      - {name: workshop, type: String}
      - {name: attendee, type: String}
    outcomes:
      - name: nameless
        when: attendee == ""
        error: workshop.booking.Nameless
      - name: full
        when_related:
          entity: workshop.booking.Booking
          where: [workshop == input.workshop, state == Confirmed]
          count: {gte: 2}
        error: workshop.booking.Full
      - name: booked
        creates: workshop.booking.Booking
        instance: booking_id
        sets: {workshop: input.workshop, attendee: input.attendee}
        emits: [workshop.booking.Booked]
        payload:
          workshop.booking.Booked: {booking_id: {generated: true}}

  - name: workshop.booking.Cancel
    input:
      - {name: booking_id, type: workshop.booking.BookingId}
    outcomes:
      - name: cancelled
        moves: workshop.booking.Booking.cancel
        instance: booking_id
      - name: not-booked
        wrong_state: true
        error: workshop.booking.NotBooked

events:
  - name: workshop.booking.Booked
    fields:
      - {name: booking_id, type: workshop.booking.BookingId}

errors:
  - name: workshop.booking.Nameless
  - name: workshop.booking.Full
  - name: workshop.booking.NotBooked

views:
  - name: workshop.booking.Attendees
    source: workshop.booking.Booking
    consistency: read_your_writes
    filter: state == Confirmed
    fields:
      - {name: booking_id, type: workshop.booking.BookingId}
      - {name: workshop, type: String}
      - {name: attendee, type: String}
