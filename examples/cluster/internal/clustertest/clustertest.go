// Package clustertest has what the tests of the examples share.
package clustertest

import (
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

// AllFaults injects every kind.
var AllFaults = explore.Inject(explore.Delays, explore.Resets, explore.Partitions, explore.Pauses, explore.Crashes)

// Finds checks that a kind of fault shows a bug, and that its report is small. -rapid.seed overrides the seed.
func Finds(t *testing.T, subject explore.Subject, fault explore.Fault) {
	t.Helper()
	report := explore.Find(t, subject, explore.Inject(fault), explore.Seed(1), explore.Scenarios(2000))
	t.Logf("\n%s", report)
	f := report.Failure
	if f == nil {
		t.Fatal("the bug was not found")
	}
	t.Logf("found in %v of CPU, with %d calls and %d faults", report.SearchTime.Round(time.Millisecond), f.Calls, f.Faults)
	if f.Kind != explore.NotLinearizable || f.Calls > 5 || f.Faults == 0 || f.Faults > 3 {
		t.Error("want a history that is not linearizable, with at most 5 calls and from 1 to 3 faults")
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
