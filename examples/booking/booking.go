// Package booking is a small HTTP service whose test is flaky. To see why:
//
//	go run ./cmd/unravel explore -tags flaky ./examples/booking
package booking

import (
	"net/http"
	"sync"
)

// A Service gives each seat to the first who asks for it.
type Service struct {
	mu      sync.Mutex
	holders map[string]string
	book    func(seat, who string) bool
}

// New returns a service that can give one seat to two people.
func New() *Service {
	s := &Service{holders: map[string]string{}}
	s.book = s.checkThenBook
	return s
}

// NewRepaired returns one that cannot.
func NewRepaired() *Service {
	s := New()
	s.book = s.checkAndBook
	return s
}

// ServeHTTP books the seat that the path names, for the query's "who".
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.book(r.URL.Path, r.FormValue("who")) {
		http.Error(w, "the seat is taken", http.StatusConflict)
	}
}

// checkThenBook lets go of the lock between its check and its booking. Each access is locked, so the
// race detector sees nothing.
func (s *Service) checkThenBook(seat, who string) bool {
	if s.taken(seat) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holders[seat] = who
	return true
}

func (s *Service) taken(seat string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.holders[seat] != ""
}

func (s *Service) checkAndBook(seat, who string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holders[seat] != "" {
		return false
	}
	s.holders[seat] = who
	return true
}
