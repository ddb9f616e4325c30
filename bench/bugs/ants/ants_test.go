//go:build measure

package ants_test

import (
	"sync"
	"testing"

	"github.com/panjf2000/ants/v2"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

type pool struct {
	*ants.Pool
	done chan struct{}
}

func newPool(opts ...ants.Option) (pool, error) {
	p, err := ants.NewPool(1, opts...)
	return pool{p, make(chan struct{})}, err
}

// Hold submits a task that runs until the end.
func (p pool) Hold() error { return p.Submit(func() { <-p.done }) }

// Grow makes room for three tasks.
func (p pool) Grow() { p.Tune(3) }

func (p pool) Close() {
	close(p.done)
	p.Release()
}

func TestOverCapacity(t *testing.T) {
	measure.Search(t, explore.Methods(func() (pool, error) { return newPool(ants.WithNonblocking(true)) }, "Hold"))
}

// The older releases also go over capacity, among other bugs, which would end the
// search for the three that follow.

func TestLeaksWorker(t *testing.T) {
	measure.Search(t, explore.Methods(newPool, "Submit"), explore.Ignore(explore.NotLinearizable))
}

func TestStrandsSubmit(t *testing.T) {
	measure.Search(t, explore.Methods(newPool, "Submit", "Release").Against(newSlots),
		explore.Ignore(explore.NotLinearizable))
}

func TestTune(t *testing.T) {
	measure.Search(t, explore.Methods(newPool, "Hold", "Grow").Against(newSlots),
		explore.Ignore(explore.NotLinearizable))
}

// slots is the model. The pool cannot be its own, since it also blocks sequentially.
type slots struct {
	changed        *sync.Cond
	running, limit int
	closed         bool
}

func newSlots() *slots { return &slots{changed: sync.NewCond(new(sync.Mutex)), limit: 1} }

func (s *slots) change(f func()) {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	f()
	s.changed.Broadcast()
}

func (s *slots) Hold() (err error) {
	s.change(func() {
		for s.running >= s.limit && !s.closed {
			s.changed.Wait()
		}
		if s.running++; s.closed {
			err = ants.ErrPoolClosed
		}
	})
	return err
}

func (s *slots) Submit(task func()) error {
	err := s.Hold()
	if err == nil {
		go func() {
			task()
			s.change(func() { s.running-- })
		}()
	}
	return err
}

func (s *slots) Grow()    { s.change(func() { s.limit = 3 }) }
func (s *slots) Release() { s.change(func() { s.closed = true }) }
