package executortest_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/internal/testutil/subjects/ledger"
)

const childVariable = "EXECUTORTEST_CHILD"

// TestChild is the failing test of a user, in a process of its own.
func TestChild(t *testing.T) {
	switch os.Getenv(childVariable) {
	case "race":
		explore.Check(t, subject(ledger.Faulty(ledger.VisibleRollback)))
	case "panic":
		explore.Check(t, subject(ledger.Intercept(func(_ context.Context, _ ledger.Executor, b ledger.Batch) (ledger.Commit, error) {
			panic(b)
		})))
	}
}

func TestSavedFailuresHoldNoDataAndReplay(t *testing.T) {
	saved := filepath.Join("testdata", "unravel", "TestChild")
	for _, kind := range []string{"race", "panic"} {
		t.Run(kind, func(t *testing.T) {
			t.Cleanup(func() {
				os.RemoveAll(saved)
				os.Remove(filepath.Dir(saved))
				os.Remove("testdata")
			})
			run := func(seed string) string {
				cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^TestChild$", "-rapid.seed="+seed)
				cmd.Env = append(os.Environ(), childVariable+"="+kind)
				out, err := cmd.CombinedOutput()
				report, _, found := strings.Cut(string(out), "--- FAIL")
				if err == nil || !found || strings.Contains(string(out), ledger.Marker) {
					t.Fatalf("want a failure with no case data, got %v:\n%s", err, out)
				}
				return report
			}
			first := run("1")
			files, _ := filepath.Glob(filepath.Join(saved, "*"))
			if len(files) == 0 {
				t.Fatalf("nothing was saved:\n%s", first)
			}
			for _, file := range files {
				if text, err := os.ReadFile(file); err != nil || strings.Contains(string(text), ledger.Marker) {
					t.Errorf("%s holds case data (%v):\n%s", file, err, text)
				}
			}
			// A new search, with this seed, would report other counts.
			if again := run("2"); again != first || !strings.Contains(again, "saved to") {
				t.Errorf("the saved failure was\n%s\nbut it replays as\n%s", first, again)
			}
		})
	}
}
