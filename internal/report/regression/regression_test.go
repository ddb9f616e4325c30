package regression

import (
	"go/format"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

func TestSource(t *testing.T) {
	const skeleton = "// Use the subject and the options of TEST.\nexplore.Check(t, subject, explore.R)"
	failure := saved.Failure{Kind: report.Panic, Message: "o\x00n\uFEFFe\xff\ntwo"}
	failure.Scenario.Prefix = []scenario.Call{{Method: "M", Text: "`\uFEFF"}}
	shorten := strings.NewReplacer("\t", "", "\n\n", "\n")
	digest, replay := regexp.MustCompile(`_[0-9a-f]{6}`), regexp.MustCompile("Replay\\(`\\{.*\"kind\":\"panic\".*\\}`\\)")

	// The check is on the second line of each body.
	for _, c := range []struct{ name, test, body, want string }{
		{"one line", "TestX", "\nexplore.Check(t, s)", "explore.Check(t, s, explore.R)"},
		{"CRLF and a last comma", "TestX", "s := f()\r\nx.Check(t, s,\r\no,\r\n)\r\n", "s := f()\nx.Check(t, s,\no, x.R,\n)"},
		{"dot import and a slice", "TestX", "\nCheck(t, s, o...)", "Check(t, s, append(o, R)...)"},
		{"a failure that is expected", "TestX", "want := 1; var a, b int; use(b)\nif Find(t, s).Failure.Calls != want { t.Fail() }; use(a)",
			"want := 1\nvar a, b int\nuse(b)\n_ = want\n_ = a\nCheck(t, s, R)"},
		{"other checks", "TestX", "o := f(); x.Check(t, o); db.Find(q, r); t.Run(a, func(t *testing.T) {})\nx.Check(t, s)\nx.Check(t, p)",
			"o := f()\ndb.Find(q, r)\n_ = o\nx.Check(t, s, x.R)"},
		{"fuzz", "FuzzX", "\nexplore.Fuzz(f, s)", "explore.Check(t, s, explore.R)"},
		{"subtest", "TestX/a", "\nt.Run(a, func(u *testing.T) { Check(u, s) }); other()", "t.Run(a, func(u *testing.T) {\nCheck(u, s, R)\n})"},
		{"table", "TestX/a", "for _, c := range all {\nt.Run(c.name, func(t *testing.T) { Check(t, c.s) }) }",
			"replayed := false\nt.Cleanup(func() {\nif !replayed {\nt.Error(\"there is no subtest a\")\n}\n})\nfor _, c := range all {\n" +
				"t.Run(c.name, func(t *testing.T) {\nif t.Name() == \"TestXRegression/a\" {\nreplayed = true\nCheck(t, c.s, R)\n}\n})\n}"},
		{"fuzz with seeds", "FuzzX", "f.Add(b)\nexplore.Fuzz(f, s)", skeleton},
		{"loop", "TestX", "for _, s := range all {\nexplore.Check(t, s) }", skeleton},
		{"condition", "TestX", "if slow {\nexplore.Check(t, s) }", skeleton},
		{"two on a line", "TestX", "\nCheck(t, a); Check(t, b)", skeleton},
		{"local helper", "TestX", "check := func(s S) {\nCheck(t, s) }; check(a)", skeleton},
		{"helper", "TestX", "\ncheck(t, s)", skeleton},
		{"changed file", "TestX", "(", skeleton},
	} {
		head := "func TestX(t *testing.T) {"
		if c.test == "FuzzX" {
			head = "func FuzzX(f *testing.F) {"
		}
		path := filepath.Join(t.TempDir(), "x_test.go")
		if err := os.WriteFile(path, []byte("\uFEFFpackage x\n"+head+c.body+"\n}"), 0o666); err != nil {
			t.Fatal(err)
		}
		source := Check{Test: c.test, Path: path, Line: 3, Failure: failure}.Source()
		formatted, err := format.Source([]byte(source))
		got := replay.ReplaceAllString(digest.ReplaceAllString(shorten.Replace(string(formatted)), ""), "R")
		want := "// TestXRegression once failed with panic: o n e\uFFFD\nfunc TestXRegression(t *testing.T) {\n" + strings.ReplaceAll(c.want, "TEST", c.test) + "\n}"
		if err != nil || got != want {
			t.Errorf("%s: got %v\n%s\nwant\n%s", c.name, err, got, want)
		}
	}
}
