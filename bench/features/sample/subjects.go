package sample

import (
	"context"
	"errors"
	"slices"
	"sync"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/executor"
	"github.com/unravel-go/unravel/explore/pool"
	"github.com/unravel-go/unravel/model"
)

// Counter returns one count of a [Striped] as a subject with a typed model.
func Counter() explore.Subject {
	type (
		input  = model.Input[int64]
		output = model.Output[int64]
	)
	return explore.Calls[*Striped, int64, input, output]{
		Model:  model.Counter(0),
		New:    func() (*Striped, error) { return NewStriped(), nil },
		Inputs: rapid.SampledFrom([]input{{Op: model.Read}, {Op: model.Add, Value: 1}, {Op: model.Add, Value: 10}}),
		Do: func(_ context.Context, s *Striped, in input) (output, error) {
			if in.Op == model.Read {
				return output{Value: int64(s.Get(0))}, nil
			}
			s.Add(0, int(in.Value))
			return output{}, nil
		},
	}
}

// NewPool returns a pool that starts a goroutine for each task, behind a semaphore.
func NewPool(limit int) (pool.Pool, error) {
	slots, stopped := make(chan struct{}, limit), make(chan struct{})
	return pool.Pool{
		Submit: func(task func()) error {
			select {
			case slots <- struct{}{}:
				go func() {
					task()
					<-slots
				}()
				return nil
			case <-stopped:
				return errors.New("the pool has stopped")
			}
		},
		Stop: sync.OnceFunc(func() { close(stopped) }),
	}, nil
}

// Guests returns a factory of executors whose case is a guest list of n numbers.
// A command adds a guest who is not yet on it.
func Guests(n int) executor.MemoryFactory[[]int, int] {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	invite := func(list []int, guest int) ([]int, []executor.Event, error) {
		if slices.Contains(list, guest) {
			return list, nil, &executor.RejectedError{Code: "invited"}
		}
		return append(slices.Clip(list), guest), []executor.Event{{Type: "invited"}}, nil
	}
	return executor.MemoryFactory[[]int, int]{
		Workflow: invite, State: list, Revision: 1, First: n, Second: n + 1, Refused: 0,
	}
}
