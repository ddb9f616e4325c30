package explore_test

import (
	"context"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/examples/bank"
	"github.com/unravel-go/unravel/explore"
)

// A slowCounter loses updates often enough for real threads, even on one CPU.
type slowCounter struct{ n atomic.Int64 }

func (c *slowCounter) Next() int64 {
	n := c.n.Load() + 1
	runtime.Gosched()
	c.n.Store(n)
	return n
}

func TestStressFinds(t *testing.T) {
	stress, quick := explore.Stress(), explore.Timeout(300*time.Millisecond)
	t.Run("not linearizable", func(t *testing.T) {
		f := fails(t, explore.Methods(func() *slowCounter { return new(slowCounter) }), explore.NotLinearizable, says("Next() returned 1", "on real threads", "the scheduler repeated it", "stress_test.go:"), stress, explore.Budget(time.Minute))
		atMost(t, f, 2, 1)
	})
	t.Run("panic", func(t *testing.T) {
		fails(t, explore.Methods(newOf[stack]).Against(newOf[stack]), explore.Panic, says("index out of range", "failures_test.go:"), stress)
	})
	t.Run("deadlock", func(t *testing.T) {
		release := make(chan int)
		defer close(release)
		fails(t, explore.Func(func(*explore.T) { <-release }), explore.Deadlock, nil, stress, quick)
	})
	t.Run("assertion", func(t *testing.T) {
		fails(t, explore.Func(func(t *explore.T) { t.Fatal("no") }), explore.Assertion, says(": no"), stress)
	})
}

func TestStressPasses(t *testing.T) {
	for name, subject := range map[string]explore.Subject{
		"account":  explore.Methods(bank.NewRepairedAccount),
		"sync.Map": explore.Methods(func() *sync.Map { return new(sync.Map) }),
		"calls":    accountCalls(bank.NewRepairedAccount),
		"queue":    explore.Methods(newCondQueue),
		"pool":     explore.Methods(newWorkerPool),
		"errgroup": explore.Func(useErrgroup),
	} {
		t.Run(name, func(t *testing.T) { passes(t, subject, explore.Stress(), explore.Scenarios(20)) })
	}
}

func TestLeakIsBlamedOnItsOwnTest(t *testing.T) {
	release := make(chan int)
	t.Cleanup(func() { close(release) })
	for name, opts := range map[string][]explore.Option{"scheduler": nil, "stress": {explore.Stress(), explore.Timeout(100 * time.Millisecond), explore.Repeats(3)}} {
		t.Run(name+" leaks", func(t *testing.T) {
			t.Parallel()
			fails(t, explore.Func(func(*explore.T) { go func() { <-release }() }), explore.Leak, says("stress_test.go:"), opts...)
		})
		t.Run(name+" does not", func(t *testing.T) {
			t.Parallel()
			passes(t, explore.Func(func(*explore.T) { both(func() { time.Sleep(time.Millisecond) }, func() {}) }), opts...)
		})
	}
}

// unlabelled has the ways to start a goroutine that does not inherit its parent's profiler labels.
var unlabelled = map[string]func(f func()){
	"AfterFunc":       func(f func()) { time.AfterFunc(0, f) },
	"later AfterFunc": func(f func()) { time.AfterFunc(5*time.Millisecond, f) },
	"pprof.Do": func(f func()) {
		pprof.Do(context.Background(), pprof.Labels("job", "x"), func(context.Context) { go f() })
	},
}

func TestStressFindsLeaksWithoutLabels(t *testing.T) {
	release := make(chan int)
	t.Cleanup(func() { close(release) })
	for name, start := range unlabelled {
		t.Run(name, func(t *testing.T) {
			fails(t, explore.Func(func(*explore.T) { start(func() { <-release }) }), explore.Leak, says("stress_test.go:"),
				explore.Stress(), explore.Timeout(100*time.Millisecond), explore.Repeats(3), explore.Budget(time.Minute))
		})
	}
}

func TestStressBlamesNoOtherTestsGoroutines(t *testing.T) {
	ctx := t.Context()
	if !explore.InWorker() {
		go func() { // as a parallel test might
			for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				for _, start := range unlabelled {
					go start(func() { <-ctx.Done() })
				}
			}
		}()
	}
	passes(t, explore.Func(func(*explore.T) {
		time.Sleep(time.Millisecond)
		for _, start := range unlabelled {
			start(func() { time.Sleep(time.Millisecond) })
		}
	}), explore.Stress(), explore.Repeats(3), explore.Scenarios(10))
}
