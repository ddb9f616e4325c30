// ants v2.12.1 has none of the bugs in the modules beside this one.
package latest_test

import (
	"strings"
	"testing"

	"github.com/panjf2000/ants/v2"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/pool"
)

func subject(options ...ants.Option) explore.Subject {
	return pool.Subject(1, func(limit int) (pool.Pool, error) {
		p, err := ants.NewPool(limit, options...)
		return pool.Pool{Submit: p.Submit, Stop: p.Release}, err
	})
}

func TestNonblockingPoolPasses(t *testing.T) {
	explore.Check(t, subject(ants.WithNonblocking(true)), explore.Seed(1), explore.Scenarios(64))
}

// A Submit that began before Release may wait for a worker after it, with no
// second look at whether the pool is closed. The exiting worker signals without
// the pool's lock, so that wake-up, the last, can be lost. It takes two preemptions.
func TestBlockingPoolLosesAWakeUp(t *testing.T) {
	report := explore.Find(t, subject(), explore.Seed(1), explore.Scenarios(4000))
	t.Log(report)
	if f := report.Failure; f == nil || f.Kind != explore.Deadlock || !strings.Contains(f.Text, "retrieveWorker") {
		t.Error("want a Submit that waits for a worker for ever")
	}
}
