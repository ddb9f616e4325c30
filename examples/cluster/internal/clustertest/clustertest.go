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

var seeds = flag.Uint64("seeds", 0, "look for each bug with the seeds from 1 to this, and not with a quick one")

// Finds checks that a kind of fault shows a bug, and that its report is small. The seed is one that
// finds it soon, which keeps the tests short.
func Finds(t *testing.T, subject explore.Subject, fault explore.Fault, quickSeed uint64) {
	t.Helper()
	first, last := quickSeed, quickSeed
	if *seeds > 0 {
		first, last = 1, *seeds
	}
	for seed := first; seed <= last; seed++ {
		report := explore.Find(t, subject, explore.Inject(fault), explore.Seed(seed), explore.Scenarios(2000))
		t.Logf("\n%s", report)
		f, cpu := report.Failure, report.SearchTime.Round(time.Millisecond)
		if f == nil {
			t.Errorf("seed %d: not found in %v of CPU", seed, cpu)
			continue
		}
		t.Logf("seed %d: found in %v of CPU; calls: %d, faults: %d", seed, cpu, f.Calls, f.Faults)
		if f.Kind != explore.NotLinearizable || f.Calls > 5 || f.Faults == 0 || f.Faults > 3 {
			t.Error("want a history that is not linearizable, with at most 5 calls and from 1 to 3 faults")
		}
	}
}

// Passes checks a repair briefly, under all kinds of fault. -rapid.checks sets the number of scenarios.
func Passes(t *testing.T, subject explore.Subject) {
	t.Helper()
	explore.Check(t, subject, AllFaults, explore.Seed(1), explore.Scenarios(4))
}

// Must ends a node that cannot start, and with it the execution.
func Must(err error) {
	if err != nil {
		panic(err)
	}
}
