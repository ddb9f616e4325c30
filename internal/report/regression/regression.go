// Package regression writes a failure as a test to paste.
package regression

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A Check is a call of explore.Check, Find or Fuzz that found a failure.
type Check struct {
	// Test is the name of the test, and Path and Line say where the call is.
	Test    string
	Path    string
	Line    int
	Failure saved.Failure
}

// Source returns a test that replays the failure: a copy of the user's, up to the
// check. If no copy would do, as when the check is in a helper, the subject is left for
// the reader to fill in.
func (c Check) Source() string {
	text, _ := json.Marshal(struct { // it has come through JSON, or could
		Format string      `json:"format"`
		Kind   report.Kind `json:"kind"`
		scenario.Case
	}{saved.Format, c.Failure.Kind, c.Failure.Case})
	// A raw string cannot hold these, and in JSON they are only ever within strings.
	replay := "Replay(`" + strings.NewReplacer("`", `\u0060`, "\uFEFF", `\ufeff`).Replace(string(text)) + "`)"

	top, _, _ := strings.Cut(c.Test, "/")
	for _, prefix := range []string{"Test", "Fuzz", "Benchmark"} {
		if rest, ok := strings.CutPrefix(top, prefix); ok {
			top = rest
			break
		}
	}
	name := fmt.Sprintf("Test%sRegression_%.3x", top, sha256.Sum256(text))
	message, _, _ := strings.Cut(c.Failure.Message, "\n")
	comment := fmt.Sprintf("// %s once failed with %s: %s\n", name, c.Failure.Kind, strings.Map(printable, message))
	if source, ok := c.copyTest(name, replay); ok {
		return comment + source
	}
	return fmt.Sprintf("%sfunc %s(t *testing.T) {\n\t// Use the subject and the options of %s.\n\texplore.Check(t, subject, explore.%s)\n}", comment, name, c.Test, replay)
}

// printable replaces, among others, what Go source cannot hold.
func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
