package page_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/page"
)

type data struct {
	Title   string
	Calls   []report.Call
	Sources []struct{ Lines map[int][][2]string }
}

func decode(t rapid.TB, html string) (d data) {
	t.Helper()
	_, text, _ := strings.Cut(html, `type="application/json">`)
	text, _, _ = strings.Cut(text, "</script>")
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func render(t rapid.TB, timeline *report.Timeline, dir string) data {
	t.Helper()
	var b strings.Builder
	if err := (page.Page{Failure: &report.Failure{Timeline: timeline}, Dir: dir}).Write(&b); err != nil {
		t.Fatal(err)
	}
	return decode(t, b.String())
}

func TestBarsOverlapExactlyIfCallsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.Int64Range(math.MaxInt64-6, math.MaxInt64) // which a float cannot tell apart
		calls := rapid.SliceOf(rapid.Custom(func(t *rapid.T) report.Call {
			a, b := times.Draw(t, "a"), times.Draw(t, "b")
			return report.Call{Start: min(a, b), End: max(a, b)}
		})).Draw(t, "calls")
		bars := render(t, &report.Timeline{Calls: calls}, "").Calls
		for i := range calls {
			for j := range calls {
				if (calls[i].End < calls[j].Start) != (bars[i].End < bars[j].Start) || bars[i].End >= int64(2*len(calls)) {
					t.Fatalf("calls %d and %d became %v", i, j, bars)
				}
			}
		}
	})
}

// excerpt returns the lines that a page has of a file, for a step on its first.
func excerpt(t *testing.T, file, dir string, private bool) string {
	steps := []report.Step{{Stack: []report.Place{{File: file, Line: 1}}}}
	lines := render(t, &report.Timeline{Steps: steps, Private: private}, dir).Sources[0].Lines
	var b strings.Builder
	for n := 1; n <= len(lines); n++ {
		for _, span := range lines[n] {
			b.WriteString(span[1])
		}
		b.WriteString("\n")
	}
	return b.String()
}

func TestExcerpts(t *testing.T) {
	const code = "package p // a\n\n/* b\nc */ var x, y = `d\ne`, f(\"g\", 'h', 12.5)\n"
	const masked = "package p \n\n\n var x, y = •••\n•••, f(•••, •••, •••)\n"
	dir := t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	write("go.mod", "")
	plain, crlf := write("p.go", code), write("crlf.go", strings.ReplaceAll(code, "\n", "\r\n"))
	for name, c := range map[string]struct {
		file    string
		private bool
		want    string
	}{
		"plain":        {plain, false, code},
		"CRLF":         {crlf, false, code},
		"private":      {plain, true, masked},
		"private CRLF": {crlf, true, masked},
		"trimmed path": {"github.com/unravel-go/unravel/p.go", false, code},
		"long":         {write("long.go", strings.Repeat("x\n", 100)), false, strings.Repeat("x\n", 15)},
		"missing":      {filepath.Join(dir, "gone.go"), false, ""},
		"not Go":       {write("p.y", code), false, ""},
	} {
		if got := excerpt(t, c.file, filepath.Join(dir, "sub"), c.private); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
