//go:build measure

// Package scheduled_test has the rows of command features that run under the scheduler.
// It is built beforehand, and each is timed as a whole process with its workers.
package scheduled_test

import (
	"sync"
	"testing"

	"github.com/unravel-go/unravel/bench/features/sample"
	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/explore/executor/executortest"
	"github.com/unravel-go/unravel/explore/pool"
)

var striped = explore.Methods(sample.NewStriped)

func TestScenarios(t *testing.T) {
	run := func(name string, subject explore.Subject, opts ...explore.Option) {
		t.Run(name, func(t *testing.T) { measure.Pass(t, subject, *measure.Size, opts...) })
	}
	guests := sample.Guests(3)
	run("Methods", striped)
	run("Against", striped.Against(func() sample.Tally { return sample.Tally{} }))
	run("Blocking", explore.Methods(sample.NewMailbox))
	run("Timers", explore.Methods(func() *sample.Leases { return new(sample.Leases) }))
	run("Calls", sample.Counter())
	run("Exhaustive", striped, explore.Exhaustive(2))
	run("Executor", executortest.Subject(guests, guests.Workflow))
	run("Pool", pool.Subject(2, sample.NewPool))
}

func TestGoroutines(t *testing.T) { measure.Pass(t, striped, 20, explore.Size(*measure.Size, 1)) }

func TestCallsEach(t *testing.T) { measure.Pass(t, striped, 20, explore.Size(2, *measure.Size)) }

func TestEntries(t *testing.T) {
	explore.Check(t, explore.Methods(func() *sample.Striped {
		s := sample.NewStriped()
		for key := range *measure.Size {
			s.Add(key, 1)
		}
		return s
	}))
}

func TestFuncGoroutines(t *testing.T) { explore.Check(t, adders(*measure.Size, 2)) }

func TestFuncSteps(t *testing.T) { explore.Check(t, adders(2, *measure.Size/2)) }

func adders(goroutines, calls int) explore.Subject {
	return explore.Func(func(t *explore.T) {
		s := sample.NewStriped()
		var wg sync.WaitGroup
		for range goroutines {
			wg.Go(func() {
				for range calls {
					s.Add(0, 1)
				}
			})
		}
		wg.Wait()
		if sum := s.Get(0); sum != goroutines*calls {
			t.Errorf("the sum is %d", sum)
		}
	})
}

func TestShrink(t *testing.T) {
	report := explore.Find(t, explore.Methods(sample.NewLossy), explore.Size(2, *measure.Size))
	if f := report.Failure; f == nil || f.Kind != explore.NotLinearizable || f.Calls > 3 || f.Preemptions != 1 {
		t.Fatalf("want a lost count in 3 calls and 1 preemption, but:\n%v", report)
	}
}

func TestSpec(t *testing.T) {
	explore.Check(t, ess.Subject(ess.MustLoad(t, sample.HelpDeskSpec(t, *measure.Size)), sample.NewHelpDesk))
}
