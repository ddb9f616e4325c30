package explore

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/report/regression"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/subject"
)

// regressionVariable, if set, has each failure printed as a test too.
const regressionVariable = "UNRAVEL_REGRESSION"

// Replay runs one failure in place of a search, which makes a regression test. The
// text is that of a saved failure; with UNRAVEL_REGRESSION=1 in the environment, a
// failing check prints a whole test that uses it.
//
// If the failure's schedule passes, the other schedules of its scenario are searched,
// so the test goes on guarding against the bug as the code changes. If its calls no
// longer fit the subject, the test fails. [Budget] makes the search longer.
func Replay(failure string) Option {
	return func(o *options) {
		record, err := saved.Parse([]byte(failure))
		o.require(err == nil, fmt.Sprint("Replay cannot read its failure: ", err))
		o.require(o.Only == nil, "Replay can be given only once")
		o.Only = &record
	}
}

// regressionTest returns the source of a test that replays a failure.
func regressionTest(id checkID, record saved.Failure) string {
	file, number, _ := strings.Cut(id.Site, ":")
	line, _ := strconv.Atoi(number) // an unknown line matches no call
	checked := regression.Check{Test: id.Test, Path: filepath.Join(instrument.Dir, file), Line: line, Failure: record}
	return checked.Source()
}

// withRegression ends the report of a failure with its test, or with how to get it.
func withRegression(f *Failure) string {
	switch {
	case f.Regression == "":
		return f.Text
	case os.Getenv(regressionVariable) == "":
		return f.Text + "\nset " + regressionVariable + "=1 for a test to paste"
	}
	return f.Text + "\n\n" + f.Regression
}

// debugHere runs a failure in this process if it is under unravel debug. The search
// and the shrinking ran in workers, so breakpoints are hit in this execution alone.
func debugHere(t testing.TB, program subject.Subject, config check.Config, result check.Result) {
	t.Helper()
	if !worker.Debugged() || result.Failure == nil || config.Stress {
		return
	}
	fmt.Printf("unravel: replaying in this process:\n\n%s\n", result.Failure)
	if same, err := check.ReplayHere(program, config, result.Record); err != nil {
		t.Errorf("unravel: replaying in this process: %v", err)
	} else if !same {
		t.Error("unravel: the failure did not recur in this process; " +
			"select one test with --run, so that no other has run before it")
	}
}
