package explore_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/examples/bank"
	"github.com/unravel-go/unravel/explore"
)

// The failures of these subjects in testdata/unravel were saved in format 1, by the first release.
func TestFormatOne(t *testing.T) {
	for name, subject := range map[string]explore.Subject{
		"methods": explore.Methods(bank.NewAccount),
		"preemption": explore.Func(func(t *explore.T) {
			var n atomic.Int32
			var wg sync.WaitGroup
			for range 2 {
				wg.Go(func() { n.Store(n.Load() + 1) })
			}
			wg.Wait()
			if n.Load() != 2 {
				t.Error("lost an update")
			}
		}),
		"race": explore.Func(func(*explore.T) {
			n, done := new(int), make(chan int)
			go func() { done <- *n }()
			*n = 1
			<-done
		}),
		"stall": explore.Func(func(t *explore.T) {
			answer := make(chan int, 1)
			go func() { answer <- 1 }()
			select {
			case <-answer:
			case <-time.After(10 * time.Millisecond):
				t.Error("timed out")
			}
		}),
	} {
		t.Run(name, func(t *testing.T) {
			// With no preemptions to try, a search of its own would find none of them.
			report := explore.Find(t, subject, explore.Exhaustive(0), explore.Scenarios(1))
			if report.Failure == nil || report.Executions != 1 {
				t.Fatal(report)
			}
			contains(t, report.String(), "it runs first from now on")
		})
	}
}
