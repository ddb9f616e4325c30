package signup

import (
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/workload"
)

// withUsers draws the arguments of a registry's methods from the spec.
func withUsers(t *testing.T, registry explore.MethodSet) explore.MethodSet {
	spec := workload.MustLoad(t, ".")
	return registry.
		Args("Register", workload.MustGenerator[User](t, spec, "user.register")).
		Args("Lookup", workload.MustGenerator[string](t, spec, "user.register", "email"))
}

// TestRegistry shows the bug. With Check in place of Find, it would fail the test.
func TestRegistry(t *testing.T) {
	report := explore.Find(t, withUsers(t, explore.Methods(NewRegistry)), explore.Seed(1))
	if report.Failure == nil {
		t.Fatal("the double registration was not found")
	}
	t.Logf("\n%s", report.Failure)
	if report.Failure.Calls != 2 || !strings.Contains(report.Failure.Text, `"Aaa Aaa"`) {
		t.Error("the failure was not shrunk to two calls with the simplest name")
	}
}

func TestRepairedRegistry(t *testing.T) {
	explore.Check(t, withUsers(t, explore.Methods(NewRepairedRegistry)))
}
