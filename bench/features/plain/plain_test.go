//go:build measure

// Package plain_test has the rows of command features that need no scheduler in their own
// process. Each times one function or one command. Command unravel must be on the PATH.
package plain_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/unravel-go/unravel/bench/features/sample"
	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/executor"
)

func TestStress(t *testing.T) {
	for name, subject := range map[string]explore.Subject{"Methods": explore.Methods(sample.NewStriped), "Calls": sample.Counter()} {
		t.Run(name, func(t *testing.T) {
			measure.Func(func() { measure.Pass(t, subject, *measure.Size, explore.Stress()) })
		})
	}
}

func TestExecutorChecks(t *testing.T) {
	guests := sample.Guests(*measure.Size)
	measure.Func(func() { must(t, executor.RunAll(t.Context(), guests).Err()) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write writes a file under dir, and returns its path.
func write[T string | []byte](t *testing.T, dir, name string, text T) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func unravel(args ...string) *exec.Cmd { return exec.Command("unravel", args...) }
