//go:build measure

package raftkv_test

import (
	"testing"
	"time"

	"github.com/unravel-go/unravel/examples/cluster/internal/clustertest"
	"github.com/unravel-go/unravel/examples/cluster/raftkv"
	"github.com/unravel-go/unravel/explore"
)

// TestSpeed searches a minute of a cluster that gets a write and a read each second. Faults may make
// an execution last longer, so the figure errs on the low side.
func TestSpeed(t *testing.T) {
	const seconds = 60
	report := explore.Find(t, explore.Func(func(*explore.T) {
		client := start(raftkv.Config{})
		for end := time.Now().Add(seconds * time.Second); time.Now().Before(end); time.Sleep(time.Second) {
			_ = client.Put(0, 1) // a fault may leave it without an answer
			client.Get(0)
		}
	}), clustertest.AllFaults, explore.IgnoreRaces(), explore.Seed(1), explore.Scenarios(3))
	t.Log(report)
	simulated := float64(seconds * report.Executions)
	t.Logf("%.0f simulated seconds for each second of CPU", simulated/report.SearchTime.Seconds())
}
