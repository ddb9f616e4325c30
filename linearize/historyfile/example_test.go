package historyfile_test

import (
	"fmt"
	"log"
	"os"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
)

func ExampleWrite() {
	err := historyfile.Write(os.Stdout, linearize.History[string, int]{
		{Client: 0, Input: "next", Output: 1, Start: 1, End: 4},
		{Client: 1, Input: "next", Start: 2, TimedOut: true},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"format":"unravel-history/1","calls":2}
	// {"client":0,"start":1,"end":4,"input":"next","output":1}
	// {"client":1,"start":2,"input":"next","timed_out":true}
}

func ExampleParse() {
	_, err := historyfile.Parse[string, int]([]byte(`{"format": "unravel-history/1"}
{"client": 0, "start": 1, "end": 4, "input": "next", "output": 1}
{"client": 1, "start": 2, "input": "next", "output": 2}`))
	fmt.Println(err)
	// Output: line 3: the call has neither "end" nor "timed_out": true
}

func ExampleParseJepsen() {
	file, err := historyfile.ParseJepsen([]byte(`
{:process 0, :type :invoke, :f :cas, :value [1 2]}
{:process 1, :type :invoke, :f :read, :value nil}
{:process 0, :type :info, :f :cas, :value [1 2]}
{:process 1, :type :ok, :f :read, :value 2}`))
	if err != nil {
		log.Fatal(err)
	}
	for i, c := range file.History {
		fmt.Printf("line %d: %s %s gave %q, timed out: %t\n", file.Lines[i], c.Input.F, c.Input.Value,
			c.Output, c.TimedOut)
	}
	// Output:
	// line 2: cas [1 2] gave "", timed out: true
	// line 5: read nil gave "2", timed out: false
}

func ExampleParseValue() {
	for _, text := range []string{`(1.0, "two")`, `[1, "two"]`} { // EDN, and JSON
		v, err := historyfile.ParseValue(text)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(v)
	}
	// Output:
	// [1 "two"]
	// [1 "two"]
}
