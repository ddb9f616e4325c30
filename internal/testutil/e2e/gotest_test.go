package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const accountTests = `
func TestAccount(t *testing.T)  { explore.Check(t, explore.Methods(NewAccount)) }
func TestRepaired(t *testing.T) { explore.Check(t, explore.Methods(NewRepairedAccount)) }
`

var timing = regexp.MustCompile(`\(\d+\.\d+s\)|\t\d+\.\d+s`)

// report returns what a failing test printed, without times.
func report(output string) string {
	text, _, _ := strings.Cut(timing.ReplaceAllString(output, ""), "\nFAIL")
	return text
}

func TestFindSaveReplayAndRepair(t *testing.T) {
	m := newModule(t, accountTests)
	first := m.fails("go test -rapid.checks=100 -run TestAccount",
		"not linearizable: Balance() returned", "preempted before bank.go:25", ", with 1 preemption",
		"saved to testdata/unravel/TestAccount/",
		"replay: go test -run '^TestAccount$' .\n")
	m.passes("go test -rapid.checks=100 -v -run TestRepaired", "of 100 scenarios")
	path := m.saved("TestAccount")
	original := m.read(path)
	if again := m.fails("go test -run TestAccount"); report(again) != report(first) {
		t.Errorf("the replay differs:\n%s\n%s", first, again)
	}

	// As an editor on another system might save it.
	m.write(path, "\uFEFF\r\n"+strings.ReplaceAll(original, "\n", "\r\n"))
	if again := m.fails("go test -run TestAccount"); report(again) != report(first) {
		t.Errorf("the replay of the edited file differs:\n%s", again)
	}
	m.write(path, strings.Replace(original, `"check": 1,`, "", 1))
	if again := m.fails("go test -run TestAccount"); report(again) != report(first) {
		t.Errorf("a file that names no check was not run:\n%s", again)
	}
	m.write(path, original[:len(original)/2])
	m.fails("go test -run TestAccount", "cannot read the saved failure testdata/unravel/TestAccount/")
	m.write(path, strings.Replace(original, "unravel-failure/2", "unravel-failure/99", 1))
	m.fails("go test -run TestAccount", `its format is "unravel-failure/99"`)
	m.write(path, original)

	// Other code has other steps, so the saved scenario is searched again.
	source := m.read("bank.go")
	m.write("bank.go", strings.Replace(source, "func (a *Account) Deposit(amount int) {",
		"func (a *Account) Deposit(amount int) {"+strings.Repeat("a.Balance();", 2), 1))
	m.fails("go test -rapid.checks=1 -rapid.seed=1 -run TestAccount", ", with 1 preemption", filepath.Base(path))
	if m.read(m.saved("TestAccount")) == original {
		t.Error("the new schedule was not saved")
	}
	m.write("bank.go", strings.Replace(source, "a.balance = balance", "a.balance += amount", 1))
	m.passes("go test -rapid.checks=20 -run TestAccount")
	m.write("bank.go", strings.ReplaceAll(m.read("bank.go"), "Balance()", "Total()"))
	m.passes("go test -rapid.checks=20 -v -run TestAccount",
		"no longer fits the subject, and was not run: there is no method Balance")
}

const everyKind = `
type Bare struct{ m map[int]int }

func (b *Bare) Put(k, v int) { b.m[k] = v }

type Locks struct{ a, b sync.Mutex }

func (l *Locks) Forth() { l.a.Lock(); l.b.Lock(); l.b.Unlock(); l.a.Unlock() }
func (l *Locks) Back()  { l.b.Lock(); l.a.Lock(); l.a.Unlock(); l.b.Unlock() }

func TestLinearizable(t *testing.T) { explore.Check(t, explore.Methods(NewAccount)) }
func TestRace(t *testing.T) { explore.Check(t, explore.Methods(func() *Bare { return &Bare{map[int]int{}} })) }
func TestDeadlock(t *testing.T) { explore.Check(t, explore.Methods(func() *Locks { return new(Locks) })) }

func TestPanic(t *testing.T) {
	explore.Check(t, explore.Func(func(*explore.T) {
		c := make(chan string, 1)
		go close(c)
		c <- fmt.Sprintf("%v", map[string]time.Time{"now": time.Now()})
	}))
}
`

