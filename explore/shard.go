package explore

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/check/shard"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/report/saved"
)

// thisShard returns the shard that this process is, or nil.
var thisShard = sync.OnceValues(func() (*shard.Shard, error) { return shard.FromEnv(os.Getenv) })

// shardWriter returns the writer of this process's report, or nil if it has none.
var shardWriter = sync.OnceValues(func() (*shard.Writer, error) {
	s, err := thisShard()
	dir := os.Getenv(shard.ReportsVariable)
	switch {
	case err != nil || s == nil && dir == "":
		return nil, err
	case s == nil:
		s = &shard.Shard{Count: 1}
	case dir == "":
		dir = filepath.Join(instrument.Dir, shard.DefaultReports)
	}
	if !filepath.IsAbs(dir) {
		return nil, fmt.Errorf("%s=%s must be an absolute path, since go test runs each package in its own directory",
			shard.ReportsVariable, dir)
	}
	return shard.NewWriter(dir, instrument.Package(), *s)
})

// watched has the results of allTests whose end is awaited.
var watched sync.Map

// allTests returns the test within which package testing runs all others, or nil for a
// benchmark or a fuzz test, which have none. A library has no other way to learn that
// the tests have ended, and how.
func allTests(t testing.TB) *testing.T {
	test, ok := t.(*testing.T)
	if !ok || !strings.HasPrefix(t.Name(), "Test") {
		return nil
	}
	for {
		parent := reflect.ValueOf(test).Elem().FieldByName("parent")
		if !parent.IsValid() || parent.IsNil() {
			return test
		}
		test = (*testing.T)(parent.UnsafePointer()) // it points to the first field of one
	}
}

// watchTests has the report say how the tests end. If one panics or times out in every
// shard, the checks after it are in no report, and would not be missed.
func watchTests(t testing.TB, w *shard.Writer) {
	all := allTests(t)
	if _, known := watched.LoadOrStore(all, true); all == nil || known {
		return
	}
	w.StartTests()
	all.Cleanup(func() { _ = w.EndTests(all.Failed()) }) // or else the report says that they never ended
}

// recorded runs a search, and keeps the report of this process, if it has one, up
// to date. A failure fails the test if fails is true, and otherwise it may.
func recorded(t testing.TB, id checkID, fails bool, search func() (Report, check.Result, error)) (Report, error) {
	t.Helper()
	w, err := shardWriter()
	if err != nil {
		return Report{}, err
	}
	if w == nil {
		r, _, err := search()
		return r, err
	}
	watchTests(t, w)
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
	c := shard.Check{
		Test: id.Test, Number: id.Number, Status: shard.Passed,
		Seed: r.Seed, Scenarios: r.Scenarios, Executions: r.Executions, Notes: r.Notes,
	}
	switch {
	case err != nil:
		c.Status, c.Error = shard.Broken, err.Error()
	case result.Failure != nil:
		failure := *result.Failure
		failure.Timeline = nil // it is large, and only for a page
		c.Status, c.Failure, c.Saved = shard.Found, &failure, &result.Record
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
