// Package testdir finds the directories that tests read.
package testdir

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Root returns the root of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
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
