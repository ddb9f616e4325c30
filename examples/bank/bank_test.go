package bank

import (
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// TestAccount shows the bug. With Check in place of Find, it would fail the test.
func TestAccount(t *testing.T) {
	report := explore.Find(t, explore.Methods(NewAccount))
	if report.Failure == nil {
		t.Fatal("the lost deposit was not found")
	}
	t.Logf("\n%s", report.Failure)
}

func TestRepairedAccount(t *testing.T) {
	explore.Check(t, explore.Methods(NewRepairedAccount))
}
