// Package measure runs one search for command compare, and tells it the result.
package measure

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

var repeats = flag.Int("stress", 0, "use real threads, and run each scenario this many times")

// Limit is the CPU time after which real threads have found nothing.
const Limit = 10 * time.Second

// Marker starts the line that has a Result.
const Marker = "measured: "

// A Result is what one search came to.
type Result struct {
	// Report is that of the failure, or "" if none was found.
	Report             string
	Executions         int
	Search, Shrink     time.Duration
	Calls, Preemptions int
}

func (r Result) print() {
	text, _ := json.Marshal(r) // it has only numbers and text
	fmt.Printf("\n%s%s\n", Marker, text)
}

// Search searches the subject at default settings, or as the baseline does.
func Search(t *testing.T, subject explore.Subject, opts ...explore.Option) {
	if *repeats > 0 {
		opts = append(opts, explore.Stress(), explore.Repeats(*repeats), explore.Budget(Limit), explore.Timeout(250*time.Millisecond))
		go func() {
			for start := cpuTime(); cpuTime()-start < Limit; {
				time.Sleep(100 * time.Millisecond)
			}
			Result{Search: Limit}.print()
			os.Exit(1)
		}()
	}
	report := explore.Find(t, subject, opts...)
	result := Result{Executions: report.Executions, Search: report.SearchTime, Shrink: report.ShrinkTime}
	if f := report.Failure; f != nil {
		result.Report, result.Calls, result.Preemptions = f.String(), f.Calls, f.Preemptions
	}
	result.print()
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
