package main

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/esstest"
	"github.com/unravel-go/unravel/internal/testutil/testdir"
)

func synthesizeInto(t *testing.T, spec, out string) (string, error) {
	t.Helper()
	var printed bytes.Buffer
	root := newRoot()
	root.SetArgs([]string{"synthesize", "--path", spec, "--target", "go", "--out", out})
	root.SetOut(&printed)
	root.SetErr(&printed)
	err := root.Execute()
	return printed.String(), err
}

func slurp(t *testing.T, elem ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func spit(t *testing.T, text string, elem ...string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(elem...), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// makeModule makes dir a module that requires this one.
func makeModule(t *testing.T, dir string) {
	t.Helper()
	const module = "github.com/unravel-go/unravel"
	requirements := strings.Replace(slurp(t, testdir.Root(), "go.mod"), module, "example.com/tasks", 1)
	spit(t, requirements+"\nrequire "+module+" v0.0.0\nreplace "+module+" => "+testdir.Root()+"\n", dir, "go.mod")
	spit(t, slurp(t, testdir.Root(), "go.sum"), dir, "go.sum")
}

func goIn(t *testing.T, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// concurrently tests the document's target, which has no lock.
const concurrently = `package tasks_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
)

type locked struct {
	*memory
	mu sync.Mutex
}

func (l *locked) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.memory.ExecuteCommand(r)
}

func (l *locked) QueryView(r ess.ViewRequest) (ess.ViewResult, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.memory.QueryView(r)
}

func TestConcurrently(t *testing.T) {
	spec := ess.MustLoad(t, "SPEC")
	bare := ess.Subject(spec, func() ess.Target { return newTarget() })
	if f := explore.Find(t, bare).Failure; f == nil || f.Kind != explore.DataRace {
		t.Errorf("without a lock: %v", f)
	}
	f := explore.Find(t, bare, explore.IgnoreRaces()).Failure
	if f == nil || f.Kind != explore.NotLinearizable || f.Calls != 3 || strings.Count(f.Text, "Task#1) = completed") < 3 {
		t.Errorf("with data races set aside: %v", f)
	}
	explore.Check(t, ess.Subject(spec, func() ess.Target { return &locked{memory: newTarget()} }))
}
`

// The target and its test are taken from ESS's page on the Go runner, unchanged.
func TestSynthesizedPackageRunsTheDocumentedTest(t *testing.T) {
	page, spec := slurp(t, testdir.Shared(t, "documents", "ess-go-runner.txt")), esstest.Path(t, "tasks")
	dir := t.TempDir()
	if printed, err := synthesizeInto(t, spec, dir); err != nil ||
		!strings.HasPrefix(printed, "6 scenario(s), 0 refusal(s), 5 file(s)") {
		t.Fatalf("printed %q with error %v", printed, err)
	}
	spit(t, regexp.MustCompile(`(?s)package tasks_test\n.*\n}\n`).FindString(page), dir, "conformance_test.go")
	spit(t, strings.Replace(concurrently, "SPEC", filepath.ToSlash(spec), 1), dir, "concurrent_test.go")
	makeModule(t, dir)
	goTest := func(run string, env ...string) (string, error) {
		return goIn(t, dir, env, "test", "-vet=off", "-count=1", "-v", "-run", run, ".")
	}

	out, err := goTest("Test", "ESS_REPORT_FORMAT=2", "ESS_REPORT_OUT=report.json", "ESS_CONFORMANCE_STRICT=1")
	if err != nil || !strings.Contains(out, "--- PASS: TestConcurrently") {
		t.Fatalf("%v\n%s", err, out)
	}
	subtests := regexp.MustCompile(`=== RUN   TestConformance/.*`)
	if got, want := subtests.FindAllString(out, -1), subtests.FindAllString(page, -1); len(want) != 6 ||
		strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("ran\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	var report struct {
		Format, Implementation string
		Counts                 map[string]int
		Conformance            string `json:"conformance_status"`
	}
	if err := json.Unmarshal([]byte(slurp(t, dir, "report.json")), &report); err != nil ||
		report.Format != "ess-conformance-report/2" || report.Implementation != "tasks-in-memory dev" ||
		report.Counts["passed"] != 6 || report.Conformance != "passed" {
		t.Errorf("the report is %+v, with error %v", report, err)
	}
	if out, err := goTest("TestConformance", "ESS_REPORT_FORMAT="); err == nil ||
		!strings.Contains(out, "ESS_REPORT_FORMAT=2") || subtests.MatchString(out) {
		t.Errorf("without ESS_REPORT_FORMAT: %v\n%s", err, out)
	}
}

func TestSynthesizeRewritesOnlyItsOwnFiles(t *testing.T) {
	out := t.TempDir()
	dir := filepath.Join(out, "essconform")
	expect := func(name, want string) {
		t.Helper()
		if _, err := synthesizeInto(t, esstest.Path(t, name), out); (err == nil) != (want == "") ||
			err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("got error %v, want %q", err, want)
		}
	}
	expect("reports", "")
	spit(t, "mine", dir, "notes.txt")
	spit(t, strings.ReplaceAll(slurp(t, dir, "README.md"), "\n", "\r\n"), dir, "README.md")
	expect("dispatch", "")
	if readme := slurp(t, dir, "README.md"); slurp(t, dir, "notes.txt") != "mine" ||
		!strings.Contains(readme, "- `AwaitTarget`\n- `Clock`\n- `PeriodicTarget`\n- `RepeatedOutcomeTarget`") {
		t.Errorf("the notes were changed, or the README does not name the interfaces:\n%s", readme)
	}
	before := slurp(t, dir, "ir.json")
	spit(t, "edited", dir, "suite.json")
	expect("reports", "suite.json has been edited")
	if err := os.Remove(filepath.Join(dir, ".unravel.json")); err != nil {
		t.Fatal(err)
	}
	expect("reports", "ir.json was not written by unravel")
	if slurp(t, dir, "ir.json") != before || slurp(t, dir, "suite.json") != "edited" {
		t.Error("a refused run changed a file")
	}
}

func TestSynthesizedPackageHasEveryType(t *testing.T) {
	out := t.TempDir()
	if _, err := synthesizeInto(t, esstest.Path(t, "forms"), out); err != nil {
		t.Fatal(err)
	}
	generated := slurp(t, out, "essconform", "essconform.go")
	if formatted, err := format.Source([]byte(generated)); err != nil || string(formatted) != generated {
		t.Errorf("the package is not formatted: %v", err)
	}
	files, _ := filepath.Glob(filepath.Join(testdir.Root(), "explore", "ess", "*.go"))
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if decl, ok := node.(*ast.TypeSpec); ok && file.Name.Name == "ess" && decl.Name.IsExported() &&
				!strings.Contains(generated, " = ess."+decl.Name.Name+"\n") {
				t.Errorf("the package lacks %s", decl.Name.Name)
			}
		}
	}
}