func TestSavedFailuresAlwaysReplay(t *testing.T) {
	m := newModule(t, everyKind)
	first := m.fails("go test", "not linearizable:", "data race:", "deadlock:", "panic: send on closed channel")
	m.write("main_test.go", "package bank") // any edit will do
	unravel := m.install()
	m.passes(unravel + " test -c -o replay.test")
	for i := range 100 {
		if again := m.fails("./replay.test"); report(again) != report(first) {
			t.Fatalf("replay %d differs:\n%s\n%s", i, first, again)
		}
	}
}

// install builds the unravel command.
func (m *module) install() string {
	path := filepath.Join(m.TempDir(), "unravel")
	m.passes("go build -o " + path + " github.com/unravel-go/unravel/cmd/unravel")
	return path
}

func TestFlags(t *testing.T) {
	m := newModule(t, accountTests+`
func TestSeveral(t *testing.T) {
	first := explore.Find(t, explore.Methods(NewAccount))
	if first.Failure == nil {
		t.Fatal("a worker must see this failure too, or it never gets further")
	}
	for _, name := range []string{"a b", "a b", "c/(d)"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			explore.Check(t, explore.Methods(NewRepairedAccount))
			explore.Check(t, explore.Methods(NewRepairedAccount), explore.Stress())
			explore.Check(t, explore.Methods(NewAccount))
		})
	}
}

func BenchmarkCheck(b *testing.B) { explore.Check(b, explore.Methods(NewRepairedAccount)) }
`)
	const repaired = "go test -v -run TestRepaired "
	m.passes(repaired+"-rapid.checks=7", "of 7 scenarios")
	m.passes(repaired+"-rapid.checks=50 -short", "of 10 scenarios")
	m.passes(repaired+"-rapid.checks=1 -short", "of 1 scenario ")
	m.passes("env UNRAVEL_SCENARIOS=6 "+repaired, "of 6 scenarios")
	m.fails(repaired+"-rapid.checks=0", "would execute nothing")
	m.passes(repaired+"-rapid.checks=1000000000 -timeout=4s", "stopped early")
	m.passes("go test -run ^$ -bench . -benchtime 1x -rapid.checks=3", "of 3 scenarios")

	for _, run := range []string{repaired + "-rapid.checks=200", "go test -run TestAccount -rapid.nofailfile"} {
		output, _ := m.command(run + " -rapid.seed=5 -count=2 -cpu=1,3").CombinedOutput()
		lines := regexp.MustCompile(`(passed|found in) \d+.*`).FindAllString(string(output), -1)
		if len(lines) != 4 || strings.Count(string(output), lines[0]) != 4 {
			t.Errorf("one seed must give one result, with any number of workers:\n%s", output)
		}
	}
	if _, err := os.Stat(m.path("testdata")); err == nil {
		t.Error("-rapid.nofailfile saved a failure")
	}

	output := m.fails("go test -rapid.checks=40 -run TestSeveral", "TestSeveral/a_b#01",
		`-run '^TestSeveral$/^c$/^\(d\)$'`)
	if n := strings.Count(output, "not linearizable"); n != 3 {
		t.Errorf("want 3 failures, got:\n%s", output)
	}
	path := m.saved("TestSeveral/a_b")
	m.write("moved.json", strings.Replace(m.read(path), `"check": 3`, `"check": 1`, 1))
	m.fails("go test -run TestAccount -rapid.failfile=moved.json", "saved to moved.json")
}

func TestBuildFlags(t *testing.T) {
	m := newModule(t, accountTests+`
var racy int

func TestRacyConstructor(t *testing.T) {
	explore.Check(t, explore.Func(func(*explore.T) {
		if !explore.InWorker() {
			go func() { racy++ }()
			racy++
		}
	}))
}
`)
	m.write("tagged_test.go", "//go:build extra\n\n"+header+`
var stamp string

func TestTagged(t *testing.T) {
	explore.Check(t, explore.Func(func(t *explore.T) { t.Error("the stamp is", stamp) }))
}`)
	const quick = " -rapid.checks=40 -rapid.nofailfile"
	m.fails("go test -tags extra -ldflags=-X=bank.stamp=here -run TestTagged"+quick, "the stamp is here")

	// Only the workers run the subject, so any coverage is theirs.
	m.passes("go test -cover -run TestRepaired"+quick, "coverage: 46.7% of statements")
	m.passes("go test -covermode=atomic -coverprofile=cover.out -run TestRepaired"+quick,
		"coverage: 46.7% of statements")
	m.fails("go test -cover -run TestAccount"+quick, ", with 1 preemption", "bank.go:25")
	m.write("other/other_test.go",
		strings.NewReplacer("package bank", "package other", `"fmt"`, `"fmt"; . "bank"`).Replace(header)+accountTests)
	m.passes("go test -coverpkg=./... -run TestRepaired ./other"+quick, "coverage: 46.7% of statements in ./...")

	m.passes("go test -race -run TestRepaired" + quick)
	m.fails("go test -race -run TestAccount"+quick, ", with 1 preemption")
	m.passes("go test -run TestRacy" + quick)
	m.fails("go test -race -run TestRacy"+quick, "WARNING: DATA RACE")
}

