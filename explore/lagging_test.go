package explore_test

import (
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
