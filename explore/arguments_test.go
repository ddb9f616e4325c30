package explore_test

import (
	"errors"
	"slices"
	"testing"
)

var errTurnedDown = errors.New("turned down")

type ticketState string

// A ticketBoard allows only the moves in its table.
type ticketBoard struct {
	mu     guardedMutex
	states map[int]ticketState
	moves  map[ticketState][]ticketState
}

func (b *ticketBoard) Move(ticket int, to ticketState) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.moves[b.states[ticket]], to) {
		return errTurnedDown
	}
	b.mu.slip()
	b.states[ticket] = to
	return nil
}

func TestArgumentOfAnEnumerationThatTheConstructorStored(t *testing.T) {
	findsOnlyTheBug(t, func(buggy bool) *ticketBoard {
		moves := map[ticketState][]ticketState{"": {"open"}, "open": {"done", "failed"}}
		return &ticketBoard{mu: guardedMutex{buggy: buggy}, states: map[int]ticketState{}, moves: moves}
	}, "but every order of these calls gives error")
}

// A stockLevel never falls below zero.
type stockLevel struct {
	mu    guardedMutex
	level int
}

func (s *stockLevel) Adjust(delta int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.level+delta < 0 {
		return errTurnedDown
	}
	s.mu.slip()
	s.level += delta
	return nil
}

func TestArgumentThatMayBeNegative(t *testing.T) {
	findsOnlyTheBug(t, func(buggy bool) *stockLevel { return &stockLevel{mu: guardedMutex{buggy: buggy}} }, "Adjust(-")
}

type roomSlot struct{ Start, End int }

// A meetingRoom refuses a slot that is empty or taken.
type meetingRoom struct {
	mu     guardedMutex
	booked []roomSlot
}

func (r *meetingRoom) Book(slot roomSlot) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slot.Start >= slot.End || slices.Contains(r.booked, slot) {
		return errTurnedDown
	}
	r.mu.slip()
	r.booked = append(r.booked, slot)
	return nil
}

func TestArgumentWhoseFieldsMustRise(t *testing.T) {
	findsOnlyTheBug(t, func(buggy bool) *meetingRoom { return &meetingRoom{mu: guardedMutex{buggy: buggy}} }, "End: ")
}
