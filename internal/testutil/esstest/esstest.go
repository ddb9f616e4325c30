// Package esstest finds the specifications that tests run.
package esstest

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/testdir"
)

// Corpus names the specifications that ESS's authors and users wrote. They are
// kept outside the repository, in shared/ess/corpus beside it.
var Corpus = []string{"billing", "explore-desk", "gatepass", "library", "register", "related-guard", "seat-cap",
	"set-effects", "shelves", "tasks"}

// Own names our specifications, which use the constructs that the corpus lacks.
var Own = []string{"accounts", "dispatch", "fleet", "forms", "inbox", "ledger", "loans", "reports", "sparse", "stock"}

// All names every specification.
var All = slices.Concat(Corpus, Own)

// Path returns where the specification with this name is.
func Path(t testing.TB, name string) string {
	t.Helper()
	if slices.Contains(Own, name) {
		return filepath.Join(testdir.Root(), "internal", "testutil", "esstest", "specs", name+".yaml")
	}
	return testdir.Shared(t, "ess", "corpus", name, "spec")
}
