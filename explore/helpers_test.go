package explore_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore"
)

// seeded keeps the tests repeatable. -rapid.seed overrides it.
var seeded = explore.Seed(1)

// fails finds a failure of a kind, whose report has all the given texts.
func fails(t *testing.T, subject explore.Subject, kind explore.Kind, texts []string, opts ...explore.Option) *explore.Failure {
	t.Helper()
	report := explore.Find(t, subject, append([]explore.Option{seeded}, opts...)...)
	if report.Failure == nil {
		t.Fatalf("want a %s, but it %s", kind, report)
	}
	t.Logf("\n%s", report)
	if report.Failure.Kind != kind {
		t.Fatalf("want a %s", kind)
	}
	contains(t, report.Failure.String(), texts...)
	return report.Failure
}

func says(texts ...string) []string { return texts }

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func atMost(t *testing.T, f *explore.Failure, calls, preemptions int) {
	t.Helper()
	if f.Calls > calls || f.Preemptions > preemptions {
		t.Errorf("shrunk to %d calls and %d preemptions, want at most %d and %d", f.Calls, f.Preemptions, calls, preemptions)
	}
}

// passes checks a subject briefly.
func passes(t *testing.T, subject explore.Subject, opts ...explore.Option) explore.Report {
	t.Helper()
	report := explore.Find(t, subject, append([]explore.Option{seeded, explore.Scenarios(40)}, opts...)...)
	if report.Failure != nil {
		t.Fatalf("false alarm:\n%s", report)
	}
	t.Log(report)
	return report
}

// passesFor checks a subject for at least this many executions.
func passesFor(t *testing.T, executions int, subject explore.Subject, opts ...explore.Option) {
	t.Helper()
	if testing.Short() {
		executions /= 20
	}
	for seed, scenarios, total := uint64(1), 64, 0; total < executions; seed++ {
		report := passes(t, subject, append([]explore.Option{explore.Seed(seed), explore.Scenarios(scenarios)}, opts...)...)
		total += report.Executions
		scenarios = 16 + (executions-total)*report.Scenarios/max(report.Executions, 1)
	}
}

// A fatalT turns Fatalf into a panic that refused recovers.
type fatalT struct{ *testing.T }

type fatalMessage string

func (fatalT) Fatalf(format string, args ...any) { panic(fatalMessage(fmt.Sprintf(format, args...))) }

// refused checks that a check ends its test with a message that has all the texts.
func refused(t *testing.T, subject explore.Subject, texts []string, opts ...explore.Option) {
	t.Helper()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fatalMessage:
			t.Log(cause)
			contains(t, string(cause), texts...)
		default:
			panic(cause)
		}
	}()
	report := explore.Find(fatalT{t}, subject, append([]explore.Option{seeded}, opts...)...)
	t.Errorf("want an error, got: %s", report)
}

// loseAnUpdate fails under a schedule with one preemption.
func loseAnUpdate(t *explore.T) {
	n := counter()
	add := func() { n.Store(n.Load() + 1) }
	both(add, add)
	if n.Load() != 2 {
		t.Error("lost an update")
	}
}

// passesAndFindsAfter checks that a correct function passes, and that it hides no bug that follows it.
func passesAndFindsAfter(t *testing.T, correct func(*explore.T)) {
	t.Helper()
	passes(t, explore.Func(correct), explore.Scenarios(2))
	fails(t, explore.Func(func(t *explore.T) {
		correct(t)
		loseAnUpdate(t)
	}), explore.Assertion, says("lost an update"))
}
