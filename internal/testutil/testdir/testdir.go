// Package testdir finds the directories that tests read, and says what happens
// to a test that lacks one, or a program.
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
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Shared returns the path of a file in the directory shared, beside the
// repository. If it is missing the test is skipped, or under CI fails.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "the shared test data, beside the repository: "+err.Error())
	}
	return path
}

// Missing skips a test that lacks what it needs, or under CI fails it.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal("this test needs " + what)
	}
	t.Skip("this test needs " + what)
}
