package regression

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSource(t *testing.T) {
	const (
		head     = "func TestXRegression_1a(t *testing.T) {"
		replay   = "Replay(`{\"\\u0060\"}`)"
		skeleton = "explore.Check(t, subject, explore." + replay + ")"
	)
	for _, c := range []struct{ name, test, source, want string }{
		{"one line", "TestX", "func TestX(t *testing.T) {\nexplore.Check(t, s) }", head + "\nexplore.Check(t, s, explore." + replay + ") }"},
		{"CRLF and a last comma", "TestX", "func TestX(t *testing.T) { s := f()\r\nx.Check(t, s,\r\no,\r\n)\r\n}", head + " s := f()\nx.Check(t, s,\no, x." + replay + ",\n)\n}"},
		{"dot import and a slice", "TestX", "func TestX(t *testing.T) {\nr := Find(t, s, o...); use(r) }", "r := Find(t, s, append(o, " + replay + ")...); use(r) }"},
		{"fuzz", "FuzzX", "func FuzzX(f *testing.F) {\nexplore.Fuzz(f, s) }", head + "\nexplore.Check(t, s, explore." + replay + ") }"},
		{"fuzz with seeds", "FuzzX", "func FuzzX(f *testing.F) { f.Add(b)\nexplore.Fuzz(f, s) }", skeleton},
		{"loop", "TestX", "func TestX(t *testing.T) { for _, s := range all {\nexplore.Check(t, s) } }", skeleton},
		{"subtest", "TestX/a", "func TestX(t *testing.T) {\nt.Run(a, func(t *testing.T) { explore.Check(t, s) }) }", skeleton},
		{"helper", "TestX", "func TestX(t *testing.T) {\ncheck(t, s) }", skeleton},
		{"changed file", "TestX", "func (", skeleton},
	} {
		path := filepath.Join(t.TempDir(), "x_test.go")
		if err := os.WriteFile(path, []byte("\uFEFFpackage x\n"+c.source), 0o666); err != nil {
			t.Fatal(err)
		}
		got := Check{Test: c.test, Path: path, Line: 3, Verdict: "panic: one\ntwo", Case: "{\"`\"}", Suffix: "1a"}.Source()
		if !strings.Contains(got, c.want) || !strings.Contains(got, "once failed with panic: one\n"+head) {
			t.Errorf("%s: want %s in:\n%s", c.name, c.want, got)
		}
	}
}
