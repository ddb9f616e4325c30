package explore

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/page"
	"github.com/unravel-go/unravel/internal/report"
)

// keepsArtifacts reports whether the test was run with -artifacts. Without it the
// artifact directory is removed before anyone could open a page there.
func keepsArtifacts() bool {
	f := flag.Lookup("test.artifacts")
	return f != nil && f.Value.String() == "true"
}

// writePage puts the page of a failure, if there is one, among the test's
// artifacts. Its path is new each time, and so is logged apart from the report.
func writePage(t testing.TB, id checkID, f *report.Failure, r Report) {
	t.Helper()
	if f == nil || !keepsArtifacts() {
		return
	}
	path := filepath.Join(t.ArtifactDir(), fmt.Sprintf("unravel-%d.html", id.Number))
	if err := (page.Page{Title: id.Test, Failure: f, Text: r.String(), Dir: instrument.Dir}).WriteFile(path); err != nil {
		t.Logf("no page: %v", err)
		return
	}
	t.Logf("page: %s", path)
}

// pageHint returns a line that tells how to get a page, unless there is one. After
// a regression test it would be copied with the test.
func pageHint() string {
	if keepsArtifacts() || os.Getenv(regressionVariable) != "" {
		return ""
	}
	return "\nadd -artifacts for a page that shows each step beside the source"
}
