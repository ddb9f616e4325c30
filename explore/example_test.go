package explore_test

import (
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/examples/bank"
	"github.com/unravel-go/unravel/explore"
)

// A check needs its test, so each of these is the body of one. TestExamples runs them.
var t testing.TB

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

func ExampleExhaustive() {
	explore.Check(t, explore.Methods(bank.NewRepairedAccount), explore.Exhaustive(2), explore.Scenarios(50))
}

func TestExamples(test *testing.T) {
	t = test
	for _, example := range []func(){ExampleCheck, ExampleFind, ExampleMethods, ExampleFunc, ExampleExhaustive} {
		example()
	}
}
