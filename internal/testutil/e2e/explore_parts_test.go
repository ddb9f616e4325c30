package e2e_test

// This file tests unravel explore on what surrounds a test: its TestMain, its subtests and its processes.

import (
	"os/exec"
	"strings"
	"testing"
)

const existingHeader = `package existing

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"

	"go.uber.org/goleak"
)

var _, _, _, _ = fmt.Sprint, os.Exit, exec.Command, goleak.Find

func concurrent() {
	done := make(chan bool)
	go close(done)
	<-done
}

func wantsFile() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	_, err = listener.(*net.TCPListener).File()
	return err
}

func unsimulated(t *testing.T) {
	if err := wantsFile(); err != nil {
		t.Fatal(err)
	}
}
`

func TestExploreHearsTestMain(t *testing.T) {
	m, unravel := newExisting(t, existingHeader+`
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
func TestClean(*testing.T)  { concurrent() }
func TestLeaks(*testing.T)  { go func() { select {} }() }
`)
	explore := unravel + " explore -v -seed 1 -short"
	output := m.fails(explore, "--- PASS: TestClean", "--- FAIL: TestLeaks", "found unexpected goroutines")
	if strings.Contains(output, "has not confirmed") {
		t.Errorf("TestMain saw the worker's own goroutines:\n%s", output)
	}

	m.write("existing_test.go", existingHeader+`
func TestMain(m *testing.M) { os.Exit(m.Run() | m.Run()) }
func TestTwice(*testing.T)  {}
`)
	m.passes(explore, "only the first time is explored")
}

// lateStart leaves a goroutine ticking if the test stops it before it has started.
const lateStart = `package existing

import (
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	if ignored := os.Getenv("IGNORED"); ignored != "" {
		goleak.VerifyTestMain(m, goleak.IgnoreTopFunction(ignored))
	}
	code := m.Run()
	if runtime.NumGoroutine() != 1 {
		code = 1
	}
	os.Exit(code)
}

func poll(running *atomic.Bool) {
	running.Store(true)
	for ticker := time.NewTicker(time.Second); running.Load(); {
		<-ticker.C
	}
}

func TestStop(*testing.T) {
	var running atomic.Bool
	go poll(&running)
	time.Sleep(time.Millisecond)
	running.Store(false)
}

func watch(running *atomic.Bool) {
	running.Store(true)
	for ticker := time.NewTicker(time.Second); running.Load(); {
		<-ticker.C
	}
}

func TestStopTwo(t *testing.T) {
	TestStop(t)
	var running atomic.Bool
	go watch(&running)
	time.Sleep(time.Millisecond)
	running.Store(false)
}
`

func TestExploreFindsWhatOnlyTestMainSees(t *testing.T) {
	m, unravel := newExisting(t, lateStart)
	explore := unravel + " explore -seed 1 -short"
	one := explore + " -skip Two"
	m.fails(one, "leak: 1 goroutine", "TestMain fails after this schedule")
	m.fails(one+" -budget 1ns", "TestMain fails after this schedule")
	// Whichever goroutine is found first, ignoring it does not hide the other.
	m.fails("env IGNORED=existing.poll "+explore, "--- FAIL: TestStopTwo", "existing.watch", "; 1 failed")
	m.fails("env IGNORED=existing.watch "+explore+" -run Two", "existing.poll")
}

func TestExploreTestMainWithFixedPath(t *testing.T) {
	m, unravel := newExisting(t, existingHeader+`
func TestMain(m *testing.M) {
	if err := os.Mkdir("work", 0o777); err != nil {
		panic(err)
	}
	defer os.Remove("work")
	m.Run()
}

func TestA(*testing.T) { concurrent() }
func TestB(*testing.T) { concurrent() }
func TestC(*testing.T) { concurrent() }
`)
	m.passes(unravel+" explore -seed 1 -short -p 3", "explored 3 tests")
}

func TestExploreCountsOnlyWhatRan(t *testing.T) {
	m, unravel := newExisting(t, existingHeader+`
func TestParts(t *testing.T) {
	t.Run("unsimulated", unsimulated)
	t.Run(fmt.Sprint("process", os.Getpid()), func(*testing.T) {})
	t.Run("wrong", func(t *testing.T) { t.Error("always wrong") })
}

func TestGivesUp(*testing.T) { _ = wantsFile() }

func TestSkips(t *testing.T) {
	if err := wantsFile(); err != nil {
		t.Skip(err)
	}
}

func TestOwnT(t *testing.T) {
	new(testing.T).Error("as expected")
	concurrent()
}
`)
	m.passes(unravel+" explore -v -seed 1 -short", "--- SKIP: TestParts (", "did not start a subtest of this name",
		"without the other subtests it fails", "another course than in plain Go", "--- PASS: TestOwnT",
		"explored 2 tests", "2 for what is not simulated, 2 unable to run alone")
}

func TestExploreOneGoroutine(t *testing.T) {
	m, unravel := newExisting(t, existingHeader+`
func selects(t *testing.T, wrong int) {
	first, second := make(chan int, 1), make(chan int, 1)
	first <- 1
	second <- 2
	var got int
	select {
	case got = <-first:
	case got = <-second:
	}
	if got == wrong {
		t.Error("it took", got)
	}
}

func TestFirst(t *testing.T)  { selects(t, 1) }
func TestSecond(t *testing.T) { selects(t, 2) }

func TestInput(t *testing.T) {
	if n, _ := os.Stdin.Read(make([]byte, 1)); n > 0 {
		t.Error("there is input")
	}
}
`)
	output := m.fails(unravel+" explore -v -seed 1 -short", "it took 1", "it took 2", "--- PASS: TestInput", "2 failed")
	if strings.Contains(output, "no schedule is needed") {
		t.Errorf("a select was taken to have no choice:\n%s", output)
	}
}

func TestExploreReplaysASubtest(t *testing.T) {
	m, unravel := newExisting(t, existingHeader+`
func TestParts(t *testing.T) {
	t.Run("unsimulated", unsimulated)
	t.Run("flaky", TestCount)
}
`)
	m.write("flaky_test.go", flakyTest)
	m.fails(unravel+" explore -seed 1 -short -run TestParts", "--- FAIL: TestParts/flaky", "ran without the others")
	// The saved failure runs: this budget finds nothing.
	m.fails(unravel+" explore -seed 1 -budget 1ns -run TestParts/flaky", "lost an update")
}

func TestExploreEndsWhatTestsStart(t *testing.T) {
	if _, err := exec.LookPath("sleep"); err != nil {
		t.Skip(err)
	}
	m, unravel := newExisting(t, existingHeader+`
func TestStarts(t *testing.T) {
	if err := exec.Command("sleep", "60").Start(); err != nil {
		t.Fatal(err)
	}
}

func TestWaits(*testing.T) { _ = exec.Command("sleep", "60").Run() }
`)
	m.passes(unravel + " explore -seed 1 -short -run TestStarts")
	m.fails(unravel+" explore -timeout 1s -run TestWaits", "timed out after 1s")
	m.nothingLeft()
}
