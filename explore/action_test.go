package explore_test

import (
	"slices"
	"sync"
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

// A checkedRequests commits each request once, if a function approves of the state that it would follow.
type checkedRequests struct{ committed atomic.Pointer[[]string] }

func newCheckedRequests() *checkedRequests {
	r := new(checkedRequests)
	r.committed.Store(new([]string))
	return r
}

func (r *checkedRequests) CommitOnce(id string, approve func(revision int) error) error {
	return r.update(func(ids []string) ([]string, error) {
		if slices.Contains(ids, id) {
			return ids, nil
		}
		return append(ids, id), approve(len(ids))
	})
}

func (r *checkedRequests) Edit(edit func(ids []string) error) error {
	return r.update(func(ids []string) ([]string, error) { return ids, edit(ids) })
}

func (r *checkedRequests) update(change func([]string) ([]string, error)) error {
	for {
		before := r.committed.Load()
		after, err := change(slices.Clone(*before))
		if err != nil || r.committed.CompareAndSwap(before, &after) {
			return err
		}
	}
}

func TestOptimisticTransactions(t *testing.T) {
	passes(t, explore.Methods(newCheckedRequests), explore.Scenarios(24))
}

// A oncePerKey looks without its lock first. A call that finds nothing there may then wait behind any action.
type oncePerKey struct {
	mu   sync.Mutex
	done sync.Map
}

func (o *oncePerKey) Do(key string, action func() error) error {
	if _, done := o.done.Load(key); done {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, done := o.done.Load(key); done {
		return nil
	}
	err := action()
	if err == nil {
		o.done.Store(key, true)
	}
	return err
}

func TestWaitBehindAnActionThatIsHeld(t *testing.T) {
	report := passes(t, explore.Methods(newOf[oncePerKey]))
	contains(t, report.String(), "a call waited for a mutex, which a callback that is held may have kept locked")
}
