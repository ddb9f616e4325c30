package pool

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
)

const (
	// longTask is how long a long task takes.
	longTask = time.Millisecond
	// patience is how long a pool has to accept a task when idle, and to run the
	// accepted ones once stopped. It is far above any stall of the scheduler.
	patience = 5 * time.Second
	// aftermath is how long a stopped pool is then watched for a task that it
	// runs late, as after a lease or a back-off, if waiting is free.
	aftermath = time.Minute
)

// A system is one pool, with a record of its tasks. The record is kept muted, so
// that it adds no scheduling points.
type system struct {
	pool    Pool
	limit   int
	virtual bool // whether the clock is the scheduler's, on which waiting is free

	mu      sync.Mutex
	tasks   []*task
	running int
	most    int // that ever ran at once
	stopped bool
}

type task struct {
	accepted bool
	runs     int
}

func newSystem(limit int) *system {
	sim.Mute()
	defer sim.Unmute()
	return &system{limit: limit, virtual: sim.Controlled()}
}

// sleep sleeps without a trace in reports.
func sleep(d time.Duration) {
	sim.Mute()
	defer sim.Unmute()
	time.Sleep(d)
}

func (s *system) record(f func()) {
	sim.Mute()
	defer sim.Unmute()
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// do makes a call, and returns its result as reports show it.
func (s *system) do(c call) (string, error) {
	switch c {
	case submitShort, submitLong:
		number, err := s.submit(c == submitLong)
		sim.Mute()
		defer sim.Unmute()
		if err != nil {
			return fmt.Sprintf(" = task %d refused: %v", number, err), nil
		}
		return fmt.Sprintf(" = task %d accepted", number), nil
	case stop:
		if !s.stop() {
			return ", skipped", nil
		}
	case pause, longerPause:
		if !s.virtual {
			return ", skipped", nil
		}
		sleep(map[call]time.Duration{pause: time.Second, longerPause: 2 * time.Second}[c])
	default:
		return "", fmt.Errorf("there is no call %q", c)
	}
	return "", nil
}

func (s *system) submit(long bool) (number int, err error) {
	t := new(task)
	s.record(func() { s.tasks = append(s.tasks, t); number = len(s.tasks) })
	err = s.pool.Submit(func() {
		s.record(func() { t.runs++; s.running++; s.most = max(s.most, s.running) })
		if long {
			sleep(longTask)
		}
		s.record(func() { s.running-- })
	})
	s.record(func() { t.accepted = err == nil })
	return number, err
}

// stop stops the pool, unless that has been done.
func (s *system) stop() (first bool) {
	s.record(func() { first, s.stopped = !s.stopped, true })
	if first {
		s.pool.Stop()
	}
	return first
}

// close stops the pool and judges what it ran. All calls have returned.
func (s *system) close() error {
	// A pool that refuses everything would keep every other promise.
	var untried bool
	s.record(func() { untried = !s.stopped && !s.acceptedAny() })
	var refusal error
	if untried && !s.eventually(func() bool { _, refusal = s.submit(false); return refusal == nil }) {
		s.stop()
		return violation("the pool refused a task although it was idle: %v", refusal)
	}

	s.stop()
	s.eventually(func() (done bool) {
		s.record(func() { done = s.drained() })
		return done
	})
	var err error
	judge := func() { err = s.verdict() }
	s.record(judge)
	if err == nil && s.virtual {
		sleep(aftermath)
		s.record(judge)
	}
	return err
}

// eventually reports whether ask says yes before patience runs out. Where waiting
// is free it first waits it all, which gives a task that should not run the time
// to do so.
func (s *system) eventually(ask func() bool) bool {
	interval := 2 * longTask
	if s.virtual {
		interval = patience
	}
	for range patience / interval {
		sleep(interval)
		if ask() {
			return true
		}
	}
	return false
}

func (s *system) acceptedAny() bool {
	return slices.ContainsFunc(s.tasks, func(t *task) bool { return t.accepted })
}

func (s *system) drained() bool {
	return s.running == 0 && !slices.ContainsFunc(s.tasks, func(t *task) bool { return t.accepted && t.runs == 0 })
}

func (s *system) verdict() error {
	if s.most > s.limit {
		return violation("%d tasks ran at once, but the limit is %d", s.most, s.limit)
	}
	for i, t := range s.tasks {
		switch {
		case !t.accepted && t.runs > 0:
			return violation("task %d was refused, but ran", i+1)
		case t.accepted && t.runs == 0:
			return violation("task %d was accepted, but had not run %v after Stop", i+1, patience)
		case t.runs > 1:
			return violation("task %d ran %d times", i+1, t.runs)
		}
	}
	return nil
}

func violation(format string, args ...any) error {
	sim.Mute()
	defer sim.Unmute()
	return subject.Violation(fmt.Sprintf(format, args...))
}
