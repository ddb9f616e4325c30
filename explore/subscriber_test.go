package explore_test

import (
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

// A herald's one goroutine waits for each subscriber to take each message, and closes when its turn
// comes. The faulty one's ends after a message, so it cannot.
type herald struct {
	requests    chan func() (goOn bool)
	subscribers []chan int
	faulty      bool
}

func newHerald(faulty bool) func() *herald {
	return func() *herald {
		h := &herald{requests: make(chan func() bool), faulty: faulty}
		go func() {
			for goOn := true; goOn; {
				goOn = (<-h.requests)()
			}
		}()
		return h
	}
}

func (h *herald) Subscribe() <-chan int {
	messages := make(chan int)
	h.requests <- func() bool {
		h.subscribers = append(h.subscribers, messages)
		return true
	}
	return messages
}

func (h *herald) Announce(message int) {
	h.requests <- func() bool {
		for _, messages := range h.subscribers {
			messages <- message
			time.Sleep(time.Millisecond)
		}
		return !h.faulty
	}
}

func (h *herald) Close() { h.requests <- func() bool { return false } }

func TestCleanupMayWaitForSubscribers(t *testing.T) {
	undelivered := explore.Replay(`{"format": "unravel-failure/1", "scenario": {
		"prefix": [{"method": "Subscribe"}, {"method": "Subscribe"}, {"method": "Announce", "args": [{"n": 1}]}]}}`)
	passes(t, explore.Methods(newHerald(false)), undelivered)
	fails(t, explore.Methods(newHerald(true)), explore.Deadlock, says("Cleanup never returned"), undelivered)
}
