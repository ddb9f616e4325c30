package explore_test

import (
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// A reminderLog sends each reminder once. With its bug, it sends twice and no result shows that.
type reminderLog struct {
	mu   guardedMutex
	sent map[string]bool
}

func (r *reminderLog) SendOnce(id string, send func(id string) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sent[id] {
		return nil
	}
	r.mu.slip()
	err := send(id)
	r.sent[id] = r.sent[id] || err == nil
	return err
}

func TestActionThatRunsOnce(t *testing.T) {
	findsOnlyTheBug(t, func(buggy bool) *reminderLog {
		return &reminderLog{mu: guardedMutex{buggy: buggy}, sent: map[string]bool{}}
	}, "after running its callback")
}

// A checkedCounter has its caller approve each step, and again after a conflict.
type checkedCounter struct{ value atomic.Int64 }

func (c *checkedCounter) Add(amount uint8, approve func() error) error {
	for {
		before := c.value.Load()
		if err := approve(); err != nil {
			return err
		}
		if c.value.CompareAndSwap(before, before+int64(amount)) {
			return nil
		}
	}
}

func TestActionThatRunsAgainAfterAConflict(t *testing.T) {
	passes(t, explore.Methods(newOf[checkedCounter]), explore.Scenarios(16))
}
