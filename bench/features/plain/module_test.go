//go:build measure

package plain_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/bench/measure"
)

// A module is the directory of a user's module, which has one package.
type module string

const (
	passing = "func Test#(t *testing.T) { explore.Check(t, explore.Methods(New)) }\n"
	failing = "func Test#(t *testing.T) { explore.Check(t, explore.Methods(sample.NewLossy), explore.Size(2, %d)) }\n"
)

// newModule writes a module with the given tests. Nothing of it is in the build cache,
// since its directory is new.
func newModule(t *testing.T, tests string) module {
	dir := t.TempDir()
	bench, err := filepath.Abs(filepath.Join("..", ".."))
	must(t, err)
	write(t, dir, "go.work", fmt.Sprintf("go 1.26.0\nuse .\nuse %q\n", bench))
	write(t, dir, "go.mod", "module example.com/user\ngo 1.26.0\n")
	write(t, dir, "user.go", `package user
import "github.com/unravel-go/unravel/bench/features/sample"
func New() *sample.Striped { return sample.NewStriped() }
`)
	write(t, dir, "user_test.go", `package user
import (
	"testing"
	"github.com/unravel-go/unravel/bench/features/sample"
	"github.com/unravel-go/unravel/explore"
)
var _ sample.Tally
`+tests)
	return module(dir)
}

// numbered repeats text, with the number of each copy in place of #.
func numbered(text string, n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return b.String()
}

func (m module) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = string(m)
	return cmd
}

// built builds the tests, and returns a command that runs them.
func (m module) built(t *testing.T, args ...string) *exec.Cmd {
	prepare(t, m.command("unravel", "test", "-c"), 0)
	return m.command("./user.test", append(args, "-test.v", "-rapid.seed=1")...)
}

// prepare runs a command that is not timed.
func prepare(t *testing.T, cmd *exec.Cmd, code int) {
	t.Helper()
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

// afterEdit times the test command of tool on a package that must be built, whereas
// all that it imports has been.
func afterEdit(t *testing.T, tool string, checks, scenarios int, flags ...string) {
	args := append([]string{"test", "-v", "-count=1", "-rapid.seed=1"}, flags...)
	prepare(t, newModule(t, numbered(passing, 1)).command(tool, append(args, "-rapid.checks=1")...), 0)
	cmd := newModule(t, numbered(passing, checks)).command(tool, append(args, fmt.Sprint("-rapid.checks=", scenarios))...)
	measure.Command(t, cmd, 0, fmt.Sprintf(`(?s)(executions of %d scenarios.*){%d}`, scenarios, checks))
}

func TestPackage(t *testing.T) {
	for _, tool := range []string{"go", "unravel"} {
		t.Run(tool, func(t *testing.T) { afterEdit(t, tool, *measure.Size, 10) })
	}
}

func TestExploreCommand(t *testing.T) {
	const ordinary = `func Test#(t *testing.T) {
	s, done := New(), make(chan int)
	go func() { done <- s.Add(0, 1) }()
	if s.Add(0, 1)+<-done != 3 { t.Error("lost a count") }
}
`
	explore := func(tests int) *exec.Cmd {
		return newModule(t, "var _ explore.Kind\n"+numbered(ordinary, tests)).command("unravel", "explore", "-seed=1")
	}
	prepare(t, explore(1), 0)
	measure.Command(t, explore(*measure.Size), 0, fmt.Sprintf("explored %d test", *measure.Size))
}

func TestBuildFlag(t *testing.T) {
	for _, flag := range []string{"race", "cover"} {
		t.Run(flag, func(t *testing.T) { afterEdit(t, "go", 1, *measure.Size, "-"+flag) })
	}
}

func TestWideType(t *testing.T) {
	m := newModule(t, `type wide struct{ s *sample.Striped }
func Test(t *testing.T) { explore.Check(t, explore.Methods(func() wide { return wide{New()} })) }
`+numbered("func (w wide) Add#(key int) int { return w.s.Add(key, 1+#) }\n", *measure.Size))
	measure.Command(t, m.built(t, "-rapid.checks=200"), 0, "executions of 200 scenarios")
}

func TestPage(t *testing.T) {
	m := newModule(t, numbered(fmt.Sprintf(failing, *measure.Size), 1))
	measure.Command(t, m.built(t, "-test.artifacts"), 1, `(?s)unravel-\d+\.html.*not linearizable`)
}

func TestReplay(t *testing.T) {
	m := newModule(t, numbered(fmt.Sprintf(failing, 2), *measure.Size))
	prepare(t, m.built(t), 1)
	// With no scenario to search but one, only a saved failure can fail them all.
	measure.Command(t, m.built(t, "-rapid.checks=1"), 1, fmt.Sprintf(`(?s)(not linearizable.*saved to.*){%d}`, *measure.Size))
}

func TestFuzz(t *testing.T) {
	fuzz := func(inputs int) *exec.Cmd {
		cmd := newModule(t, "func Fuzz(f *testing.F) { explore.Fuzz(f, explore.Methods(New)) }").
			command("go", "test", "-fuzz=.", fmt.Sprintf("-fuzztime=%dx", inputs))
		// An earlier corpus would be run first.
		cmd.Args = append(cmd.Args, "-test.fuzzcachedir="+t.TempDir())
		return cmd
	}
	prepare(t, fuzz(1), 0)
	measure.Command(t, fuzz(*measure.Size), 0, fmt.Sprintf(`execs: %d `, *measure.Size))
}

// asShard makes cmd the first of n shards, and returns the directory of its report.
func asShard(t *testing.T, cmd *exec.Cmd, n int) string {
	reports := t.TempDir()
	cmd.Env = append(cmd.Environ(), fmt.Sprint("UNRAVEL_SHARD=0/", n), "UNRAVEL_REPORTS="+reports)
	return reports
}

// onlyFile returns the content of the one file in dir.
func onlyFile(t *testing.T, dir string) []byte {
	files, err := os.ReadDir(dir)
	if err != nil || len(files) != 1 {
		t.Fatalf("%s has %v, %v; want one file", dir, files, err)
	}
	text, err := os.ReadFile(filepath.Join(dir, files[0].Name()))
	must(t, err)
	return text
}

func TestShard(t *testing.T) {
	cmd := newModule(t, numbered(passing, 1)).built(t, fmt.Sprint("-rapid.checks=", *measure.Size))
	reports := asShard(t, cmd, 8)
	measure.Command(t, cmd, 0, fmt.Sprintf("executions of %d scenarios", *measure.Size))
	if report := onlyFile(t, reports); !bytes.Contains(report, []byte(`"passed"`)) {
		t.Fatalf("the report has no pass:\n%s", report)
	}
}

// TestReport merges copies of the report of one shard, which has a failure.
func TestReport(t *testing.T) {
	n := *measure.Size
	cmd := newModule(t, numbered(fmt.Sprintf(failing, 2), 1)).built(t)
	first, all := asShard(t, cmd, n), t.TempDir()
	prepare(t, cmd, 1)
	report, index := onlyFile(t, first), regexp.MustCompile(`"index": ?0`)
	for i := range n {
		write(t, all, fmt.Sprint(i, ".unravel.json"), index.ReplaceAll(report, fmt.Append(nil, `"index":`, i)))
	}
	measure.Command(t, unravel("report", all), 1, fmt.Sprintf("1 distinct failure: %d of %[1]d shards", n))
}
