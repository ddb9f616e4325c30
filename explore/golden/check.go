package golden

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/fileutil/atomicfile"
)

// updateVariable is read in place of a flag, which would clash with other
// packages' -update and do nothing when written before "./...".
const updateVariable = "GOLDEN_UPDATE"

// Check captures each scenario on SQLite, in a subtest, and compares the text
// with testdata/<Name>.golden. With GOLDEN_UPDATE=1 in the environment it writes
// that file instead.
//
// A scenario is captured twice, and fails if the two texts differ or a query
// fails; no file is written then. Check also fails for every testdata/*.golden
// that none of the scenarios owns, and never deletes one. So a package's
// scenarios go in one call, or in calls of [CheckOn] with a directory each.
func Check(t *testing.T, scenarios ...Scenario) {
	t.Helper()
	CheckOn(t, SQLite(), "testdata", scenarios...)
}

// CheckOn is like [Check], on backend b and with the baselines in dir.
func CheckOn(t *testing.T, b Backend, dir string, scenarios ...Scenario) {
	t.Helper()
	update, err := updating()
	if err := errors.Join(err, validate(scenarios)); err != nil {
		t.Fatal(err)
	}
	for _, s := range scenarios {
		t.Run(s.Name, func(t *testing.T) {
			t.Helper()
			// t.Context would end only after the capture, and drivers pay on
			// every statement for a context that can end.
			text, err := captureTwice(context.Background(), b, s)
			if err != nil {
				t.Fatal(err)
			}
			settle(t, filepath.Join(dir, s.Name+extension), text, update, func(baseline string) bool {
				return matchesVerbatim(context.Background(), b, s, baseline)
			})
		})
	}
	// Orphans follow from the declared scenarios, and not from those that ran,
	// so a -run filter or a failure makes none.
	found, err := orphans(dir, scenarios)
	if err != nil {
		t.Error(err)
	}
	for _, path := range found {
		t.Errorf("no scenario owns %s: delete or rename it, or, if another test owns it, "+
			"give that test its own directory", path)
	}
}

func updating() (bool, error) {
	value := os.Getenv(updateVariable)
	if value == "" {
		return false, nil
	}
	update, err := strconv.ParseBool(value)
	if err != nil {
		return false, fmt.Errorf("%s=%q: want 1 or true to update baselines, 0 or false to check them",
			updateVariable, value)
	}
	return update, nil
}

func captureTwice(ctx context.Context, b Backend, s Scenario) (string, error) {
	first, err := CaptureOn(ctx, b, s)
	if err != nil {
		return "", err
	}
	second, err := CaptureOn(ctx, b, s)
	if err != nil {
		return "", err
	}
	if diff := Diff(first, second); diff != "" {
		return "", fmt.Errorf("scenario %q is nondeterministic: two captures differ (- first, + second)\n%s",
			s.Name, diff)
	}
	return first, nil
}

// matchesVerbatim reports whether a baseline was captured from a file with
// CRLF whose line ends were kept in its strings, and still holds when they are.
func matchesVerbatim(ctx context.Context, b Backend, s Scenario, baseline string) bool {
	hasCRLF := func(statement string) bool { return strings.Contains(statement, "\r\n") }
	if !slices.ContainsFunc(slices.Concat(s.Tables, s.Data, s.Queries), hasCRLF) {
		return false
	}
	text, err := capture(ctx, b, s, verbatim)
	return err == nil && Diff(baseline, text) == ""
}

// settle compares text with the baseline at path, or updates that.
func settle(t *testing.T, path, text string, update bool, alsoMatches func(baseline string) bool) {
	t.Helper()
	baseline, err := os.ReadFile(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		t.Fatal(err)
	}
	diff := Diff(string(baseline), text)
	switch {
	case diff == "":
	case update:
		if err := atomicfile.Write(path, []byte(text)); err != nil {
			t.Fatal(err)
		}
		t.Logf("wrote %s", path)
	case missing:
		t.Fatalf("%s does not exist; create it with\n\t%s", path, updateCommand(t.Name()))
	case !alsoMatches(string(baseline)):
		t.Fatalf("%s differs (- baseline, + current)\n%sif this is intended, run\n\t%s", path, diff,
			updateCommand(t.Name()))
	}
}

// updateCommand returns the shell command that updates this test's baseline alone.
func updateCommand(test string) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	return fmt.Sprintf("%s=1 go test -run '%s'", updateVariable, strings.ReplaceAll(pattern, "'", `'\''`))
}
