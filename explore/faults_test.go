package explore_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

// flakyCounter is a counter that, while down is set, answers no deposit and
// counts each of them times times.
func flakyCounter(down *atomic.Bool, times int64) explore.Subject {
	type (
		in  = model.Input[int64]
		out = model.Output[int64]
	)
	return explore.Calls[*atomic.Int64, int64, in, out]{
		Model:  model.Counter(0),
		New:    func() (*atomic.Int64, error) { return new(atomic.Int64), nil },
		Inputs: rapid.SampledFrom([]in{{Op: model.Add, Value: 1}, {Op: model.Read}}),
		Do: func(_ context.Context, sum *atomic.Int64, call in) (out, error) {
			if call.Op == model.Add && down.Load() {
				sum.Add(times)
				return out{}, explore.ErrUnknown
			}
			return out{Value: sum.Add(call.Value)}, nil
		},
	}
}

func TestFaultsRunBesideACheck(t *testing.T) {
	var down atomic.Bool
	outage := explore.Faults(func(ctx context.Context) error {
		down.Store(true)
		defer down.Store(false)
		<-ctx.Done()
		return ctx.Err()
	})
	pass := explore.Find(t, flakyCounter(&down, 1), explore.Stress(), outage, seeded, explore.Scenarios(20))
	if !strings.Contains(pass.String(), "injected 1 fault") || down.Load() {
		t.Errorf("got %v; still down: %t", pass, down.Load())
	}
	fail := explore.Find(t, flakyCounter(&down, 2), explore.Stress(), outage, explore.Budget(time.Minute))
	if fail.Failure == nil || fail.Failure.Kind != explore.NotLinearizable {
		t.Errorf("a call that counts twice in an outage gave %v", fail)
	}
}

// A fatalSpy keeps the message of Fatalf to itself.
type fatalSpy struct {
	testing.TB
	message string
}

func (s *fatalSpy) Fatalf(format string, args ...any) {
	s.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestFaultsThatCannotRunAreNoPass(t *testing.T) {
	broken := explore.Faults(func(context.Context) error { return errors.New("no such server") })
	for want, opts := range map[string][]explore.Option{
		"no such server": {broken, explore.Stress(), explore.Budget(200 * time.Millisecond)},
		"needs Stress":   {broken},
	} {
		spy := &fatalSpy{TB: t}
		var check sync.WaitGroup
		check.Go(func() { explore.Find(spy, flakyCounter(new(atomic.Bool), 1), opts...) })
		if check.Wait(); !strings.Contains(spy.message, want) {
			t.Errorf("got %q, want %q", spy.message, want)
		}
	}
}

func TestManyCallsThatTimeOutAreNoDeadlock(t *testing.T) {
	add := model.Input[int64]{Op: model.Add}
	explore.Check(t, explore.Calls[int, int64, model.Input[int64], model.Output[int64]]{
		Model: model.Counter(0),
		New:   func() (int, error) { return 0, nil },
		Scenarios: rapid.Just(explore.Scenario[model.Input[int64]]{
			Goroutines: [][]model.Input[int64]{{add, add, add, add, add, add}, {{Op: model.Read}}},
		}),
		Do: func(ctx context.Context, _ int, in model.Input[int64]) (model.Output[int64], error) {
			if in == add {
				<-ctx.Done()
			}
			return model.Output[int64]{}, ctx.Err()
		},
	}, explore.Stress(), explore.Timeout(600*time.Millisecond), explore.Scenarios(1), explore.Repeats(1))
}
