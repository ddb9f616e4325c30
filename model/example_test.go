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

func ExampleQueue() {
	type (
		in  = model.Input[string]
		out = model.Output[string]
	)
	// The two enqueues overlap, so either may be first.
	result, err := linearize.Check(context.Background(), model.Queue[string](), linearize.History[in, out]{
		{Input: in{Op: model.Enqueue, Value: "a"}, Start: 1, End: 3},
		{Input: in{Op: model.Enqueue, Value: "b"}, Start: 2, End: 4},
		{Input: in{Op: model.Dequeue}, Output: out{Value: "b", OK: true}, Start: 5, End: 6},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
	// Output: linearizable (3 calls)
}

func ExampleKeyValue() {
	type (
		in  = model.Input[int]
		out = model.Output[int]
	)
	_, violation, err := linearize.Explain(context.Background(), model.KeyValue(-1), linearize.History[in, out]{
		{Input: in{Op: model.Write, Key: "x", Value: 7}, Start: 1, End: 2},
		{Input: in{Op: model.Delete, Key: "x"}, Start: 3, End: 4},
		{Input: in{Op: model.Read, Key: "x"}, Output: out{Value: 7}, Start: 5, End: 6},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(violation)
	// Output: no order explains read("x") = 7; the model allows read("x") = -1
}

func ExampleNondeterministic() {
	// A cache of one entry may drop it at any time, but never gets it back. An output
	// says whether the entry was there.
	cache := model.Nondeterministic[bool, string, bool]{
		Init: func() []bool { return []bool{false} },
		Step: func(held bool, call string, hit bool) []bool {
			switch {
			case call == "put" || hit && held:
				return []bool{true, false}
			case !hit && !held:
				return []bool{false}
			}
			return nil
		},
	}
	_, violation, err := linearize.Explain(context.Background(), cache.Model(), linearize.History[string, bool]{
		{Input: "put", Start: 1, End: 2},
		{Input: "get", Output: false, Start: 3, End: 4},
		{Input: "get", Output: true, Start: 5, End: 6},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("call", violation.Call, "is at fault")
	// Output: call 2 is at fault
}
