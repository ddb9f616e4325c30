package ess

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/ess/suite"
)

// What a scenario or a run can come to. This runner skips nothing.
const (
	passed       = "passed"
	failed       = "failed"
	errored      = "error"
	unsupported  = "unsupported"
	skipped      = "skipped"
	inconclusive = "inconclusive"
)

// A report collects the results of a suite, in ESS's formats.
type report struct {
	suite          *suite.Suite
	digest         string
	implementation Identity
	outcomes       map[string][]string
	ran            int

	format, path string
	strict       bool
}

func newReport(s *suite.Suite, data []byte, defaultFormat string) (*report, error) {
	r := &report{
		suite: s, digest: fmt.Sprintf("sha256:%x", sha256.Sum256(data)),
		outcomes: map[string][]string{passed: {}, failed: {}, errored: {}, unsupported: {}, skipped: {}},
		format:   cmp.Or(os.Getenv("ESS_REPORT_FORMAT"), defaultFormat), path: os.Getenv("ESS_REPORT_OUT"),
		strict: os.Getenv("ESS_CONFORMANCE_STRICT") == "1",
	}
	switch {
	case r.format != "1" && r.format != "2":
		return nil, fmt.Errorf("ESS_REPORT_FORMAT is %q; it must be 1 or 2", r.format)
	case r.format == "1" && s.Provenance.Version() >= 5:
		return nil, fmt.Errorf("a suite of format %s runs only with ESS_REPORT_FORMAT=2", s.Provenance.SuiteVersion)
	case r.strict && os.Getenv("ESS_CONFORMANCE_ALLOW_INCOMPLETE") == "1":
		return nil, errors.New("ESS_CONFORMANCE_STRICT=1 conflicts with ESS_CONFORMANCE_ALLOW_INCOMPLETE=1")
	}
	return r, nil
}

// add must be called in the order of the ids.
func (r *report) add(id, status string) {
	r.outcomes[status] = append(r.outcomes[status], id)
	r.ran++
}

func (r *report) execution() string {
	switch {
	case len(r.outcomes[failed])+len(r.outcomes[unsupported]) > 0:
		return failed
	case len(r.outcomes[errored]) > 0:
		return inconclusive
	}
	return passed
}

// conformance passes only if the suite also says that it left nothing out.
func (r *report) conformance() string {
	if status := r.execution(); status != passed || r.suite.Complete() {
		return status
	}
	return inconclusive
}

func (r *report) finish(t *testing.T) {
	t.Helper()
	if total := len(r.suite.Scenarios); r.ran < total {
		if r.path != "" || r.strict {
			t.Errorf("no report and no verdict: only %d of %d scenarios ran to their end. "+
				"Drop the -run or -skip filter, or unset ESS_REPORT_OUT and ESS_CONFORMANCE_STRICT", r.ran, total)
		}
		return
	}
	if r.strict && r.conformance() == inconclusive && r.execution() == passed {
		t.Error("ESS_CONFORMANCE_STRICT=1, and conformance is inconclusive: the suite lacks a scenario that it owes, " +
			"or does not say what it owes")
	}
	if r.path == "" {
		return
	}
	data, err := json.MarshalIndent(r.document(), "", "  ")
	if err == nil {
		err = os.WriteFile(r.path, append(data, '\n'), 0o666)
	}
	if err != nil {
		t.Errorf("cannot write the report: %v", err)
	}
}

// document is a map, because the formats have their keys sorted.
func (r *report) document() map[string]any {
	p := r.suite.Provenance
	doc := map[string]any{
		"format": "ess-conformance-report/" + r.format, "specification": p.System + "/" + p.SpecificationVersion,
		"spec_digest":    p.SpecDigest,
		"implementation": r.implementation.Name + " " + r.implementation.Version,
		"completed_at":   time.Now().UnixMilli(),
	}
	if r.format == "1" {
		// This format has only passed, failed and skipped.
		notPassed := []string{}
		for _, id := range slices.Concat(r.outcomes[failed], r.outcomes[errored]) {
			notPassed = append(notPassed, failed+" "+id)
		}
		for _, id := range r.outcomes[unsupported] {
			notPassed = append(notPassed, skipped+" "+id)
		}
		doc["status"], doc["suite_version"], doc["failed_scenarios"] = r.execution(), p.SuiteVersion, notPassed
		doc["scenarios_total"], doc["scenarios_failed"] = r.ran, len(notPassed)
		return doc
	}
	counts, coverage := map[string]int{"total": r.ran}, map[string]any{"knowledge": "unknown"}
	for status, ids := range r.outcomes {
		counts[status] = len(ids)
	}
	for _, key := range []string{"knowledge", "selection", "counts", "refused"} {
		if member, ok := r.suite.Coverage[key]; ok {
			coverage[key] = member
		}
	}
	doc["policy"], doc["producer_profile"] = "complete-selection/1", "go-scenario-status/2"
	doc["suite"] = map[string]string{"version": p.SuiteVersion, "digest_profile": "sha256-json-bytes/1",
		"digest": r.digest}
	doc["outcomes"], doc["counts"], doc["coverage"] = r.outcomes, counts, coverage
	doc["execution_status"], doc["conformance_status"] = r.execution(), r.conformance()
	return doc
}
