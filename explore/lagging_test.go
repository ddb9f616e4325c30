package explore_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// A journal's cursors hold its read lock until they are stopped, unless it is empty. Each takes it in a
// goroutine, so a write that follows Open blocks in the model, and in an execution may get in first.
type journal struct {
	mu      sync.RWMutex
	entries int
}

type journalCursor struct{ stop, stopped chan struct{} }

func (j *journal) Open() *journalCursor {
	c := &journalCursor{make(chan struct{}), make(chan struct{})}
	go func() {
		defer close(c.stopped)
		j.mu.RLock()
		defer j.mu.RUnlock()
		if j.entries > 0 {
			<-c.stop
		}
	}()
	return c
}

func (c *journalCursor) Stop() {
	close(c.stop)
	<-c.stopped
}

// Ping waits for a goroutine of its own.
func (j *journal) Ping() {
	done := make(chan struct{})
	go close(done)
	<-done
}

func (j *journal) Write() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries++
	return j.entries
}

func TestCallThatGetsInBeforeTheSubjectsGoroutines(t *testing.T) {
	writeGetsIn := explore.Replay(`{"format": "unravel-failure/1", "scenario": {
		"prefix": [{"method": "Write"}],
		"goroutines": [
			[{"method": "Open"}],
			[{"method": "Open"}, {"method": "Open"}, {"method": "Open", "salt": 7}, {"method": "Write"},
				{"method": "Open.Stop", "args": [{"from": 7, "part": "0"}]}]],
		"suffix": [{"method": "Open"}, {"method": "Open"}]}}`)
	passes(t, explore.Methods(newOf[journal]), writeGetsIn)
}

func TestGoroutineThatLagsBehindACallThatBlocks(t *testing.T) {
	cursorSeesWrite := explore.Replay(`{"format": "unravel-failure/1", "scenario": {
		"goroutines": [[{"method": "Open"}, {"method": "Ping"}, {"method": "Write"}], [{"method": "Ping"}]],
		"suffix": [{"method": "Write"}]}}`)
	passes(t, explore.Methods(newOf[journal]), cursorSeesWrite)
}

// A tray is emptied in the background soon after anything is put on it.
type tray struct {
	mu    sync.Mutex
	items map[int]int
}

type trayAction int

const lastTrayAction trayAction = 2

func (t *tray) Put(key, value int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.items = map[int]int{key: value}
	go func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.items = nil
	}()
}

func (t *tray) Decide(key int, decide func(item int) trayAction) {
	t.mu.Lock()
	item := t.items[key]
	t.mu.Unlock()
	if decide(item) > lastTrayAction {
		panic("no such action")
	}
}

// A marketStall opens in the background, and cannot sell until it has.
type marketStall struct {
	mu   sync.Mutex
	sold map[int]bool
}

func (s *marketStall) Open() {
	go func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sold = map[int]bool{}
	}()
}

func (s *marketStall) Sell(item int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sold == nil {
		panic(fmt.Sprint("too soon to sell ", item))
	}
	s.sold[item] = true
}

func TestPanicThatDependsOnTheSubjectsGoroutines(t *testing.T) {
	t.Run("and on a made-up argument", func(t *testing.T) {
		passes(t, explore.Methods(newOf[tray]), explore.Scenarios(200))
	})
	t.Run("whatever the arguments", func(t *testing.T) {
		fails(t, explore.Methods(newOf[marketStall]), explore.Panic, says("too soon to sell", "Open()"))
	})
}

// A dialer connects to its peers in the background, and forgets that a connection may not be there yet.
type dialer struct {
	mu   sync.Mutex
	sent map[int]*int
}

func newDialer() *dialer { return &dialer{sent: map[int]*int{}} }

func (d *dialer) Add(peer int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sent[peer] = nil
	go func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.sent[peer] = new(int)
	}()
}

func (d *dialer) Send(peer, size int) {
	if size <= 0 {
		panic("the size must be positive")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if sent, known := d.sent[peer]; known {
		*sent += size
	}
}

func (d *dialer) SendBuilt(peer int, build func() (int, error)) {
	size, err := build()
	if err != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	*d.sent[peer] += size
}

func TestCallThatOutrunsAGoroutineUnlessItHasNothingToDo(t *testing.T) {
	for _, method := range []string{"Send", "SendBuilt"} {
		t.Run(method, func(t *testing.T) {
			subject := explore.Methods(newDialer, "Add", method)
			fails(t, subject, explore.Panic, says("nil pointer"), explore.Scenarios(100))
		})
	}
}
