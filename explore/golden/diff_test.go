package golden_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/explore/golden"
)

const header = "# unravel golden, format 1\n# scenario: s (seed 0)\n\n"

func stanza(query string, rows ...int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "=== %s\nPLAN: SCAN t\nROWS(%d) cols=[id]:\n", query, len(rows))
	for _, row := range rows {
		fmt.Fprintf(&b, "  [%d]\n", row)
	}
	return b.String() + "\n"
}

func TestDiff(t *testing.T) {
	a, b := stanza("a", 1, 2), stanza("b")
	for _, c := range []struct{ baseline, current, want string }{
		{a, a + b, "new query: b\n+ PLAN: SCAN t\n+ ROWS(0) cols=[id]:\n"},
		{a + b + b, a + b, "query removed: b\n- PLAN: SCAN t\n- ROWS(0) cols=[id]:\n"},
		{a + b, b + a, "the order of the queries changed\n"},
		{a, "#   CREATE TABLE u (x)\n" + a, "the name, seed or tables changed\n+ #   CREATE TABLE u (x)\n"},
		{stanza("a", 1, 1, 2), stanza("a", 1, 2, 2), "rows changed, same plan: a\n"},
		{a, strings.Replace(a, "[id]", "[key]", 1),
			"rows changed, same plan: a\n- ROWS(2) cols=[id]:\n+ ROWS(2) cols=[key]:\n"},
		{a + "<<<<<<< HEAD\n", a, "rows changed, same plan: a\n- <<<<<<< HEAD\n"},
	} {
		if got := golden.Diff(header+c.baseline, header+c.current); !strings.HasPrefix(got, c.want) {
			t.Errorf("got\n%swant it to start with\n%s", got, c.want)
		}
	}
}

func TestDiffNamesAnotherFormat(t *testing.T) {
	diff := golden.Diff(strings.Replace(header, "format 1", "format 2", 1)+stanza("a", 1), header+stanza("a", 2))
	const end = "\n- # unravel golden, format 2\n+ # unravel golden, format 1\n"
	if !strings.HasPrefix(diff, "the format of the baseline differs") || !strings.HasSuffix(diff, end) {
		t.Errorf("got\n%swant the two formats and nothing else", diff)
	}
}

func TestDiffIgnoresWhatEditorsDo(t *testing.T) {
	text := header + stanza("a", 1) + stanza("b", 2)
	for name, saved := range map[string]string{
		"CRLF":              strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(text, "\n", "\r"),
		"byte-order mark":   "\ufeff" + text,
		"no final newline":  strings.TrimSpace(text),
		"more blank lines":  "\n" + strings.ReplaceAll(text, "\n", "\n\n"),
		"space at the ends": strings.ReplaceAll(text, "\n", " \t\n"),
	} {
		if diff := golden.Diff(saved, text); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestLongDiff(t *testing.T) {
	var even, odd []int
	for i := range 100_000 {
		even, odd = append(even, 2*i), append(odd, 2*i+1)
	}
	diff := golden.Diff(header+stanza("a", even...)+stanza("b", 1), header+stanza("a", odd...)+stanza("b", 2))
	const end = "  (changed lines left out: 199940)\nrows changed, same plan: b\n  (changed lines left out: 2)\n"
	if strings.Count(diff, "\n- ") != 30 || strings.Count(diff, "\n+ ") != 30 || !strings.HasSuffix(diff, end) {
		t.Errorf("got\n%swant 30 lines of each side, then\n%s", diff, end)
	}
}

func TestDiffTellsOrderFromRows(t *testing.T) {
	rows := rapid.SliceOfN(rapid.IntRange(0, 2), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		was, now := rows.Draw(t, "was"), rows.Draw(t, "now")
		want := "rows changed, same plan: q"
		if slices.Equal(was, now) {
			want = ""
		} else if slices.Equal(slices.Sorted(slices.Values(was)), slices.Sorted(slices.Values(now))) {
			want = "only the order of the rows changed: q"
		}
		if got, _, _ := strings.Cut(golden.Diff(stanza("q", was...), stanza("q", now...)), "\n"); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
