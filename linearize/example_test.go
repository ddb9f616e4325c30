package linearize_test

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

func ExampleExplain() {
	type (
		in  = model.Input[int]
		out = model.Output[int]
	)
	h := linearize.History[in, out]{
		{Input: in{Op: model.Write, Value: 1}, Start: 1, End: 2},
		{Input: in{Op: model.Write, Value: 2}, Start: 3, TimedOut: true},
		{Input: in{Op: model.Read}, Output: out{Value: 0}, Start: 4, End: 5},
	}
	result, violation, err := linearize.Explain(context.Background(), model.Register(0), h)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
	fmt.Println(violation)
	// Output:
	// not linearizable (3 calls, 1 timed out)
	// no order explains read() = 0; the model allows read() = 1 or read() = 2
}

func ExampleRecorder() {
	// A call takes no input, and returns the next ticket.
	tickets := model.Model[int, struct{}, int]{
		Init: func() int { return 0 },
		Step: func(issued int, _ struct{}, ticket int) (int, bool) { return issued + 1, ticket == issued },
	}

	var mu sync.Mutex
	issued := 0
	take := func() int {
		mu.Lock()
		defer mu.Unlock()
		issued++
		return issued - 1
	}

	var recorder linearize.Recorder[struct{}, int]
	var clients sync.WaitGroup
	for client := range 4 {
		clients.Go(func() {
			for range 100 {
				call := recorder.Begin(client, struct{}{})
				call.End(take())
			}
		})
	}
	clients.Wait()

	result, err := linearize.Check(context.Background(), tickets, recorder.History())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
	// Output: linearizable (400 calls)
}

// tickets is the model of a counter whose one call returns the next number.
var tickets = model.Model[int, struct{}, int]{
	Init:   func() int { return 0 },
	Step:   func(last int, _ struct{}, n int) (int, bool) { return n, n == last+1 },
	Effect: func(last int, _ struct{}) int { return last + 1 },
}

func ExampleCheck() {
	// Nobody saw 2, but the call that timed out may have taken it.
	result, err := linearize.Check(context.Background(), tickets, linearize.History[struct{}, int]{
		{Output: 1, Start: 1, End: 2},
		{Start: 3, TimedOut: true},
		{Output: 3, Start: 4, End: 5},
	}, linearize.Timeout(time.Second))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
	// Output: linearizable (3 calls, 1 timed out)
}

func ExampleChecker_CheckOrder() {
	checker := linearize.NewChecker(tickets)
	commits := []int{1, 0} // as the system's own log has them
	result, err := checker.CheckOrder(context.Background(), linearize.History[struct{}, int]{
		{Output: 2, Start: 1, End: 3},
		{Output: 1, Start: 2, End: 4},
	}, commits)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict)
	// Output: ok
}

func ExampleCheckPorcupine() {
	counter := porcupine.Model{
		Init: func() any { return 0 },
		Step: func(last, _, n any) (bool, any) { return n == last.(int)+1, n },
	}
	result, err := linearize.CheckPorcupine(context.Background(), counter, []porcupine.Operation{
		{Output: 1, Call: 1, Return: 3},
		{Output: 1, Call: 2, Return: 4},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result)
	// Output: not linearizable (2 calls)
}
