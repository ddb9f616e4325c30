// Package spectest makes projects for tests.
package spectest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/testdir"
)

// Files maps paths within a project to their content.
type Files map[string]string

// Project writes files to a new directory and returns it.
func Project(t testing.TB, files Files) string {
	t.Helper()
	dir := t.TempDir()
	Write(t, dir, files)
	return dir
}

// Write adds files to the project in dir.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// Single returns a project whose whole spec is source.
func Single(t testing.TB, source string) string {
	t.Helper()
	return Project(t, Files{".rngo/spec.yml": source})
}

// Corpus returns a copy of one of rngo's own projects.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(testdir.Shared(t, "workload", "corpus", name))); err != nil {
		t.Fatal(err)
	}
	return dir
}
