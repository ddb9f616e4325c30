package explore

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/internal/driver"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/saved"
	"github.com/unravel-go/unravel/internal/shard"
)

// reportsVariable names the directory for reports. If it is set in a process that is
// no shard, that process is a whole run.
const reportsVariable = "UNRAVEL_REPORTS"

// thisShard returns the shard that this process is, or nil.
var thisShard = sync.OnceValues(func() (*shard.Shard, error) { return shard.FromEnv(os.Getenv) })

// shardWriter returns the writer of this process's report, or nil if it has none.
var shardWriter = sync.OnceValues(func() (*shard.Writer, error) {
	s, err := thisShard()
	dir := os.Getenv(reportsVariable)
	switch {
	case err != nil || s == nil && dir == "":
		return nil, err
	case s == nil:
		s = &shard.Shard{Count: 1}
	case dir == "":
		dir = filepath.Join(instrument.Dir, "unravel-reports")
	}
	if !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("%s=%s must be an absolute path, since go test runs each package in its own directory", reportsVariable, dir)
	}
	return shard.NewWriter(dir, instrument.Package(), *s), nil
})

// recorded runs a search, and keeps the report of this process, if it has one, up
// to date. A failure fails the test if fails is true, and otherwise it may.
func recorded(t testing.TB, id checkID, fails bool, search func() (Report, driver.Result, error)) (Report, error) {
	t.Helper()
	w, err := shardWriter()
	if err != nil {
		return Report{}, err
	}
	if w == nil {
		r, _, err := search()
		return r, err
	}
	at, err := w.Start(id.Test, id.Number)
	if err != nil {
		return Report{}, err
	}
	if id.Number == 1 {
		t.Cleanup(func() {
			if t.Failed() {
				if err := w.TestFailed(at); err != nil {
					t.Errorf("unravel: %v", err)
				}
			}
		})
	}

	r, result, err := search()
	c := shard.Check{Test: id.Test, Number: id.Number, Status: shard.Passed, Seed: r.Seed, Scenarios: r.Scenarios, Executions: r.Executions, Notes: r.Notes}
	switch {
	case err != nil:
		c.Status, c.Error = shard.Broken, err.Error()
	case result.Failure != nil:
		c.Status, c.Failure, c.Saved = shard.Found, result.Failure, &result.Record
		c.Saved.Format, c.Saved.Check = saved.Format, id.Number
		if fails {
			c.Status = shard.Failed
		}
	}
	// A failure must reach the test's log even if the disk is full.
	if err := w.End(at, c); err != nil {
		t.Errorf("unravel: %v", err)
	}
	return r, err
}
