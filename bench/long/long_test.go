//go:build measure

package long_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

// A counter has three ways to add one, of which only add is right.
type counter struct {
	n     atomic.Int64
	plain int
}

func (c *counter) add()  { c.n.Add(1) }
func (c *counter) lose() { c.n.Store(c.n.Load() + 1) }

// race comes to the right count, but its plain write is unordered.
func (c *counter) race() {
	c.n.Add(1)
	c.plain++
}

// afterRequests makes 10,000 requests one after another, and then two at once.
func afterRequests(add func(*counter)) explore.Subject {
	const requests = 10_000
	return explore.Func(func(t *explore.T) {
		c := new(counter)
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { add(c) }))
		defer server.Close()
		get := func() {
			response, err := server.Client().Get(server.URL)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if _, err := io.Copy(io.Discard, response.Body); err != nil {
				t.Error(err)
			}
		}
		for range requests {
			get()
		}
		var wg sync.WaitGroup
		wg.Go(get)
		wg.Go(get)
		wg.Wait()
		if c.n.Load() != requests+2 {
			t.Error("lost an update")
		}
	})
}

// amongGoroutines runs 1,000 goroutines that each work under one lock. Two of them also add to a counter.
func amongGoroutines(add func(*counter)) explore.Subject {
	return explore.Func(func(t *explore.T) {
		var wg sync.WaitGroup
		var mu sync.Mutex
		c, done := new(counter), map[int]bool{}
		for i := range 1000 {
			wg.Go(func() {
				mu.Lock()
				done[i] = true
				mu.Unlock()
				if i == 400 || i == 900 {
					add(c)
				}
			})
		}
		wg.Wait()
		if c.n.Load() != 2 {
			t.Error("lost an update")
		}
	})
}

func TestLostAfterRequests(t *testing.T)      { measure.Search(t, afterRequests((*counter).lose)) }
func TestRaceAfterRequests(t *testing.T)      { measure.Search(t, afterRequests((*counter).race)) }
func TestCorrectAfterRequests(t *testing.T)   { measure.Search(t, afterRequests((*counter).add)) }
func TestLostAmongGoroutines(t *testing.T)    { measure.Search(t, amongGoroutines((*counter).lose)) }
func TestRaceAmongGoroutines(t *testing.T)    { measure.Search(t, amongGoroutines((*counter).race)) }
func TestCorrectAmongGoroutines(t *testing.T) { measure.Search(t, amongGoroutines((*counter).add)) }

// TestSteps has two goroutines take as many steps as -size says, under one lock.
func TestSteps(t *testing.T) {
	const stepsInRound = 4 // Lock, a read, a write and Unlock
	rounds := *measure.Size / stepsInRound / 2
	measure.Search(t, explore.Func(func(t *explore.T) {
		var wg sync.WaitGroup
		var mu sync.Mutex
		total := 0
		for range 2 {
			wg.Go(func() {
				for range rounds {
					mu.Lock()
					total++
					mu.Unlock()
				}
			})
		}
		wg.Wait()
		if total != 2*rounds {
			t.Error("lost an update")
		}
	}), explore.Scenarios(1))
}
