package workshop

import (
	"testing"

	"github.com/unravel-go/unravel/examples/workshop/essconform"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
)

//go:generate go run ../../cmd/unravel synthesize --path testdata/spec --out .

// A desk is either of the two under test.
type desk interface {
	Book(workshop, attendee string) (string, error)
	Cancel(id string) error
	Bookings() []Booking
}

func newDesk() ess.Target         { return essconform.NewTarget(adapter{new(Desk)}, refusals) }
func newRepairedDesk() ess.Target { return essconform.NewTarget(adapter{new(RepairedDesk)}, refusals) }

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
