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
