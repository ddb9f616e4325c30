package explore_test

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// A priceFeed gives a new subscriber the last price, and then each later one.
type priceFeed struct {
	mu          guardedMutex
	last        int
	subscribers []chan<- int
}

func (f *priceFeed) Publish(price int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last = price
	for _, subscriber := range f.subscribers {
		select {
		case subscriber <- price:
		default:
		}
	}
}

func (f *priceFeed) subscribe(prices chan<- int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	prices <- f.last
	f.mu.slip()
	f.subscribers = append(f.subscribers, prices)
}

type (
	feedByParameter struct{ priceFeed }
	feedByField     struct{ priceFeed }
	feedByMethod    struct{ priceFeed }
	priceHandle     struct{ C <-chan int }
	priceWatcher    struct{ prices chan int }
)

func (f *feedByParameter) Notify(prices chan<- int) { f.subscribe(prices) }

func (f *feedByField) Subscribe() priceHandle {
	prices := make(chan int, 16)
	f.subscribe(prices)
	return priceHandle{prices}
}

func (f *feedByMethod) Watch() *priceWatcher {
	w := &priceWatcher{make(chan int, 16)}
	f.subscribe(w.prices)
	return w
}

func (w *priceWatcher) Prices() <-chan int { return w.prices }

func (f *priceFeed) plant(buggy bool) { f.mu.buggy = buggy }

// planted makes a value of a type whose zero value is ready for use.
func planted[T any, P interface {
	*T
	plant(buggy bool)
}](buggy bool) P {
	made := P(new(T))
	made.plant(buggy)
	return made
}

func TestChannelThatIsNoResult(t *testing.T) {
	t.Run("parameter", func(t *testing.T) { findsOnlyTheBug(t, planted[feedByParameter], "heard by the channel") })
	t.Run("field", func(t *testing.T) { findsOnlyTheBug(t, planted[feedByField], "received from r1") })
	t.Run("method", func(t *testing.T) { findsOnlyTheBug(t, planted[feedByMethod], "received from r1") })
}

// An eventBacklog shows its events only to the arguments of its drains.
type eventBacklog struct {
	mu     guardedMutex
	events []int
}

func (b *eventBacklog) plant(buggy bool) { b.mu.buggy = buggy }

func (b *eventBacklog) Add(event int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = append(b.events, event)
}

// drain hands over one event at a time, and puts one that is refused back at the end.
func (b *eventBacklog) drain(send func(int) error) error {
	for {
		event, ok := b.takeFirst()
		if !ok {
			return nil
		}
		if err := send(event); err != nil {
			b.Add(event)
			return err
		}
	}
}

func (b *eventBacklog) takeFirst() (int, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.events) == 0 {
		return 0, false
	}
	first, rest := b.events[0], slices.Clone(b.events[1:])
	b.mu.slip()
	b.events = rest
	return first, true
}

type (
	backlogWithSink    struct{ eventBacklog }
	backlogWithWriter  struct{ eventBacklog }
	backlogWithVisitor struct{ eventBacklog }
)

func (b *backlogWithSink) Flush(send func(int) error) error { return b.drain(send) }

func (b *backlogWithWriter) Flush(w io.Writer) error {
	return b.drain(func(event int) error {
		_, err := fmt.Fprintln(w, event)
		return err
	})
}

func (b *backlogWithVisitor) Flush(visit func(int)) error {
	return b.drain(func(event int) error {
		visit(event)
		return nil
	})
}

func TestDrainsThatShareOutTheirItems(t *testing.T) {
	t.Run("sink", func(t *testing.T) { findsOnlyTheBug(t, planted[backlogWithSink], "visited") })
	t.Run("writer", func(t *testing.T) { findsOnlyTheBug(t, planted[backlogWithWriter], "visited") })
	t.Run("visitor", func(t *testing.T) { findsOnlyTheBug(t, planted[backlogWithVisitor], "visited") })
}

// A liveSettings has its caller edit a copy, and again after a conflict.
type liveSettings struct{ revision atomic.Int64 }

type settingsCopy struct{ Revision int64 }

func (s *liveSettings) Update(edit func(*settingsCopy)) {
	for {
		revision := s.revision.Load()
		edit(&settingsCopy{revision})
		if s.revision.CompareAndSwap(revision, revision+1) {
			return
		}
	}
}

func TestEditorThatRunsAgainAfterAConflict(t *testing.T) {
	passes(t, explore.Methods(newOf[liveSettings]), explore.Scenarios(8))
}

// A seatMap asks all its rows at once which of them are taken.
type seatMap struct{ taken [2]atomic.Bool }

func (m *seatMap) Take(row uint) { m.taken[row%2].Store(true) }

func (m *seatMap) Taken() (rows []int) {
	answers := make(chan int, len(m.taken))
	var asking sync.WaitGroup
	for row := range m.taken {
		asking.Go(func() {
			if m.taken[row].Load() {
				answers <- row
			}
		})
	}
	asking.Wait()
	for range len(answers) {
		rows = append(rows, <-answers)
	}
	return rows
}

func TestListThatGoroutinesGather(t *testing.T) {
	report := passes(t, explore.Methods(newOf[seatMap]), explore.Scenarios(8))
	contains(t, report.String(), "compared in any order: Taken")
}
