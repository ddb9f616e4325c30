package explore_test

import (
	"context"
	"os"
	"sync"
	"sync/atomic"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/bank"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/model"
)

func ExampleCheck() {
	explore.Check(t, explore.Methods(bank.NewRepairedAccount))
}

func ExampleFind() {
	report := explore.Find(t, explore.Methods(bank.NewAccount))
	if report.Failure == nil || report.Failure.Kind != explore.NotLinearizable {
		t.Error("want a lost deposit, got", report)
	}
}

func ExampleMethods() {
	explore.Check(t, explore.Methods(bank.NewRepairedAccount, "Deposit", "Balance").
		Args("Deposit", rapid.IntRange(1, 100)).
		Against(bank.NewAccount)) // which is right as long as it is run sequentially
}

func ExampleFunc() {
	explore.Check(t, explore.Func(func(t *explore.T) {
		account := bank.NewRepairedAccount()
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { account.Deposit(5) })
		}
		if wg.Wait(); account.Balance() != 10 {
			t.Errorf("the balance is %d", account.Balance())
		}
	}))
}

func ExampleT_Context() {
	explore.Check(t, explore.Func(func(t *explore.T) {
		ticks := make(chan int)
		go func() { // it would be a leak, if it did not heed the context
			for n := 0; ; n++ {
				select {
				case ticks <- n:
				case <-t.Context().Done():
					return
				}
			}
		}()
		if first, second := <-ticks, <-ticks; first >= second {
			t.Error("out of order")
		}
	}))
}

func ExampleCalls() {
	type (
		in  = model.Input[int64]
		out = model.Output[int64]
	)
	explore.Check(t, explore.Calls[*atomic.Int64, int64, in, out]{
		Model:  model.Counter(0),
		New:    func() (*atomic.Int64, error) { return new(atomic.Int64), nil },
		Inputs: rapid.SampledFrom([]in{{Op: model.Add, Value: 1}, {Op: model.Read}}),
		Do: func(_ context.Context, counter *atomic.Int64, call in) (out, error) {
			return out{Value: counter.Add(call.Value)}, nil
		},
	})
}

func ExampleFuzz() {
	explore.Fuzz(f, explore.Methods(bank.NewRepairedAccount))
}

func ExampleInWorker() {
	if !explore.InWorker() { // workers inherit the environment
		t.Setenv("LEDGER_DIR", t.TempDir())
	}
	explore.Check(t, explore.Func(func(t *explore.T) {
		if _, err := os.Stat(os.Getenv("LEDGER_DIR")); err != nil {
			t.Error(err)
		}
	}))
}
