// Package pool is a ready subject for worker pools.
//
//	explore.Check(t, pool.Subject(2, func(limit int) (pool.Pool, error) {
//		p, err := ants.NewPool(limit)
//		return pool.Pool{Submit: p.Submit, Stop: p.Release}, err
//	}))
//
// It submits short and long tasks from several goroutines, stops the pool among
// them, and checks that
//
//   - each accepted task runs exactly once, and a refused one never;
//   - no more tasks run at once than the limit;
//   - every call returns, so stopping strands no caller;
//   - no goroutine is left.
//
// A pool may block or refuse as it likes, so long as it accepts a task when idle.
// One that drops queued tasks when it stops breaks the first rule, so give it the
// stop function that drains.
package pool

import (
	"context"
	"errors"
	"fmt"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

// A Pool is the two functions by which a worker pool is driven.
type Pool struct {
	// Submit hands over a task, or refuses it with an error. It may wait for a
	// free worker, or for the task. It is also called during and after Stop.
	Submit func(task func()) error
	// Stop ends the pool, and is called once. It need not wait for the accepted
	// tasks, but they must have run five seconds later.
	Stop func()
}

// maxLimit keeps scenarios, which fill the pool, within reach of a search.
const maxLimit = 16

// Subject returns a subject of the pools that newPool makes. Each must run at
// most limit tasks at once. The limit is from 1 to 16, and bugs show soonest at
// 1 or 2.
func Subject(limit int, newPool func(limit int) (Pool, error)) explore.Subject {
	return explore.Calls[*system, struct{}, call, string]{
		New: func() (*system, error) {
			if limit < 1 || limit > maxLimit || newPool == nil {
				return nil, fmt.Errorf("pool.Subject needs a constructor, and a limit from 1 to %d", maxLimit)
			}
			s := newSystem(limit)
			p, err := newPool(limit)
			if err == nil && (p.Submit == nil || p.Stop == nil) {
				err = errors.New("a pool.Pool needs both Submit and Stop")
			}
			s.pool = p
			return s, err
		},
		Scenarios: scenarios(min(max(limit, 1), maxLimit)),
		Do:        func(_ context.Context, s *system, c call) (string, error) { return s.do(c) },
		// A pool may accept or refuse as it likes. What counts is what it then runs.
		Model: model.Model[struct{}, call, string]{
			Init:          func() struct{} { return struct{}{} },
			Step:          func(s struct{}, _ call, _ string) (struct{}, bool) { return s, true },
			Describe:      func(c call, result string) string { return string(c) + result },
			DescribeInput: func(c call) string { return string(c) },
		},
		Simplify: simpler,
		Cleanup:  (*system).close,
	}
}
