package e2e_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var printedTest = regexp.MustCompile(`(?s)// Test\w+Regression_.*?\n(FAIL|---| +\w+\.go:\d+: page)`)

// paste adds the regression tests that a run printed to the module.
func (m *module) paste(output string) {
	m.Helper()
	source := header
	for _, match := range printedTest.FindAllStringSubmatch(output, -1) {
		source += strings.TrimSuffix(match[0], match[1])
	}
	if source == header {
		m.Fatalf("no test to paste in:\n%s", output)
	}
	m.write("pasted_test.go", source)
}

func TestRegression(t *testing.T) {
	m := newModule(t, accountTests+`
func TestGarbled(t *testing.T) { explore.Check(t, explore.Methods(NewAccount), explore.Replay("{}")) }
func TestEmpty(t *testing.T)   { explore.Check(t, explore.Methods(NewAccount), explore.Replay("{\"format\": \"unravel-failure/1\"}")) }
`)
	m.fails("go test -rapid.nofailfile -run TestAccount|TestGarbled|TestEmpty", "has no calls",
		"set UNRAVEL_REGRESSION=1 for a test to paste", `Replay cannot read its failure: its format is ""`)
	m.env = append(m.env, "UNRAVEL_REGRESSION=1")
	m.paste(m.fails("go test -rapid.nofailfile -run TestAccount"))
	m.fails("go test -run Regression", "not linearizable: Balance() returned", "preempted before bank.go:25")
	if _, err := os.Stat(m.path("testdata")); err == nil {
		t.Error("a regression test saved its failure")
	}

	source := m.read("bank.go")
	m.write("bank.go", strings.Replace(source, "Deposit(amount int) {",
		"Deposit(amount int) { a.Balance(); a.Balance()", 1))
	m.fails("go test -run Regression", "not linearizable: Balance() returned")
	m.write("bank.go", strings.Replace(source, "a.balance = balance", "a.balance += amount", 1))
	m.passes("go test -v -run Regression", "executions of 1 scenario")
	m.write("bank.go", strings.ReplaceAll(source, "Balance()", "Total()"))
	m.fails("go test -run Regression", "does not fit the subject: there is no method Balance")
}

// Each printed test must compile, fail on the bug once its steps have moved, and pass
// once it is repaired, whatever else the test that it came from does.
func TestRegressionOfOtherTests(t *testing.T) {
	m := newModule(t, `
func TestLogs(t *testing.T) {
	verdict := "found"
	if r := explore.Find(t, explore.Methods(NewAccount)); r.Failure != nil {
		t.Error(verdict, r.Failure.Regression)
	}
}

func TestTable(t *testing.T) {
	for name, create := range map[string]any{"account": NewAccount, "another type": func() *sync.Once { return new(sync.Once) }} {
		t.Run(name, func(t *testing.T) { explore.Check(t, explore.Methods(create)) })
	}
}

func TestStress(t *testing.T) {
	explore.Check(t, explore.Methods(NewAccount), explore.Stress(), explore.Repeats(1))
}

func TestLazy(t *testing.T) { explore.Check(t, explore.Methods(func() Lazy { return Lazy{} })) }
`)
	const lazy = `package bank

import "sync/atomic"

type Lazy struct{}

var started, ready atomic.Bool

func (Lazy) Use() {
	if !started.Swap(true) {
		ready.Store(true)
	}
	if !ready.Load() {
		panic("not ready")
	}
}
`
	m.write("lazy.go", lazy)
	m.env = append(m.env, "UNRAVEL_REGRESSION=1")
	// Real threads would take long to find it, so the scheduler does, as if it had repeated theirs.
	tests := m.read("bank_test.go")
	m.write("bank_test.go", strings.Replace(tests, ", explore.Stress()", "", 1))
	output := m.fails("go test -rapid.nofailfile -rapid.checks=20 -rapid.seed=1 -run " +
		"TestLogs|TestTable|TestStress|TestLazy")
	m.paste(strings.Replace(output, ", explore.Repeats(1)", ", explore.Stress(), explore.Repeats(1)", 1))

	source := m.read("bank.go")
	m.write("bank.go", strings.Replace(source, "Deposit(amount int) {",
		"Deposit(amount int) { a.Balance(); a.Balance()", 1))
	m.write("lazy.go", strings.Replace(lazy, "Use() {", "Use() { ready.Load(); ready.Load(); ready.Load()", 1))
	m.fails("go test -cpu=1 -run Regression", "FAIL: TestLogsRegression", "FAIL: TestTableRegression",
		"FAIL: TestStressRegression", "FAIL: TestLazyRegression")
	m.write("bank.go", strings.Replace(source, "a.balance = balance", "a.balance += amount", 1))
	m.write("lazy.go", strings.Replace(lazy, "!started.Swap(true)", "started.Store(true); true", 1))
	m.passes("go test -run Regression")
}

// A panic leaves package-level state half changed, and the model then panics too. That is no excuse.
func TestPanicThatSpoilsTheModel(t *testing.T) {
	m := newModule(t, `
func TestTable(t *testing.T) { explore.Check(t, explore.Methods(func() *Table { return new(Table) })) }
`)
	m.write("table.go", `package bank

import "sync/atomic"

type Table struct{ filled atomic.Bool }

var users atomic.Int32

func (t *Table) Fill() { t.filled.Store(true) }

func (t *Table) Use() {
	if !t.filled.Load() {
		return
	}
	if users.Add(1) > 1 {
		panic("the scratch space is in use")
	}
	users.Add(-1)
}
`)
	m.fails("go test -rapid.nofailfile -rapid.seed=1 -run TestTable", "panic: the scratch space is in use")
}

// need skips the test if a program is missing, except in CI.
func need(t *testing.T, program, install string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("it needs %s: %s", program, install)
	}
}

func TestDelve(t *testing.T) {
	need(t, "dlv", "go install github.com/go-delve/delve/cmd/dlv@latest")
	m := newModule(t, accountTests)
	m.env = append(m.env, "XDG_CONFIG_HOME="+t.TempDir())
	m.fails("go test -run TestAccount")
	saved := m.read(m.saved("TestAccount"))
	// Both deposits are about to write a sum that leaves the other out.
	m.write("script", "break bank.go:26\ncontinue\nprint balance == amount\nnext\ncontinue\nprint balance == amount\n"+
		"clearall\ncontinue\n")
	output := m.passes(m.install()+
		" debug --run TestAccount --dlv=--init=script --dlv=--allow-non-terminal-interactive",
		"replaying in this process", "bank.(*Account).Deposit()", "total:2", "--- FAIL: TestAccount")
	if strings.Count(output, "\ntrue\n") != 2 || strings.Contains(output, "did not recur") {
		t.Errorf("the debugger did not see the lost update:\n%s", output)
	}
	if m.read(m.saved("TestAccount")) != saved {
		t.Error("the schedule of the unoptimized build was saved")
	}
	m.nothingLeft()
}
