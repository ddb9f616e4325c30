package pool_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/pool"
)

var (
	errStopped = errors.New("stopped")
	errFull    = errors.New("full")
)

type constructor = func(limit int) (pool.Pool, error)

// queue has fixed workers behind a buffered channel, and drains when it stops.
func queue(limit int) (pool.Pool, error) {
	var mu sync.RWMutex
	var workers sync.WaitGroup
	tasks, stopped := make(chan func(), 1), false
	for range limit {
		workers.Go(func() {
			for task := range tasks {
				task()
			}
		})
	}
	return pool.Pool{
		Submit: func(task func()) error {
			mu.RLock()
			defer mu.RUnlock()
			if stopped {
				return errStopped
			}
			tasks <- task
			return nil
		},
		Stop: func() {
			mu.Lock()
			stopped = true
			close(tasks)
			mu.Unlock()
			workers.Wait()
		},
	}, nil
}

// handOff gives a task only to a worker that is waiting, and refuses otherwise.
// Its Stop does not wait.
func handOff(limit int) (pool.Pool, error) {
	tasks, quit := make(chan func()), make(chan struct{})
	for range limit {
		go func() {
			for {
				select {
				case task := <-tasks:
					task()
				case <-quit:
					return
				}
			}
		}()
	}
	return pool.Pool{
		Submit: func(task func()) error {
			select {
			case tasks <- task:
				return nil
			default:
				return errFull
			}
		},
		Stop: func() { close(quit) },
	}, nil
}

// elastic starts workers on demand, and lets them go after an idle second. If
// hasty, a worker that leaves does not look at the queue again.
func elastic(hasty bool) constructor {
	return func(limit int) (pool.Pool, error) {
		var mu sync.Mutex
		tasks, workers := make(chan func(), 64), 0
		work := func() {
			for {
				select {
				case task := <-tasks:
					task()
				case <-time.After(time.Second):
					mu.Lock()
					leave := hasty || len(tasks) == 0
					if leave {
						workers--
					}
					mu.Unlock()
					if leave {
						return
					}
				}
			}
		}
		return pool.Pool{
			Submit: func(task func()) error {
				mu.Lock()
				defer mu.Unlock()
				if tasks <- task; workers < limit {
					workers++
					go work()
				}
				return nil
			},
			Stop: func() {},
		}, nil
	}
}

func TestCorrectPoolsPass(t *testing.T) {
	for name, newPool := range map[string]constructor{"queue": queue, "handOff": handOff, "elastic": elastic(false)} {
		for _, limit := range []int{1, 3} {
			t.Run(fmt.Sprint(name, "/", limit), func(t *testing.T) {
				explore.Check(t, pool.Subject(limit, newPool), explore.Seed(1), explore.Scenarios(48))
			})
		}
	}
	t.Run("Stress", func(t *testing.T) {
		explore.Check(t, pool.Subject(2, queue), explore.Stress(), explore.Seed(1), explore.Scenarios(16),
			explore.Repeats(5))
	})
}

// around changes the Submit of a correct pool.
func around(submit func(next func(func()) error, task func()) error) constructor {
	return func(limit int) (pool.Pool, error) {
		p, err := queue(limit)
		return pool.Pool{Submit: func(task func()) error { return submit(p.Submit, task) }, Stop: p.Stop}, err
	}
}

// checkThenCount compares with the limit and counts a worker in two steps.
func checkThenCount(limit int) (pool.Pool, error) {
	var running atomic.Int64
	return pool.Pool{Stop: func() {}, Submit: func(task func()) error {
		if running.Load() >= int64(limit) {
			return errFull
		}
		running.Add(1)
		go func() { task(); running.Add(-1) }()
		return nil
	}}, nil
}

// flagged refuses by a flag that it reads before it sends. Stop raises the flag
// and then calls end.
func flagged(buffer int, end func(tasks chan func(), quit chan struct{})) constructor {
	return func(int) (pool.Pool, error) {
		var stopped atomic.Bool
		tasks, quit := make(chan func(), buffer), make(chan struct{})
		go func() {
			for {
				select {
				case task, ok := <-tasks:
					if !ok {
						return
					}
					task()
				case <-quit:
					return
				}
			}
		}()
		return pool.Pool{
			Submit: func(task func()) error {
				if stopped.Load() {
					return errStopped
				}
				tasks <- task
				return nil
			},
			Stop: func() { stopped.Store(true); end(tasks, quit) },
		}, nil
	}
}

func TestFaultyPoolsFail(t *testing.T) {
	quits := func(_ chan func(), quit chan struct{}) { close(quit) }
	for name, c := range map[string]struct {
		newPool constructor
		kind    explore.Kind
		want    string
	}{
		"OverLimit":     {checkThenCount, explore.Invariant, "2 tasks ran at once, but the limit is 1"},
		"DropsQueue":    {flagged(8, quits), explore.Invariant, "was accepted, but had not run"},
		"IdleExitRace":  {elastic(true), explore.Invariant, "was accepted, but had not run"},
		"StrandsCaller": {flagged(0, quits), explore.Deadlock, "task) never returned"},
		"SendOnClosed": {flagged(8, func(tasks chan func(), _ chan struct{}) { close(tasks) }), explore.Panic,
			"send on closed channel"},
		"LeavesWorker": {flagged(0, func(chan func(), chan struct{}) {}), explore.Leak, "1 goroutine left"},
		"RunsTwice": {around(func(next func(func()) error, task func()) error {
			return next(func() { task(); task() })
		}), explore.Invariant, "ran 2 times"},
		"RunsAgainLater": {around(func(next func(func()) error, task func()) error {
			return next(func() { task(); time.AfterFunc(30*time.Second, task) })
		}), explore.Invariant, "ran 2 times"},
		"LeavesJanitor": {func(limit int) (pool.Pool, error) {
			go func() {
				for range time.Tick(time.Second) {
					continue
				}
			}()
			return queue(limit)
		}, explore.Leak, "1 goroutine left"},
		"RunsRefused": {around(func(next func(func()) error, task func()) error {
			err := next(task)
			if err != nil {
				time.AfterFunc(time.Second, task)
			}
			return err
		}), explore.Invariant, "was refused, but ran"},
		"RefusesAll": {around(func(func(func()) error, func()) error { return errFull }), explore.Invariant,
			"although it was idle: full"},
	} {
		t.Run(name, func(t *testing.T) {
			report := explore.Find(t, pool.Subject(1, c.newPool), explore.Seed(1))
			t.Logf("\n%s", report)
			if f := report.Failure; f == nil || f.Kind != c.kind || !strings.Contains(f.Message, c.want) {
				t.Errorf("want %s: %s", c.kind, c.want)
			}
		})
	}
}
