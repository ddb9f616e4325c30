// Package lease is a counter in a store that has no transactions. Workers take a lease from a lock
// service, read the counter and write it back. Nothing in it knows of unravel.
package lease

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/examples/cluster/internal/web"
)

const (
	// term is how long a lease lasts.
	term    = 5 * time.Second
	timeout = time.Second
)

// RunLocks runs the lock service, on the host "locks". It numbers its leases by counting up issued,
// which must outlast a crash.
func RunLocks(issued *atomic.Int64) error {
	var mu sync.Mutex
	var expires time.Time
	return web.Serve(map[string]web.Handler{
		"/acquire": func(func(string) int64) (int64, error) {
			mu.Lock()
			defer mu.Unlock()
			if time.Now().Before(expires) {
				return 0, web.ErrRefused
			}
			expires = time.Now().Add(term)
			return issued.Add(1), nil
		},
		"/release": func(parameter func(string) int64) (int64, error) {
			mu.Lock()
			defer mu.Unlock()
			if parameter("lease") == issued.Load() {
				expires = time.Time{}
			}
			return 0, nil
		},
	})
}

// A Store holds the counter. All of it outlasts a crash.
type Store struct {
	// Unfenced is a bug: the store serves the holder of a lease that a later one has replaced.
	Unfenced bool

	mu            sync.Mutex
	count, newest int64
}

// Run runs the store, on the host "store".
func (s *Store) Run() error {
	fenced := func(use func(value int64)) web.Handler {
		return func(parameter func(string) int64) (int64, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if parameter("lease") < s.newest && !s.Unfenced {
				return 0, web.ErrRefused
			}
			s.newest = parameter("lease")
			use(parameter("value"))
			return s.count, nil
		}
	}
	return web.Serve(map[string]web.Handler{
		"/read":  fenced(func(int64) {}),
		"/write": fenced(func(value int64) { s.count = value }),
	})
}

// RunWorker runs a worker, on any host.
func RunWorker() error { return web.Serve(map[string]web.Handler{"/add": add}) }

func add(parameter func(string) int64) (int64, error) {
	asked := time.Now()
	lease, err := web.Call(timeout, "locks/acquire")
	if err != nil {
		return 0, web.ErrRefused
	}
	defer web.Call(timeout, "locks/release?lease=%d", lease) //nolint:errcheck // else it expires
	count, err := web.Call(timeout, "store/read?lease=%d", lease)
	// This looks as if it made the write safe, but any time may pass before that reaches the store.
	if err != nil || time.Since(asked) > term/2 {
		return 0, web.ErrRefused
	}
	if parameter("n") == 0 {
		return count, nil
	}
	return web.Call(term, "store/write?lease=%d&value=%d", lease, count+parameter("n"))
}
