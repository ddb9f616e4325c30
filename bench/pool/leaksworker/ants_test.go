// In ants v2.4.2 a worker looks whether the pool is closed before it takes the
// lock, so it can join the idle list after Release has emptied that.
// https://github.com/panjf2000/ants/issues/113
package leaksworker_test

import (
	"strings"
	"testing"

	"github.com/panjf2000/ants/v2"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/pool"
)

func newPool(limit int) (pool.Pool, error) {
	p, err := ants.NewPool(limit, ants.WithNonblocking(true))
	return pool.Pool{Submit: p.Submit, Stop: p.Release}, err
}

// This release has other bugs too, and a search ends at the first that it meets.
func TestReleaseLeaksWorker(t *testing.T) {
	for seed := uint64(1); seed <= 40; seed++ {
		report := explore.Find(t, pool.Subject(1, newPool), explore.Seed(seed))
		f := report.Failure
		if f == nil {
			t.Fatal(report)
		}
		if f.Kind == explore.Leak && strings.Contains(f.Text, "(*goWorker).run") {
			t.Log(report)
			return
		}
		t.Logf("seed %d: %s: %s", seed, f.Kind, f.Message)
	}
	t.Error("no search found the leak")
}
