package shrink_test

import (
	"context"
	"fmt"
	"log"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
	"github.com/unravel-go/unravel/shrink"
)

func ExampleHistory() {
	// A register is written a thousand times, and then gives a stale value.
	var recorder linearize.Recorder[model.Input[int], model.Output[int]]
	for n := range 1000 {
		recorder.Begin(0, model.Input[int]{Op: model.Write, Value: n}).End(model.Output[int]{})
	}
	recorder.Begin(1, model.Input[int]{Op: model.Read}).End(model.Output[int]{Value: 998})

	ctx, m, h := context.Background(), model.Register(0), recorder.History()
	_, violation, err := linearize.Explain(ctx, m, h)
	if err != nil {
		log.Fatal(err)
	}
	reduced, err := shrink.History(ctx, m, h, violation)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reduced)
	// Output:
	// these 3 results cannot all be right:
	//   call 998   client 0  1997..1998  write(998)
	//   call 999   client 0  1999..2000  write(999)
	//   call 1000  client 1  2001..2002  read() = 998   <- no order explains this
	// (calls that ended before call 998 began are left out, since it overwrites what they did)
}
