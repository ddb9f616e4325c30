package workshop

import (
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
)

func newDesk() ess.Target         { return target{new(Desk)} }
func newRepairedDesk() ess.Target { return target{new(RepairedDesk)} }

// One call at a time, the desk does all that its specification says.
func TestSuite(t *testing.T) {
	ess.Run(t, ess.MustLoad(t, "testdata/spec"), newDesk)
}

func TestSequences(t *testing.T) {
	result, err := ess.Explore(ess.MustLoad(t, "testdata/spec"), newDesk, ess.ExploreOptions{})
	if err != nil {
		t.Fatal(err)
	}
	ess.AssertExplored(t, result, ess.AssertOptions{})
}

// TestDesk shows the bug. With Check in place of Find, it would fail the test.
func TestDesk(t *testing.T) {
	report := explore.Find(t, ess.Subject(ess.MustLoad(t, "testdata/spec"), newDesk))
	if report.Failure == nil {
		t.Fatal("the overbooking was not found")
	}
	t.Logf("\n%s", report.Failure)
}

func TestRepairedDesk(t *testing.T) {
	explore.Check(t, ess.Subject(ess.MustLoad(t, "testdata/spec"), newRepairedDesk))
}
