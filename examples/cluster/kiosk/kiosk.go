// Package kiosk sells two tickets for each show, over HTTP. Its tests hold it to an ESS specification
// while answers are lost and the server crashes.
package kiosk

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"
)

// A Config describes the server.
type Config struct {
	// Journal is the file that outlasts a crash.
	Journal string
	// NoKeys is a bug: a purchase that is sent again is made again.
	NoKeys bool
	// WriteBehind is a bug: a ticket is handed out before it is in the journal.
	WriteBehind bool
}

// A Purchase asks for a ticket. Its Key is the same in a retry.
type Purchase struct{ Key, Show string }

// A Ticket has number 0 if the show is sold out.
type Ticket struct {
	Purchase
	Number int
}

type server struct {
	Config
	mu      sync.Mutex
	journal *json.Encoder
	tickets []Ticket
}

// Run runs the server, and returns only if that fails.
func Run(c Config) error {
	file, err := os.OpenFile(c.Journal, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	s := &server{Config: c, journal: json.NewEncoder(file)}
	for entries := json.NewDecoder(file); ; {
		var ticket Ticket
		if err := entries.Decode(&ticket); errors.Is(err, io.EOF) {
			return http.ListenAndServe(":80", s)
		} else if err != nil {
			return err
		}
		s.tickets = append(s.tickets, ticket)
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ticket, err := s.sell(Purchase{Key: r.FormValue("key"), Show: r.FormValue("show")})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(ticket) // a client that gets no answer asks again
}

func (s *server) sell(p Purchase) (Ticket, error) {
	const seats = 2
	s.mu.Lock()
	defer s.mu.Unlock()
	sold := 0
	for _, ticket := range s.tickets {
		if ticket.Key == p.Key && !s.NoKeys {
			return ticket, nil
		}
		if ticket.Show == p.Show {
			sold++
		}
	}
	if sold == seats {
		return Ticket{}, nil
	}
	ticket := Ticket{Purchase: p, Number: len(s.tickets) + 1}
	s.tickets = append(s.tickets, ticket)
	if !s.WriteBehind {
		return ticket, s.journal.Encode(ticket)
	}
	time.AfterFunc(time.Millisecond, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		_ = s.journal.Encode(ticket) // there is nobody left to tell
	})
	return ticket, nil
}
