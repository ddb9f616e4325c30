package explore

import (
	"errors"
	"testing"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	runs "github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/run/function"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
)

// Test runs f under many schedules, as unravel explore runs a whole test. Like [testing/synctest.Test],
// it gives f a real [testing.T] of its own and a virtual clock. Subtests, Parallel, Cleanup and TempDir work
// as usual, and the network is simulated.
//
// If f fails under some schedules, t fails with the smallest. If an assertion fails under all of them, f
// is run once more in plain Go: t fails if it does so there too, and is otherwise skipped with the cause.
// A goroutine that nothing can wake is a failure, unless the default schedule leaves one there too.
//
// By default a goroutine may be kept off the CPU for 10 ms; see [Stall].
func Test(t *testing.T, f func(t *testing.T), opts ...Option) {
	t.Helper()
	if underExplore() {
		f(t) // its whole test is being explored
		return
	}
	stall := func(o *options) { o.Stall = runs.TestStall }
	scheduled := func(o *options) { o.require(!o.Stress, "Test needs the scheduler, which Stress does without") }
	r := run(t, testSubject{t, f}, append(append([]Option{stall}, opts...), scheduled), true)
	switch {
	case worker.Is():
	case r.skipped != "":
		t.Skip(r.skipped)
	case r.Failure == nil:
		t.Log(r)
	case r.unsimulated != "":
		t.Skipf("unravel: not explored: %s: %s\n%s", r.Failure.Kind, r.Failure.Message, r.unsimulated)
	case r.always && r.Failure.Kind == Kind(report.Assertion):
		t.Log("unravel: it fails under every schedule, so it runs once in plain Go")
		f(t)
		if !t.Failed() {
			t.Skipf("unravel: not explored: it passes in plain Go, and fails under every schedule: %s",
				r.Failure.Message)
		}
	default:
		t.Errorf("\n%s%s", r.Failure.Text, pageHint())
	}
}

// underExplore reports whether this process runs tests for unravel explore.
func underExplore() bool { return hook.ServeTests != nil }

type testSubject struct {
	t *testing.T
	f func(*testing.T)
}

func (s testSubject) subject() (subject.Subject, error) {
	if s.f == nil {
		return nil, errors.New("explore.Test needs a function, not nil")
	}
	test := func(t *testing.T) {
		// Parallel subtests run after f has returned, and before the clean-up that was added last.
		defer t.Cleanup(sim.StopInjecting)
		defer sim.RestAfterFault() // before the test's context ends
		s.f(t)
	}
	return subject.OfTest(function.OfTest(s.t, s.t.Name(), s.t.Name(), test)), nil
}
