package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/report"
)

const program = `package p
func f(run func()) {
	s.shards["key"].mu.Lock()
	atomic.AddInt64(&s.n, 1)
	a.Lock(); b.Lock()
	select {
	case v := <-first:
	case out <- <-other:
	case <-ctx.Done():
	}
	m[k], n = 1, 2
	use(n)
	go func() { run() }()
}
`

func TestNames(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n"} {
		dir := t.TempDir()
		text := strings.ReplaceAll(program, "\n", newline)
		if err := os.WriteFile(filepath.Join(dir, "p.go"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		n, private := &Names{Dir: dir}, &Names{Dir: dir, Private: true}
		at := func(line int) report.Place { return report.Place{File: "p.go", Line: line} }
		for i, c := range [][2]string{
			{n.Receiver(at(3), "Lock"), `s.shards["key"].mu`},
			{private.Receiver(at(3), "Lock"), "s.shards[…].mu"},
			{n.Receiver(at(4), "AddInt64"), "s.n"},
			{n.Receiver(at(5), "Lock"), ""},
			{n.Case(at(6), 0), "out"},
			{n.Case(at(6), 1), "ctx.Done()"},
			{n.Case(at(6), 2), "first"},
			{n.Case(at(6), 3), ""},
			{n.Written(at(11)), ""},
			{n.Shared(at(11), at(12)), "n"},
			{n.Written(report.Place{File: "missing.go", Line: 11}), ""},
		} {
			if c[0] != c[1] {
				t.Errorf("case %d gave %q, want %q", i, c[0], c[1])
			}
		}
		if !n.CallsParameter(at(13)) || n.CallsParameter(at(12)) {
			t.Error("want only line 13 to call a parameter")
		}
	}
}

func TestNamesInLaterFunctions(t *testing.T) {
	for name, between := range map[string]string{
		"nothing":                 "\n\n",
		"a function in a string":  "var s = `\nfunc x() {\n`",
		"a function in a comment": "/*\nfunc x() {\n*/",
	} {
		dir := t.TempDir()
		text := "package p\nfunc f() { a.Lock() }\nfunc g() {\n" + between + "\nb.Lock() }\nfunc h() {\nc.Lock() }\n"
		if err := os.WriteFile(filepath.Join(dir, "p.go"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		for line, want := range map[int]string{2: "a", 7: "b", 9: "c", 10: ""} {
			n := &Names{Dir: dir}
			if got := n.Receiver(report.Place{File: "p.go", Line: line}, "Lock"); got != want {
				t.Errorf("with %s, line %d has %q, want %q", name, line, got, want)
			}
		}
	}
}
