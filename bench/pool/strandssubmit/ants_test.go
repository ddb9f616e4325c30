// In ants v2.4.7 the callers that Release wakes do not look whether the pool is
// closed, and wait again. The last worker then wakes only one of them.
package strandssubmit_test

import (
	"strings"
	"testing"

	"github.com/panjf2000/ants/v2"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/pool"
)

func newPool(limit int) (pool.Pool, error) {
	p, err := ants.NewPool(limit)
	return pool.Pool{Submit: p.Submit, Stop: p.Release}, err
}

// This bug needs no preemption. Searching with none keeps the release's other
// bugs from ending the search first. Shrinking may then trade a caller for one.
func TestReleaseStrandsSubmit(t *testing.T) {
	report := explore.Find(t, pool.Subject(1, newPool), explore.Seed(1), explore.Exhaustive(0))
	t.Log(report)
	if f := report.Failure; f == nil || f.Kind != explore.Deadlock || !strings.Contains(f.Text, "retrieveWorker") {
		t.Error("want a Submit that waits for a worker for ever")
	}
}
