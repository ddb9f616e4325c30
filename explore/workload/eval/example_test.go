package eval_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/unravel-go/unravel/explore/workload/eval"
)

func ExampleRun() {
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	summary, err := eval.Run(context.Background(), eval.Options{Dir: dir, Spec: "testdata/greet.yml", Limit: 10})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Effects[0].Sent, "sent")
	fmt.Printf("%s: %s\n", summary.Signals[0].Name, summary.Signals[0].Value)
	// Output:
	// 10 sent
	// reply: "HELLO, O'CONNOR"
}

// With Stdout no channel is started, and the inputs are printed.
func ExampleRun_stdout() {
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	_, err = eval.Run(context.Background(),
		eval.Options{Dir: dir, Spec: "testdata/orders.yml", Stdout: os.Stdout, Limit: 3})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"id":1,"effect":"order","timestamp":"2030-01-02T01:29:31.881Z","data":{"number":1,"total":16.07}}
	// {"id":2,"effect":"order","timestamp":"2030-01-02T06:40:36.635Z","data":{"number":2,"total":96.37}}
	// {"id":3,"effect":"order","timestamp":"2030-01-02T11:10:23.945Z","data":{"number":3,"total":44.05}}
}

func ExampleCheck() {
	fmt.Println(eval.Check(eval.Options{Spec: "testdata/greet.yml"}))
	fmt.Println(eval.Check(eval.Options{Dir: "testdata"}))
	// Output:
	// <nil>
	// testdata/.rngo: no such directory; a project keeps its spec there
}
