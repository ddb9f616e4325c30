package executortest_test

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/internal/testutil/subjects/ledger"
)

// TestChildWithDataInItsSource fails on a line that spells the marker out, as a
// user's test spells out its cases. The page shows that line.
func TestChildWithDataInItsSource(t *testing.T) {
	if os.Getenv(childVariable) != "source" {
		return
	}
	explore.Check(t, subject(ledger.Intercept(func(context.Context, ledger.Executor, ledger.Batch) (ledger.Commit, error) {
		panic(ledger.Ledger{Owner: "PRIVATE-7f3a", Balance: 73_737_373}) // PRIVATE-7f3a
	})))
}

func TestPagesHoldNoData(t *testing.T) {
	if source, err := os.ReadFile("page_test.go"); err != nil || !strings.Contains(string(source), `Owner: "`+ledger.Marker) {
		t.Fatalf("this file must spell out the marker (%v)", err)
	}
	for kind, shows := range map[string]string{
		"race":   `"order":[{`,
		"panic":  `"text":"panics"`,
		"source": "panic(ledger.Ledger{Owner: ",
	} {
		t.Run(kind, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChild", "-test.artifacts", "-test.outputdir="+t.TempDir(), "-rapid.nofailfile", "-rapid.seed=1")
			cmd.Env = append(os.Environ(), childVariable+"="+kind)
			out, err := cmd.CombinedOutput()
			path := regexp.MustCompile(`page: (.*\.html)`).FindSubmatch(out)
			if err == nil || path == nil {
				t.Fatalf("want a failure with a page, got %v:\n%s", err, out)
			}
			page, err := os.ReadFile(string(path[1]))
			if err != nil || !strings.Contains(string(page), shows) {
				t.Errorf("the page lacks %s (%v)", shows, err)
			}
			for _, data := range []string{ledger.Marker, "73_737_373"} {
				if strings.Contains(string(page), data) {
					t.Errorf("the page holds %s", data)
				}
			}
		})
	}
}
