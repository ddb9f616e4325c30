package explore_test

import (
	"sync"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// A signalQueue wakes its takers through a channel with room for one signal. Unless a taker passes the
// signal on, two items can leave one signal for two takers. Any later call would hide that.
type signalQueue struct {
	passesOn bool
	ready    chan struct{}

	mu    sync.Mutex
	items []int
}

func (q *signalQueue) signal() {
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

func (q *signalQueue) Add(item int) {
	q.mu.Lock()
	q.items = append(q.items, item)
	q.mu.Unlock()
	q.signal()
}

func (q *signalQueue) Take() int {
	for {
		if item, ok := q.tryTake(); ok {
			return item
		}
		<-q.ready
	}
}

func (q *signalQueue) tryTake() (int, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) == 0 {
		return 0, false
	}
	first := q.items[0]
	q.items = q.items[1:]
	if q.passesOn && len(q.items) > 0 {
		q.signal()
	}
	return first, true
}

func TestWakeUpThatTwoWaitersShare(t *testing.T) {
	subject := func(passesOn bool) explore.Subject {
		return explore.Methods(func() *signalQueue { return &signalQueue{passesOn: passesOn, ready: make(chan struct{}, 1)} })
	}
	atMost(t, fails(t, subject(false), explore.Deadlock, says("Take() never returned")), 4, 2)
	passes(t, subject(true), explore.Scenarios(32))
}
