// Package clustertest has what the tests of the examples share.
package clustertest

import (
	"flag"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

// AllFaults injects every kind.
var AllFaults = explore.Inject(explore.Delays, explore.Resets, explore.Partitions, explore.Pauses, explore.Crashes)

var seeds = flag.Uint64("seeds", 1, "with how many seeds to look for each bug")

// Finds checks that a kind of fault shows a bug, and that its report is small.
func Finds(t *testing.T, subject explore.Subject, fault explore.Fault) {
	t.Helper()
	for seed := range *seeds {
		report := explore.Find(t, subject, explore.Inject(fault), explore.Seed(seed+1), explore.Scenarios(2000))
		t.Logf("\n%s", report)
		f, cpu := report.Failure, report.SearchTime.Round(time.Millisecond)
		if f == nil {
			t.Errorf("seed %d: not found in %v of CPU", seed+1, cpu)
			continue
		}
		t.Logf("seed %d: found in %v of CPU; calls: %d, faults: %d", seed+1, cpu, f.Calls, f.Faults)
		if f.Kind != explore.NotLinearizable || f.Calls > 5 || f.Faults == 0 || f.Faults > 3 {
			t.Error("want a history that is not linearizable, with at most 5 calls and from 1 to 3 faults")
		}
	}
}

// Passes checks a repair briefly, under all kinds of fault. -rapid.checks sets the number of scenarios.
func Passes(t *testing.T, subject explore.Subject) {
	t.Helper()
	explore.Check(t, subject, AllFaults, explore.Seed(1), explore.Scenarios(16))
}

// Must ends a node that cannot start, and with it the execution.
func Must(err error) {
	if err != nil {
		panic(err)
	}
}
