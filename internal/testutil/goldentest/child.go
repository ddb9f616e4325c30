// Package goldentest holds the tests that every backend of package golden must
// pass. SQLite runs them in this module, PostgreSQL in examples/services.
package goldentest

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore/golden"
)

const jobVariable = "GOLDENTEST_JOB"

// A Job is one call of golden.CheckOn in a child process, where it may fail.
type Job struct {
	Source    string // what the child makes its backend from
	Dir       string // the child's working directory, which holds testdata
	Update    string // the value of GOLDEN_UPDATE
	Flags     []string
	Scenarios []golden.Scenario
}

// Child is the body of a test named TestChild, which a package needs in order
// to run jobs. It does nothing in any other process.
func Child(t *testing.T, backend func(source string) golden.Backend) {
	encoded := os.Getenv(jobVariable)
	if encoded == "" {
		return
	}
	t.Parallel()
	var job Job
	if err := json.Unmarshal([]byte(encoded), &job); err != nil {
		t.Fatal(err)
	}
	golden.CheckOn(t, backend(job.Source), "testdata", job.Scenarios...)
}

// With returns a copy of j with these scenarios and this GOLDEN_UPDATE.
func (j Job) With(update string, scenarios ...golden.Scenario) Job {
	j.Update, j.Scenarios = update, scenarios
	return j
}

// Passes runs the job, demands that it passes, and returns its output.
func (j Job) Passes(t *testing.T) string {
	t.Helper()
	out, passed := j.run(t)
	if !passed {
		t.Fatalf("the check failed:\n%s", out)
	}
	return out
}

// Fails runs the job, demands that it fails with each of the given texts in its
// output, and returns that.
func (j Job) Fails(t *testing.T, want ...string) string {
	t.Helper()
	out, passed := j.run(t)
	if passed {
		t.Fatalf("the check passed:\n%s", out)
	}
	for _, text := range want {
		if !strings.Contains(out, text) {
			t.Errorf("the output lacks %q:\n%s", text, out)
		}
	}
	return out
}

func (j Job) run(t *testing.T) (output string, passed bool) {
	t.Helper()
	encoded, err := json.Marshal(j)
	if err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, append([]string{"-test.v", "-test.run=^TestChild$"}, j.Flags...)...)
	cmd.Dir = j.Dir
	cmd.Env = append(os.Environ(), jobVariable+"="+string(encoded), "GOLDEN_UPDATE="+j.Update)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(out), err == nil
}

// Read returns the baseline of the named scenario.
func (j Job) Read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(j.path(name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Write replaces the baseline of the named scenario.
func (j Job) Write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(j.path(name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func (j Job) path(name string) string { return filepath.Join(j.Dir, "testdata", name+".golden") }

// WroteNothing demands that the job's directory is still empty.
func (j Job) WroteNothing(t *testing.T) {
	t.Helper()
	if entries, err := os.ReadDir(j.Dir); err != nil || len(entries) > 0 {
		t.Errorf("the directory holds %v (%v), want nothing", entries, err)
	}
}
