package function

// This file runs a func(*testing.T). A test was not written for the scheduler, so what it leaves
// behind by default is not held against it.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
)

// NotReached is why a subtest is skipped that its test never started.
const NotReached = "its test did not start a subtest of this name again"

// GaveNoReason follows the name of a test that fails without a message.
const GaveNoReason = " failed, and gave no reason"

// OfTest returns the function that runs tests, each a func(*testing.T), under one name. A package
// and its external tests may each have one of a name. The
// target is that name or one of its subtests, and the test is skipped if that is. See [hook.RunTest] for like.
func OfTest(like any, name, target string, tests ...any) Function {
	return func() Instance { return &test{like: like, name: name, target: target, tests: tests} }
}

type test struct {
	like         any
	tests        []any
	name, target string

	lines []string
	// last is the latest that was logged, and lastBy by which test or subtest.
	last, lastBy string
	message      string
	failed       bool
	// countedAllocations says that it called AllocsPerRun before any failure.
	countedAllocations bool
	// skipped is why, if it was.
	skipped string
	// reached says that the target has started.
	reached bool
	// over says that the test has ended. As in plain Go, what its goroutines then say is not its result.
	over bool
}

func (t *test) Run() {
	hook.HearTest = t.hear
	defer func() { t.over = true }()
	t.reached = t.target == t.name
	if !t.reached {
		hook.SkipTest = t.leavesOut
	}
	for _, f := range t.tests {
		hook.RunTest(t.like, t.name, f)
	}
}

// leavesOut reports whether a subtest neither leads to the target nor is a part of it.
func (t *test) leavesOut(name string, _ bool) bool {
	t.reached = t.reached || name == t.target
	return !isWithin(name, t.target) && !isWithin(t.target, name)
}

// isWithin reports whether a test is another, or a subtest of it.
func isWithin(test, other string) bool { return strings.HasPrefix(test+"/", other+"/") }

func (t *test) hear(event, by, text string) {
	top, _, _ := strings.Cut(t.name, "/")
	switch {
	case t.over:
	case event == "count allocations":
		t.countedAllocations = t.countedAllocations || !t.failed
	case !isWithin(by, top): // a T that the test has made itself, to see an assertion fail
	case event == "log":
		t.last, t.lastBy = strings.TrimSpace(text), by
		if by != t.name && by != t.target {
			t.last = strings.TrimPrefix(by, t.name+"/") + ": " + t.last
		}
		t.lines = append(t.lines[max(len(t.lines)-maxLog+1, 0):], t.last)
	case event == "fail" && !t.failed:
		t.failed, t.message = true, by+GaveNoReason
		sim.NoteFailure()
		if by == t.lastBy {
			t.message = t.last
		}
	case event == "skip" && (by == t.name || by == t.target):
		t.skipped = "the test skips itself"
		if by == t.lastBy {
			t.skipped = t.last
		}
	}
}

func (t *test) Failed() (message string, failed bool) { return t.message, t.failed }

func (t *test) Log() string { return strings.Join(t.lines, "\n") }

// allocationsError returns an error if a finding may be only a wrong count of allocations. Those of
// the scheduler are counted too, and the search makes pools drop items far more often than Go does.
func (t *test) allocationsError(f *run.Finding) error {
	if f.Kind != report.Assertion || !t.countedAllocations {
		return nil
	}
	return fmt.Errorf("it fails after testing.AllocsPerRun, which counts the scheduler's allocations too: %s", f.Message)
}

// afterTest looks at the goroutines that have outlived a test. One that can never be woken is a leak,
// unless the default schedule leaves such a goroutine too.
func (x *execution) afterTest(r *sim.Run) {
	x.lingered = true
	r.EndNodes()
	pace := &x.plan.Pace
	unusual := func() []sim.Goroutine {
		return slices.DeleteFunc(r.Remaining(), func(g sim.Goroutine) bool {
			return slices.Contains(pace.UsualLeaks, g.Started)
		})
	}
	if len(unusual()) == 0 {
		return
	}
	r.Await(sim.FewTicks, func() bool { return r.Left() == 0 })
	left := unusual()
	if r.Over() || len(left) == 0 {
		return
	}
	if pace.Known && pace.StrictLeaks {
		x.leaked = left
		pace.Leaked = nil
		for _, g := range left {
			pace.Leaked = append(pace.Leaked, g.Started)
		}
		return
	}
	if pace.Known {
		x.leaked = r.Unwakeable(left)
		return
	}
	for _, g := range left {
		pace.AcceptLeak(g.Started)
	}
	if leaked := r.Unwakeable(left); len(leaked) > 0 {
		pace.Note = fmt.Sprintf("the default schedule too leaves %s that nothing can wake; one was started at %s",
			report.Count(len(leaked), "goroutine"), report.Resolve([]uintptr{leaked[0].Origin}).Top())
	}
}

// excuseTest drops what went wrong after a test had ended, where plain Go might have exited first. A
// panic that comes at once still counts, unless it comes under the default schedule too.
func (x *execution) excuseTest(t *test, res *run.Result) {
	pace := &x.plan.Pace
	if !pace.Known {
		pace.Skipped, pace.Unsimulated = t.skipped, res.Unsimulated
		if t.skipped == "" && !t.reached {
			pace.Skipped = NotReached
		}
	}
	if !x.ended.Load() {
		return
	}
	res.Livelock = false
	if res.Panic != nil && res.Panic.G != x.start.G && (x.lingered || !pace.Known || pace.UsualPanic) {
		pace.UsualPanic = pace.UsualPanic || !x.lingered
		if !pace.Known {
			pace.Note = fmt.Sprint("under the default schedule a goroutine panics after the test has ended: ",
				res.Panic.Value)
		}
		res.Panic = nil
	}
}
