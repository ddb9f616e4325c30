package model_test

import (
	"context"
	"fmt"
	"log"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

func Example() {
	// An input is an amount to withdraw, and an output says whether there was enough.
	account := model.Model[int, int, bool]{
		Init: func() int { return 100 },
		Step: func(balance, amount int, paid bool) (int, bool) {
			if balance < amount {
				return balance, !paid
			}
			return balance - amount, paid
		},
		Allowed:  func(balance, amount int) []bool { return []bool{balance >= amount} },
		Describe: func(amount int, paid bool) string { return fmt.Sprintf("Withdraw(%d) = %t", amount, paid) },
		ReadOnly: func(_ int, paid bool) bool { return !paid },
	}

	_, violation, err := linearize.Explain(context.Background(), account, linearize.History[int, bool]{
		{Input: 60, Output: true, Start: 1, End: 3},
		{Input: 70, Output: true, Start: 2, End: 4},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(violation)
	// Output: no order explains Withdraw(70) = true; the model allows Withdraw(70) = false
}
