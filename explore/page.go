package explore

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/page"
)

// writePage puts the page of a failure, if there is one, among the test's artifacts.
// Without -artifacts those end with the test, so a test that fails keeps a copy in the
// user's cache, in place of its last. Paths are logged apart from the report, which is
// the same on every machine.
func writePage(t testing.TB, id checkID, f *report.Failure, r Report) {
	t.Helper()
	if f == nil {
		return
	}
	write := func(path string, lasts bool) {
		t.Helper()
		p := page.Page{Title: id.Test, Failure: f, Text: r.String(), Dir: instrument.Dir}
		if err := p.WriteFile(path); err != nil {
			t.Logf("no page: %v", err)
		} else if lasts {
			t.Logf("page: %s", path)
		}
	}
	write(filepath.Join(t.ArtifactDir(), fmt.Sprintf("unravel-%d.html", id.Number)), keepsArtifacts())
	if cache, err := os.UserCacheDir(); err == nil && !keepsArtifacts() {
		name := fmt.Sprintf("%.6x.html", sha256.Sum256(fmt.Appendln(nil, instrument.Dir, id.Test, id.Number)))
		t.Cleanup(func() {
			t.Helper()
			if t.Failed() {
				write(filepath.Join(cache, "unravel", "pages", name), true)
			}
		})
	}
}

func keepsArtifacts() bool { return testFlag("artifacts") == "true" }

// pageHint returns a line that tells how to keep a page, if nothing else would. After
// a regression test it would be copied with the test.
func pageHint() string {
	if _, err := os.UserCacheDir(); err == nil || keepsArtifacts() || os.Getenv(regressionVariable) != "" {
		return ""
	}
	return "\nadd -artifacts for a page that shows each step beside the source"
}
