package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model"
)

// BenchmarkCheck times the whole command on 100,000 calls in each format.
func BenchmarkCheck(b *testing.B) {
	h, order := historytest.Generate(rand.New(rand.NewPCG(1, 0)), model.Register(0),
		historytest.Inputs(1000, model.Read, model.Write), historytest.Shape{Calls: 100_000, Clients: 5})
	var jsonl, edn, log strings.Builder
	if err := historyfile.Write(&jsonl, h); err != nil {
		b.Fatal(err)
	}
	for _, i := range order {
		c := &h[i]
		for _, kind := range []string{"invoke", "ok"} {
			value := c.Input.Value + c.Output.Value // one of which is zero
			fmt.Fprintf(&edn, "{:type :%s, :f :%s, :value %d, :time %d, :process %d}\n", kind, c.Input.Op, value,
				c.Start, c.Client)
			fmt.Fprintf(&log, "INFO  jepsen.util - %d\t:%s\t:%s\t%d\n", c.Client, kind, c.Input.Op, value)
		}
	}
	for name, text := range map[string]string{"jsonl": jsonl.String(), "edn": edn.String(), "log": log.String()} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if code, out := runCheck(b, text, "--model=register", "--initial=0"); code != 0 {
					b.Fatal(out)
				}
			}
		})
	}
}
