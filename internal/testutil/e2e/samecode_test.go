package e2e_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestCacheKnowsWhatWorkersRead(t *testing.T) {
	m := newModule(t, `
func TestInputs(t *testing.T) {
	explore.Check(t, explore.Func(func(t *explore.T) {
		if text, _ := os.ReadFile("testdata/input"); string(text)+os.Getenv("BANK_INPUT") != "good" {
			t.Error("bad input")
		}
	}), explore.Scenarios(1))
}`)
	input := func(text string) {
		m.write("testdata/input", text)
		past := time.Now().Add(-time.Hour) // go test caches nothing that has read a new file
		for _, path := range []string{"testdata/input", "testdata", "."} {
			m.check(os.Chtimes(m.path(path), past, past))
		}
	}
	m.env = append(m.env, "RAPID_NOFAILFILE=true")
	m.passes("go mod tidy -e")
	input("good")
	m.passes("go test .")
	m.passes("go test .", "(cached)")
	m.env = append(m.env, "BANK_INPUT=bad")
	m.fails("go test .", "bad input")
	m.env = m.env[:len(m.env)-1]
	m.passes("go test .", "(cached)")
	m.write("testdata/input", "worse")
	m.fails("go test .", "bad input")
}

func TestWorkersHaveTheSameCode(t *testing.T) {
	m := newModule(t, "")
	m.write("bank_test.go", importing("dep")+`
var stamp string

func TestCode(t *testing.T) {
	explore.Check(t, explore.Func(func(t *explore.T) { t.Error("workers have", dep.Name+stamp) }))
}`)
	for _, name := range []string{"original", "other"} {
		m.write(name+"/go.mod", "module dep\n")
		m.write(name+"/dep.go", fmt.Sprintf("package dep\n\nconst Name = %q\n", name))
	}
	requirements := m.read("go.mod") + "require dep v0.0.0\n"
	m.write("go.mod", requirements+"replace dep => ./original\n")
	m.write("other.mod", requirements+"replace dep => ./other\n")
	m.write("other.sum", m.read("go.sum"))
	m.write("overlay.json", `{"Replace": {"original/dep.go": "other/dep.go"}}`)
	m.env = append(m.env, "RAPID_NOFAILFILE=true")

	const refused = "workers would test other code"
	for flags, want := range map[string]string{
		"-overlay overlay.json": "workers have other",
		"-modfile=other.mod":    "workers have other",
		"-gcflags=-l ./... dep": "workers have original",
	} {
		if runtime.GOOS == "linux" {
			m.fails("go test "+flags, want)
		}
	}
	// A binary does not record these flags.
	m.passes("go test -c -o overlaid.test -overlay overlay.json")
	m.fails("./overlaid.test", refused, "unravel test")

	m.passes("go test -c -o bank.test -coverpkg=./...,dep -ldflags=-X=bank.stamp=!")
	m.fails("./bank.test", "workers have original!")
	m.write("original/dep.go", strings.Replace(m.read("original/dep.go"), "original", "edited", 1))
	m.fails("./bank.test", refused, "its source has changed")
}

func TestWhatFailsInWorkersAfterACheck(t *testing.T) {
	m := newModule(t, `
func TestCleanup(t *testing.T) {
	subject := explore.Func(func(*explore.T) { t.Cleanup(func() { t.Error("a call is missing") }) })
	explore.Find(t, subject, explore.Exhaustive(1))
}

func TestCounted(t *testing.T) {
	bad := 0
	explore.Check(t, explore.Func(func(*explore.T) { bad++ }), explore.Scenarios(1))
	explore.Check(t, explore.Func(func(*explore.T) {}), explore.Scenarios(1))
	if bad > 0 {
		t.Error("some were bad")
	}
}

func TestCountedInCleanup(t *testing.T) {
	bad := 0
	t.Cleanup(func() {
		if bad > 0 {
			t.Error("some were left")
		}
	})
	explore.Check(t, explore.Func(func(*explore.T) { bad++ }), explore.Scenarios(1))
}

func TestFine(t *testing.T) {
	executions := 0
	defer func() {
		if executions == 0 {
			t.Error("a worker does not get this far")
		}
	}()
	explore.Check(t, explore.Func(func(*explore.T) {}), explore.Scenarios(1))
	executions = explore.Find(t, explore.Func(func(*explore.T) {}), explore.Scenarios(1)).Executions
}
`)
	output := m.fails("go test -v", "a call is missing", "some were bad", "some were left", "--- PASS: TestFine")
	if n := strings.Count(output, "\n--- FAIL"); n != 3 {
		t.Errorf("%d tests failed:\n%s", n, output)
	}
}

// The go command passes the files of such a package in a response file, as Windows needs it to.
func TestPackageOfManyFiles(t *testing.T) {
	m := newModule(t, accountTests)
	for i := range 200 {
		m.write(fmt.Sprintf("%s %d.go", strings.Repeat("long", 50), i), "package bank\n")
	}
	m.fails("go test -run TestAccount", "preempted before bank.go:25")
}

// The parent reads what its subject has captured, which the race detector must not take amiss.
func TestRowsOfAMapUnderTheRaceDetector(t *testing.T) {
	m := newModule(t, `
func TestRows(t *testing.T) {
	type row struct {
		name   string
		broken bool
		any    any
	}
	for _, r := range map[int]row{1: {"a", true, 1}, 2: {"b", false, t}, 3: {"c", true, nil}, 4: {"d", false, "x"}} {
		report := explore.Find(t, explore.Func(func(t *explore.T) {
			if r.broken {
				t.Error(r.name)
			}
		}), explore.Scenarios(1))
		if (report.Failure != nil) != r.broken {
			t.Errorf("%s got another's verdict", r.name)
		}
	}
}`)
	m.passes("go test -race -count=3")
}
