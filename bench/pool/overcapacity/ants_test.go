// ants v2.11.3 compares its workers with the capacity under a lock, but counts a
// new one after the unlock. https://github.com/panjf2000/ants/issues/374
package overcapacity_test

import (
	"testing"

	"github.com/panjf2000/ants/v2"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/pool"
)

func newPool(limit int) (pool.Pool, error) {
	p, err := ants.NewPool(limit, ants.WithNonblocking(true))
	return pool.Pool{Submit: p.Submit, Stop: p.Release}, err
}

func TestOverCapacity(t *testing.T) {
	report := explore.Find(t, pool.Subject(1, newPool), explore.Seed(1))
	t.Log(report)
	if f := report.Failure; f == nil || f.Message != "2 tasks ran at once, but the limit is 1" || f.Calls != 2 {
		t.Error("want two tasks at once, from two calls")
	}
}