func TestUnravelTest(t *testing.T) {
	m := newModule(t, accountTests+`
func TestNoToolchain(t *testing.T) {
	t.Setenv("PATH", "")
	explore.Check(t, explore.Methods(NewRepairedAccount))
}

func TestStressNeedsNone(t *testing.T) {
	t.Setenv("PATH", "")
	explore.Check(t, explore.Methods(NewRepairedAccount), explore.Stress())
}
`)
	m.fails("go test -run TestNoToolchain", "needs the Go toolchain", "explore.Stress()")
	m.passes("go test -rapid.checks=3 -run TestStressNeedsNone")
	unravel := m.install()
	m.passes(unravel + " test -run TestNoToolchain -rapid.checks=20") // so there was no second build
	m.fails(unravel+" test -run TestAccount ./...", "preempted before bank.go:25")
	m.fails(unravel+" test -race -run TestAccount ./...", "preempted before bank.go:25")
}

func TestMainRunsInEachProcess(t *testing.T) {
	m := newModule(t, `
func TestMain(m *testing.M) {
	if !explore.InWorker() {
		os.Setenv("ADDRESS", fmt.Sprint(os.Getpid()))
	}
	dir, _ := os.MkdirTemp("", "main")
	defer os.RemoveAll(dir)
	m.Run()
}

func TestAddress(t *testing.T) {
	t.TempDir()
	explore.Check(t, explore.Func(func(t *explore.T) {
		if os.Getenv("ADDRESS") != fmt.Sprint(os.Getppid()) {
			t.Error("the parent's environment is missing")
		}
	}))
}
`)
	m.passes("go test -rapid.checks=5 .")
	m.nothingLeft()
}

func (m *module) nothingLeft() {
	m.Helper()
	entries, err := os.ReadDir(m.tmp)
	m.check(err)
	for _, entry := range entries {
		// An interrupted go test leaves its own directory.
		if !strings.HasPrefix(entry.Name(), "go-build") {
			m.Errorf("%s was left", entry.Name())
		}
	}
	if left := m.processes(); len(left) > 0 {
		m.Errorf("processes were left: %q", left)
	}
}

// processes lists those that were started within the module, where /proc tells.
func (m *module) processes() (commands []string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if env, _ := os.ReadFile(path); strings.Contains(string(env), "TMPDIR="+m.tmp) {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline"))
			commands = append(commands, string(command))
		}
	}
	return commands
}

// Code that is valid stays valid with hooks: these packages use generics, unsafe,
// assembly, reflection and the runtime's internals, and pass their own tests.
func TestValidCodeStaysValid(t *testing.T) {
	m := newModule(t, accountTests)
	m.write("native.go", `package bank

// static int twice(int *p) { return 2 * *p; }
import "C"

func Twice(n int32) int32 { return int32(C.twice((*C.int)(&n))) }
`)
	m.write("native_test.go", header+`
func TestNative(t *testing.T) {
	explore.Check(t, explore.Func(func(t *explore.T) {
		var wg sync.WaitGroup
		for i := range int32(2) {
			wg.Go(func() {
				if Twice(i) != 2*i {
					t.Error("wrong")
				}
			})
		}
		wg.Wait()
	}), explore.Scenarios(20))
}`)
	unravel := m.install()
	if m.passes("go env CGO_ENABLED") == "1\n" {
		m.passes(unravel + " test -run TestNative .")
	}
	m.passes(unravel+" test -short -vet=off container/list iter hash/crc32 hash/maphash sync/atomic",
		"ok  \tsync/atomic")
}
