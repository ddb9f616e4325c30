package modeltest_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/model"
	"github.com/unravel-go/unravel/model/modeltest"
)

// In an account, an input is an amount to withdraw, and an output says whether there
// was enough. Its hint is that a refusal changes nothing.
var account = model.Model[int, int, bool]{
	Init: func() int { return 100 },
	Step: func(balance, amount int, paid bool) (int, bool) {
		if balance < amount {
			return balance, !paid
		}
		return balance - amount, paid
	},
	ReadOnly: func(_ int, paid bool) bool { return !paid },
}

func TestAccountModel(t *testing.T) {
	modeltest.Check(t, account, rapid.IntRange(0, 60), rapid.Bool())
}

func ExampleCheck() {
	var t *testing.T // the test's own

	modeltest.Check(t, account, rapid.IntRange(0, 60), rapid.Bool())
}
