package explore_test

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/unravel-go/unravel/examples/bank"
	"github.com/unravel-go/unravel/explore"
)

func ExampleBudget() {
	explore.Check(t, explore.Methods(bank.NewRepairedAccount), explore.Budget(100*time.Millisecond))
}

func ExampleSize() {
	explore.Check(t, explore.Methods(bank.NewRepairedAccount), explore.Size(4, 2), explore.Scenarios(20), explore.Seed(7))
}

func ExampleExhaustive() {
	explore.Check(t, explore.Methods(bank.NewRepairedAccount), explore.Exhaustive(2), explore.Scenarios(50))
}

func ExampleIgnore() {
	// The account loses deposits, but has no data race, deadlock or panic.
	explore.Check(t, explore.Methods(bank.NewAccount), explore.Ignore(explore.NotLinearizable))
}

func ExampleStall() {
	hasty := explore.Func(func(t *explore.T) {
		done := make(chan struct{})
		go close(done)
		select {
		case <-done:
		case <-time.After(time.Second):
			t.Error("timed out")
		}
	})
	explore.Check(t, hasty)
	if report := explore.Find(t, hasty, explore.Stall(2*time.Second)); report.Failure == nil {
		t.Error("want a timeout on a machine that stalls for two seconds, got", report)
	}
}

func ExampleStress() {
	explore.Check(t, explore.Methods(func() *sync.Map { return new(sync.Map) }),
		explore.Stress(), explore.Repeats(20), explore.Timeout(time.Minute), explore.Scenarios(20))
}

func ExampleFaults() {
	// For a real service, this would kill a server, wait, and start it again.
	collect := explore.Faults(func(context.Context) error {
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
		return nil
	})
	explore.Check(t, explore.Methods(bank.NewRepairedAccount), explore.Stress(), collect, explore.Scenarios(20))
}

func ExampleReplay() {
	// UNRAVEL_REGRESSION=1 prints the like of this for a failure.
	lostDeposit := explore.Replay(`{"format": "unravel-failure/1", "scenario": {
		"goroutines": [[{"method": "Deposit", "args": [{"n": 1}]}], [{"method": "Deposit", "args": [{"n": 1}]}]],
		"suffix": [{"method": "Balance"}]}}`)
	explore.Check(t, explore.Methods(bank.NewRepairedAccount), lostDeposit)
	if report := explore.Find(t, explore.Methods(bank.NewAccount), lostDeposit); report.Failure == nil {
		t.Error("want a lost deposit, got", report)
	}
}
