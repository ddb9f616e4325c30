//go:build measure

package semaphore_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sync/semaphore"
	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

func TestCancel(t *testing.T) {
	weights := rapid.Int64Range(1, 2)
	measure.Search(t, explore.Methods(func() *semaphore.Weighted { return semaphore.NewWeighted(2) }).
		Args("Acquire", weights).Args("TryAcquire", weights).Args("Release", weights).Against(newFair))
}

// fair is the model. The semaphore cannot be its own, since it also blocks sequentially.
type fair struct {
	mu      sync.Mutex
	free    int64
	waiters []*waiter
}

type waiter struct {
	n     int64
	ready chan struct{}
}

func newFair() *fair { return &fair{free: 2} }

// change serves the waiters, in order, after f.
func (s *fair) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for f(); len(s.waiters) > 0 && s.waiters[0].n <= s.free; s.waiters = s.waiters[1:] {
		s.free -= s.waiters[0].n
		close(s.waiters[0].ready)
	}
}

func (s *fair) Acquire(ctx context.Context, n int64) (err error) {
	w := &waiter{n, make(chan struct{})}
	s.change(func() { s.waiters = append(s.waiters, w) })
	select {
	case <-w.ready:
	case <-ctx.Done():
		s.change(func() {
			if at := slices.Index(s.waiters, w); at >= 0 {
				s.waiters, err = slices.Delete(s.waiters, at, at+1), ctx.Err()
			}
		})
	}
	return err
}

func (s *fair) TryAcquire(n int64) (ok bool) {
	s.change(func() {
		if ok = len(s.waiters) == 0 && n <= s.free; ok {
			s.free -= n
		}
	})
	return ok
}

func (s *fair) Release(n int64) { s.change(func() { s.free += n }) }