func TestSynthesizedServiceCarriesEveryKindOfValue(t *testing.T) {
	dir := t.TempDir()
	makeModule(t, dir)
	if printed, err := synthesizeInto(t, "testdata/echo/system.yaml", filepath.Join(dir, "echo")); err != nil {
		t.Fatal(printed, err)
	}
	spit(t, slurp(t, "testdata/echo/echo_test.go"), dir, "echo", "echo_test.go")
	if out, err := goIn(t, dir, []string{"ESS_REPORT_FORMAT=2"}, "test", "-vet=off", "./echo"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	changed := strings.ReplaceAll(slurp(t, "testdata/echo/system.yaml"), "too-many", "excess")
	spit(t, changed, dir, "changed.yaml")
	if printed, err := synthesizeInto(t, filepath.Join(dir, "changed.yaml"), filepath.Join(dir, "echo")); err != nil {
		t.Fatal(printed, err)
	}
	if out, _ := goIn(t, dir, nil, "test", "./echo"); !strings.Contains(out, "undefined: spec.KeepTooMany") {
		t.Errorf("a renamed outcome is no compile error:\n%s", out)
	}
}

func TestSynthesizedPackagesCompile(t *testing.T) {
	dir := t.TempDir()
	makeModule(t, dir)
	for _, name := range esstest.All {
		if printed, err := synthesizeInto(t, esstest.Path(t, name), filepath.Join(dir, name)); err != nil {
			t.Fatal(printed, err)
		}
	}
	if out, err := goIn(t, dir, nil, "build", "./..."); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestWorkshopIsUpToDate(t *testing.T) {
	out, example := t.TempDir(), filepath.Join(testdir.Root(), "examples", "workshop")
	if _, err := synthesizeInto(t, filepath.Join(example, "testdata", "spec"), out); err != nil {
		t.Fatal(err)
	}
	// The ledger has a digest of every file.
	committed := strings.ReplaceAll(slurp(t, example, "essconform", ".unravel.json"), "\r\n", "\n")
	if committed != slurp(t, out, "essconform", ".unravel.json") {
		t.Error("run go generate ./examples/workshop")
	}
}

func TestSynthesizeWritesOnlyGo(t *testing.T) {
	root := newRoot()
	root.SetArgs([]string{"synthesize", "--target", "rust", "--out", t.TempDir()})
	root.SetErr(new(bytes.Buffer))
	if err := root.Execute(); err == nil || !strings.Contains(err.Error(), "writes only go") {
		t.Errorf("got %v", err)
	}
}
