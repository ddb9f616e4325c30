package explore_test

import (
	"sync"
	"testing"
	"time"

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
		return explore.Methods(func() *signalQueue {
			return &signalQueue{passesOn: passesOn, ready: make(chan struct{}, 1)}
		})
	}
	atMost(t, fails(t, subject(false), explore.Deadlock, says("Take() never returned")), 4, 2)
	passes(t, subject(true), explore.Scenarios(32))
}

// A longPoll waits for an item until its time is up, also if another call has taken one meanwhile.
type longPoll struct{ queue signalQueue }

func (p *longPoll) Add(item int) { p.queue.Add(item) }

func (p *longPoll) Poll() (int, bool) {
	timeout := time.After(time.Second)
	for {
		if item, ok := p.queue.tryTake(); ok {
			return item, true
		}
		select {
		case <-p.queue.ready:
		case <-timeout:
			return 0, false
		}
	}
}

func TestWaiterThatIsOvertakenKeepsItsDeadline(t *testing.T) {
	subject := func(passesOn bool) explore.Subject {
		return explore.Methods(func() *longPoll {
			return &longPoll{signalQueue{passesOn: passesOn, ready: make(chan struct{}, 1)}}
		})
	}
	fails(t, subject(false), explore.NotLinearizable, says("Poll() returned 0, false"))
	passes(t, subject(true))
}

// A closableSpool has room for eight items. Whom its Close wakes, and what may follow it, vary.
type closableSpool struct {
	wakes, drains bool

	mu      sync.Mutex
	changed sync.Cond
	items   int
	closed  bool
}

func (s *closableSpool) Put() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.items == 8 && !s.closed {
		s.changed.Wait()
	}
	if !s.closed {
		s.items++
	}
	return !s.closed
}

func (s *closableSpool) TryGet() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.items == 0 || s.closed && !s.drains {
		return false
	}
	s.items--
	s.changed.Broadcast()
	return true
}

func (s *closableSpool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.wakes {
		s.changed.Broadcast()
	}
}

func TestWakeUpThatIsAlsoLostSequentially(t *testing.T) {
	subject := func(wakes, drains bool) explore.Subject {
		return explore.Methods(func() *closableSpool {
			s := &closableSpool{wakes: wakes, drains: drains}
			s.changed.L = &s.mu
			return s
		})
	}
	fails(t, subject(false, false), explore.Deadlock, says("although it would if it came last"))
	passes(t, subject(true, false), explore.Scenarios(60))
	passes(t, subject(false, true), explore.Scenarios(60)) // the next TryGet wakes the writer
}

// A lowMarkSpool wakes its writers only once it is empty.
type lowMarkSpool struct{ spool closableSpool }

func (s *lowMarkSpool) Put() bool { return s.spool.Put() }

func (s *lowMarkSpool) TryGet() bool {
	s.spool.mu.Lock()
	defer s.spool.mu.Unlock()
	if s.spool.items == 0 {
		return false
	}
	s.spool.items--
	if s.spool.items == 0 {
		s.spool.changed.Broadcast()
	}
	return true
}

func TestWakeUpThatTakesManyCalls(t *testing.T) {
	passes(t, explore.Methods(func() *lowMarkSpool {
		s := new(lowMarkSpool)
		s.spool.changed.L = &s.spool.mu
		return s
	}), explore.Scenarios(60))
}

// A channelSpool panics in a Put that follows Close, so the two must not be raced, however full it is.
type channelSpool struct {
	items chan int
	once  sync.Once
}

func (s *channelSpool) Put(item int) { s.items <- item }
func (s *channelSpool) Close()       { s.once.Do(func() { close(s.items) }) }

func (s *channelSpool) Get() (int, bool) {
	item, open := <-s.items
	return item, open
}

func TestFullInstanceThatCannotBeClosedBesideAWriter(t *testing.T) {
	passes(t, explore.Methods(func() *channelSpool { return &channelSpool{items: make(chan int, 8)} }))
}
