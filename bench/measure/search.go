package measure

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

var repeats = flag.Int("stress", 0, "use real threads, and run each scenario this many times")

// Limit is the CPU time after which real threads have found nothing.
const Limit = 10 * time.Second

// A Result is what one search came to.
type Result struct {
	// Report is that of the failure, or "" if none was found.
	Report             string
	Executions         int
	Search, Shrink     time.Duration
	Calls, Preemptions int
}

// Search searches the subject at default settings, or as the baseline does.
func Search(t *testing.T, subject explore.Subject, opts ...explore.Option) {
	if *repeats > 0 {
		opts = append(opts, explore.Stress(), explore.Repeats(*repeats), explore.Budget(Limit), explore.Timeout(250*time.Millisecond))
		go func() {
			for start := cpuTime(); cpuTime()-start < Limit; {
				time.Sleep(100 * time.Millisecond)
			}
			tell(Result{Search: Limit})
			os.Exit(1)
		}()
	}
	report := explore.Find(t, subject, opts...)
	result := Result{Executions: report.Executions, Search: report.SearchTime, Shrink: report.ShrinkTime}
	if f := report.Failure; f != nil {
		result.Report, result.Calls, result.Preemptions = f.String(), f.Calls, f.Preemptions
	}
	tell(result)
}

// Loop gives as the test's result what it takes to call an execution so many times.
func Loop(executions int, execute func()) {
	start := cpuTime()
	for range executions {
		execute()
	}
	tell(Result{Executions: executions, Search: cpuTime() - start})
}

// Pass fails the test unless that many scenarios of the subject pass.
func Pass(t *testing.T, subject explore.Subject, scenarios int, opts ...explore.Option) {
	t.Helper()
	report := explore.Find(t, subject, append(opts, explore.Scenarios(scenarios))...)
	if t.Log(report); report.Failure != nil || report.Scenarios < scenarios {
		t.Fatalf("want a pass of %d scenarios", scenarios)
	}
}
