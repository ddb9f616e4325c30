package ess

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/internal/ess/interp"
)

// AssertOptions say what [AssertExplored] lets pass.
type AssertOptions struct {
	// AllowExcluded accepts what the target declined and what no test can bring
	// about.
	AllowExcluded bool
}

// AssertExplored fails the test if the target broke the specification, if a
// sequence could not be judged, or if anything that the specification declares
// was not tested. It logs the outcomes that nothing can reach.
func AssertExplored(t testing.TB, result ExploreResult, opts AssertOptions) {
	t.Helper()
	if result.Failure != nil {
		t.Error(result.Failure)
		return
	}
	var gaps []string
	for _, e := range result.Excluded {
		gaps = append(gaps, e.Subject+": "+e.Reason)
	}
	for _, r := range result.Refused {
		gaps = append(gaps, fmt.Sprintf("%s in state %s, %d times: %s", r.Command, r.State, r.Count, r.Reason))
	}
	for _, e := range result.External {
		if e.Reason != "" {
			gaps = append(gaps, e.Outcome+": "+e.Reason)
		}
	}
	if len(result.Unreachable) > 0 {
		t.Logf("nothing can reach these, since other guards come first or their own can never hold:\n  %s",
			strings.Join(result.Unreachable, "\n  "))
	}
	gaps = append(gaps, result.ExcludedOutcomes...)
	if len(gaps) > 0 && opts.AllowExcluded {
		t.Logf("not tested:\n  %s", strings.Join(gaps, "\n  "))
	} else if len(gaps) > 0 {
		t.Errorf("not tested (AssertOptions.AllowExcluded accepts this):\n  %s", strings.Join(gaps, "\n  "))
	}
	if len(result.Undetermined) > 0 {
		t.Errorf("%d sequences could not be judged, such as %s", len(result.Undetermined), result.Undetermined[0])
	}
	switch r := result.Restarts; {
	case result.Executed == 0:
		t.Error("no command was executed")
	case len(result.Unreached) > 0:
		t.Errorf("never reached in %d commands:\n  %s", result.Executed, strings.Join(result.Unreached, "\n  "))
	case r != nil && r.Performed == 0:
		t.Errorf("no restart was tested: %s", cmp.Or(r.Unsupported, "RestartEvery is not below Steps"))
	}
}

// CheckConcurrent returns an error if the target broke a rule, if a history could
// not be judged, or if the target declined something and that was not allowed.
func CheckConcurrent(result ConcurrentResult) error {
	switch {
	case result.Failure != nil:
		return fmt.Errorf("%s\nreplay with ConcurrentOptions{Seed: %d}", result.Failure.Report, result.Failure.Seed)
	case result.Histories == 0:
		return errors.New("no history was recorded")
	case result.Unknown > 0:
		return fmt.Errorf("%d histories could not be judged: %w", result.Unknown, interp.ErrUndetermined)
	case len(result.Excluded) > 0 && !result.AllowExcluded:
		return fmt.Errorf("not tested (ConcurrentOptions.AllowExcluded accepts this): %v", result.Excluded)
	}
	return nil
}

// AssertConcurrent fails the test if [CheckConcurrent] returns an error, and logs
// the outcomes that were never reached.
func AssertConcurrent(t testing.TB, result ConcurrentResult) {
	t.Helper()
	switch err := CheckConcurrent(result); {
	case explore.InWorker():
	case err != nil:
		t.Error(err)
	case len(result.Unreached) > 0:
		t.Logf("never reached: %s", strings.Join(result.Unreached, ", "))
	}
}
