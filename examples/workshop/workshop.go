// Package workshop is a service with an ESS specification, and a bug that only
// concurrent bookings show: it counts the places under one lock and takes one
// under another.
package workshop

import (
	"errors"
	"slices"
	"strconv"
	"sync"
)

// Places is how many people fit in a workshop.
const Places = 2

// The ways in which a request is refused.
var (
	ErrNameless  = errors.New("the attendee has no name")
	ErrFull      = errors.New("the workshop is full")
	ErrNotBooked = errors.New("there is no such booking")
)

// A Booking is one place in a workshop.
type Booking struct{ ID, Workshop, Attendee string }

// A Desk takes bookings. The zero Desk has none.
type Desk struct {
	mu       sync.RWMutex
	bookings []Booking
	issued   int
}

// Book takes a place, and returns the ID of the booking.
func (d *Desk) Book(workshop, attendee string) (string, error) {
	d.mu.RLock()
	err := d.check(workshop, attendee)
	d.mu.RUnlock()
	if err != nil {
		return "", err
	}
	d.mu.Lock() // by now the last place may have gone
	defer d.mu.Unlock()
	return d.add(workshop, attendee), nil
}

func (d *Desk) check(workshop, attendee string) error {
	taken := 0
	for _, b := range d.bookings {
		if b.Workshop == workshop {
			taken++
		}
	}
	switch {
	case attendee == "":
		return ErrNameless
	case taken >= Places:
		return ErrFull
	}
	return nil
}

func (d *Desk) add(workshop, attendee string) string {
	d.issued++
	id := "B" + strconv.Itoa(d.issued)
	d.bookings = append(d.bookings, Booking{id, workshop, attendee})
	return id
}

// Cancel frees a place.
func (d *Desk) Cancel(id string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.bookings, func(b Booking) bool { return b.ID == id })
	if i < 0 {
		return ErrNotBooked
	}
	d.bookings = slices.Delete(d.bookings, i, i+1)
	return nil
}

// Bookings returns those that have not been cancelled.
func (d *Desk) Bookings() []Booking {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return slices.Clone(d.bookings)
}

// A RepairedDesk counts and books under one lock.
type RepairedDesk struct{ Desk }

// Book takes a place, and returns the ID of the booking.
func (d *RepairedDesk) Book(workshop, attendee string) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.check(workshop, attendee); err != nil {
		return "", err
	}
	return d.add(workshop, attendee), nil
}
