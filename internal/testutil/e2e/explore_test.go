package e2e_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	_ "github.com/unravel-go/unravel/internal/check/suite" // so that a change to it is no cached pass
	"github.com/unravel-go/unravel/internal/testutil/testdir"
)

// newExisting makes a module that has never heard of unravel, and returns it with the command.
func newExisting(t *testing.T, tests string) (m *module, unravel string) {
	m = newModule(t, "")
	unravel = m.install()
	goleak := strings.TrimSpace(m.passes("go list -m go.uber.org/goleak"))
	m.check(os.Remove(m.path("bank.go")))
	m.check(os.Remove(m.path("bank_test.go")))
	m.write("go.mod", "module existing\n\ngo 1.26\n\nrequire "+goleak+"\n")
	m.write("existing_test.go", tests)
	return m, unravel
}

type testEvent struct{ Action, Package, Test, Output string }

func verdictsSource(t *testing.T) string {
	text, err := os.ReadFile("testdata/existing/verdicts_test.go")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestExploreVerdicts(t *testing.T) {
	source := verdictsSource(t)
	m, unravel := newExisting(t, source)
	before := m.list()
	cmd := m.command(unravel + " explore -json -seed 1 -short ./...")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if exit, ok := err.(*exec.ExitError); !ok || exit.ExitCode() != 1 { //nolint:errorlint // Output does not wrap it
		t.Errorf("it ended with %v, and not with code 1:\n%s", err, &stderr)
	}
	verdicts, texts := map[string]string{}, map[string]string{}
	for line := range strings.Lines(string(stdout)) {
		var e testEvent
		m.check(json.Unmarshal([]byte(line), &e))
		verdicts[e.Test], texts[e.Test] = e.Action, texts[e.Test]+e.Output
	}
	for _, match := range regexp.MustCompile(`func (Test(Pass|Fail|Skip)\w+)`).FindAllStringSubmatch(source, -1) {
		if test, want := match[1], strings.ToLower(match[2]); verdicts[test] != want {
			t.Errorf("%s: the verdict is %q:\n%s", test, verdicts[test], texts[test])
		}
	}
	for test, want := range map[string]string{
		"TestPassSequential":        "ran once",
		"TestPassUsualLeak":         "nothing can wake; one was started at existing_test.go",
		"TestPassRunsOnlyOnce":      "a process of its own",
		"TestFailLostUpdate":        "replay: unravel explore -run '^TestFailLostUpdate$' -seed 1 -short=true .\n",
		"TestFailPrints":            "one is missing",
		"TestFailInPlainGo":         "no schedule is needed",
		"TestFailByDefaultOnly":     "the first came first",
		"TestFailExits":             "giving up",
		"TestFailPanics":            "panic: out of step",
		"TestFailHangs":             "never returned",
		"TestFailRace":              "data race",
		"TestFailLeak":              "leak: 1 goroutine",
		"TestFailStalled":           "timed out",
		"TestSkipItself":            "not today",
		"TestSkipNotSimulated":      "the File of a socket",
		"TestSkipNeedsEarlierTest":  "passes after the tests before it",
		"TestSkipCountsAllocations": "the scheduler's allocations",
		"TestSkipOnlyInPlainGo":     "passes in plain Go",
		"":                          "FAIL\texisting",
	} {
		if !strings.Contains(texts[test], want) {
			t.Errorf("%s: %q is missing from:\n%s", test, want, texts[test])
		}
	}
	if want := "10 failed; 5 skipped: 1 beyond the scheduler's control, 1 by the test itself, 1 for what"; !strings.Contains(stderr.String(), want) {
		t.Errorf("%q is missing from the summary:\n%s", want, &stderr)
	}
	if after := m.list(); after != before {
		t.Errorf("the module has changed from %s to %s", before, after)
	}
	if left, _ := filepath.Glob(filepath.Join(m.tmp, "unravel-*")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}

	// The saved failure runs first: this budget finds nothing.
	m.fails(unravel+" explore -run TestFailLostUpdate -budget 1ns", "inner: existing_test.go",
		"lost an update", "1 failed")
	m.passes(unravel+" explore -run TestFailLostUpdate/other", "ok  \texisting")
	m.passes(unravel + " explore -run TestFailRace -ignore race -short")
	m.passes(unravel+" explore -run None", "[no tests to run]")
}

const flakyTest = `package existing

import (
	"sync"
	"sync/atomic"
	"testing"
)

func TestCount(t *testing.T) {
	var n atomic.Int32
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { n.Store(n.Load() + 1) })
	}
	wg.Wait()
	if n.Load() != 2 {
		t.Error("lost an update")
	}
}
`

func TestExploreShardsAndBadInput(t *testing.T) {
	m, unravel := newExisting(t, flakyTest)
	reports := t.TempDir()
	for _, shard := range []string{"0/2", "1/2"} {
		m.fails("env UNRAVEL_SHARD="+shard+" UNRAVEL_REPORTS="+reports+" "+unravel+" explore -seed 1", "lost an update")
	}
	m.fails(unravel+" report --save "+reports, "TestCount", "lost an update")
	m.saved("TestCount")
	m.fails(unravel+" explore -budget 1ns", "lost an update", "testdata")

	m.write(m.saved("TestCount"), "{")
	m.fails(unravel+" explore", "cannot read the saved failure")
	m.fails(unravel+" explore -run (", "-run: error parsing regexp")
	m.fails(unravel+" explore -budget soon", "invalid value")
	m.write("empty/empty.go", "package empty\n")
	m.write("broken/broken_test.go", "package broken\n\nvar _ = missing\n")
	m.fails(unravel+" explore ./empty ./broken ./absent", "[no test files]", "undefined: missing",
		"existing/broken [build failed]", "absent")
}

func TestExploreExample(t *testing.T) {
	m := newModule(t, "")
	unravel := m.install()
	m.dir = filepath.Join("..", "..", "..")
	m.env = append(m.env, "GOFLAGS=-buildvcs=false")
	m.fails(unravel+" explore -tags flaky -seed 1 -run OneSeat ./examples/booking", "2 people got the seat",
		"booking.go:", "1 preemption")
}

const exploredTests = `
func lost() bool {
	account := NewAccount()
	var wg sync.WaitGroup
	wg.Go(func() { account.Deposit(1) })
	wg.Go(func() { account.Deposit(1) })
	wg.Wait()
	return account.Balance() != 2
}

func TestFlaky(t *testing.T) {
	explore.Test(t, func(t *testing.T) {
		t.Run("inner", func(t *testing.T) {
			t.Parallel()
			if lost() {
				t.Fatal("lost a deposit in", t.Name())
			}
		})
	})
}

func TestSound(t *testing.T) {
	explore.Test(t, func(t *testing.T) {
		start := time.Now()
		time.Sleep(time.Hour)
		if lost(); time.Since(start) < time.Hour {
			t.Error("woke early")
		}
	}, explore.Scenarios(2))
}

func TestAlways(t *testing.T) { explore.Test(t, func(t *testing.T) { t.Error("always wrong") }) }

func TestSkips(t *testing.T) { explore.Test(t, func(t *testing.T) { t.Skip("not today") }) }

func TestOnlyPlain(t *testing.T) {
	explore.Test(t, func(t *testing.T) {
		if explore.InWorker() {
			t.Error("in a worker")
		}
	})
}
`

func TestExploreOneTest(t *testing.T) {
	m := newModule(t, exploredTests)
	m.fails("go test -v -rapid.seed=1", "--- FAIL: TestFlaky", "lost a deposit in TestFlaky/inner", "with 1 preemption",
		"--- PASS: TestSound",
		"--- FAIL: TestAlways", "--- SKIP: TestSkips", "not today", "--- SKIP: TestOnlyPlain", "passes in plain Go")
	m.saved("TestFlaky")
	m.fails(m.install()+" explore -run Flaky", "lost a deposit in TestFlaky/inner")
}

func TestExploreTestsOfOneName(t *testing.T) {
	m, unravel := newExisting(t, "package existing\n\nimport \"testing\"\n\nfunc TestCount(*testing.T) {}\n")
	m.write("external_test.go", strings.Replace(flakyTest, "package existing", "package existing_test", 1))
	m.fails(unravel+" explore", "lost an update")
}

func TestExploredFailureUnderDelve(t *testing.T) {
	if _, err := exec.LookPath("dlv"); err != nil {
		testdir.Missing(t, "Delve")
	}
	m, unravel := newExisting(t, flakyTest)
	m.fails(unravel+" explore", "lost an update")
	m.write("script", "break existing_test.go:17\ncontinue\nprint n.v\ncontinue\nexit\n")
	m.passes(unravel+" debug --run TestCount --dlv=--init=script --dlv=--allow-non-terminal-interactive",
		"existing_test.go:17 (hits", "\n1\n", "replayed in this process: assertion")
}
