// Package esstest finds the specifications that tests run.
package esstest

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// Corpus names the specifications that ESS's authors and users wrote. They are
// kept outside the repository, in shared/ess/corpus beside it.
var Corpus = []string{"billing", "explore-desk", "gatepass", "library", "register", "related-guard", "seat-cap", "set-effects", "shelves", "tasks"}

// Own names our specifications, which use the constructs that the corpus lacks.
var Own = []string{"accounts", "dispatch", "forms", "ledger", "loans", "reports", "sparse"}

// All names every specification.
var All = slices.Concat(Corpus, Own)

func here() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Dir(file)
}

// Root returns the root of the repository.
func Root() string { return filepath.Join(here(), "..", "..", "..") }

// Path returns where the specification with this name is.
func Path(t testing.TB, name string) string {
	t.Helper()
	if slices.Contains(Own, name) {
		return filepath.Join(here(), "specs", name+".yaml")
	}
	return Shared(t, "ess", "corpus", name, "spec")
}

// Shared returns the path of a file in the directory shared, beside the
// repository. If it is missing the test is skipped, or under CI fails.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("put the shared test data beside the repository to run this: %v", err)
	}
	return path
}
