package layout

import (
	"strings"
	"testing"
)

const testifyMessage = "a_test.go:36: \n" +
	"\tError Trace:\t/src/a_test.go:36\n" +
	"\t            \t\t\t\t/src/a_test.go:45\n" +
	"\tError:      \tNot equal: \n" +
	"\t            \texpected: 1\n" +
	"\t            \tactual  : 2\n" +
	"\t            \t\n" +
	"\t            \tDiff:\n" +
	"\t            \t--- Expected\n" +
	"\tTest:       \tTestA\n" +
	"\tMessages:   \tone booking wins"

func TestAssertionLine(t *testing.T) {
	for message, want := range map[string]string{
		testifyMessage:                   "a_test.go:36: one booking wins: Not equal: expected: 1 actual : 2",
		"a_test.go:1: got  1":            "a_test.go:1: got  1",
		"a_test.go:1: \ngot 1\nwant 2":   "a_test.go:1: got 1 want 2",
		"a_test.go:1:\nError: \tof ours": "a_test.go:1: Error: of ours",
	} {
		if got := assertionLine(message); got != want {
			t.Errorf("%q gave %q, want %q", message, got, want)
		}
	}
}

func TestBrief(t *testing.T) {
	if got := brief(testifyMessage); strings.Contains(got, "/src/") || !strings.Contains(got, "--- Expected") {
		t.Errorf("want the diff without the stack, got:\n%s", got)
	}
	got := brief("first\n" + strings.Repeat("line\n", 98) + "last")
	hasEnds := strings.HasPrefix(got, "first") && strings.HasSuffix(got, "last")
	if !hasEnds || !strings.Contains(got, "85 lines left out") {
		t.Errorf("want both ends, got:\n%s", got)
	}
}
