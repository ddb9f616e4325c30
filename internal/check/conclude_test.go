package check

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A lateVenue runs out of time whenever it confirms.
type lateVenue struct {
	venue
	confirming func()
}

func (v lateVenue) confirm(serve.Found, report.Kind) (serve.Found, error) {
	v.confirming()
	return serve.Found{}, ErrOutOfTime
}

func TestFailureIsSavedBeforeItIsConfirmed(t *testing.T) {
	draft := &saved.Draft{Root: t.TempDir(), Test: "TestA", Check: 1}
	d := newDriver(subject.OfFunction(nil), Config{Draft: draft}, nil)
	d.venue = lateVenue{confirming: func() {
		if kept, err := saved.List(draft.Root, "TestA", 1); len(kept) != 1 || kept[0].Seed != 7 {
			t.Errorf("saved so far: %v, %v", kept, err)
		}
	}}
	found := serve.Found{Outcome: run.Outcome{Kind: report.Panic, Message: "no"}}
	found.Case.Seed, found.Stacks = 7, []string{"panicked at a.go:1"}
	_, err := d.confirmFirst(found)
	text := fmt.Sprint(err)
	namesFile := strings.Contains(text, "saved to "+draft.Root)
	if !errors.Is(err, ErrOutOfTime) || !namesFile || !strings.Contains(text, "a.go:1") {
		t.Errorf("want the failure, its file and its stack, got: %v", err)
	}
	draft.Withdraw()
	if left, _ := os.ReadDir(draft.Root); len(left) > 0 {
		t.Errorf("a draft that was withdrawn left %v", left)
	}
}

func TestTestThatMayFailAlwaysIsNotSaved(t *testing.T) {
	draft := &saved.Draft{Root: t.TempDir(), Test: "TestA"}
	d := newDriver(subject.OfTest(nil), Config{Draft: draft}, nil)
	d.venue = lateVenue{confirming: func() {}}
	found := serve.Found{Outcome: run.Outcome{Kind: report.Assertion, Message: "no"}}
	for passedBefore, want := range map[bool]int{false: 0, true: 1} {
		found.Case.Pace.Known = passedBefore
		_, err := d.confirmFirst(found)
		if kept, _ := saved.List(draft.Root, draft.Test, 0); len(kept) != want {
			t.Errorf("with passedBefore %v, %d failures are saved: %v", passedBefore, len(kept), err)
		}
		draft.Withdraw()
	}
}

// A watchedVenue finds nothing smaller than the failure in hand, and tells when it is asked to.
type watchedVenue struct {
	venue
	shrinking func()
}

func (v watchedVenue) open(*workerSet) session {
	v.shrinking()
	return v
}

func (watchedVenue) serve(request) (reply, error) { return reply{}, nil }
func (watchedVenue) close()                       {}

func TestFuzzersFailureIsSavedBeforeItIsShrunk(t *testing.T) {
	draft := &saved.Draft{Root: t.TempDir(), Test: "FuzzA", Check: 1}
	f := NewFuzzer(subject.OfFunction(nil), Config{Draft: draft, ShrinkTime: time.Hour}, nil)
	var kept []saved.Failure
	f.d.venue = watchedVenue{f.d.venue, func() { kept, _ = saved.List(draft.Root, "FuzzA", 1) }}
	found := serve.Found{Outcome: run.Outcome{Kind: report.Panic, Failure: &report.Failure{Message: "no"}}}
	if _, err := f.Shrink(&Lead{Found: found}); err != nil || len(kept) != 1 {
		t.Errorf("saved while it was shrunk: %v, %v", kept, err)
	}
	if left, _ := saved.List(draft.Root, "FuzzA", 1); len(left) > 0 {
		t.Errorf("the draft is left beside the final failure: %v", left)
	}
}

// A replayVenue has the outcome of each schedule, by the visit of its only choice.
type replayVenue struct {
	venue
	outcomes map[int32]run.Outcome
}

func (v replayVenue) replay(c scenario.Case) (serve.Found, error) {
	return serve.Found{Outcome: v.outcomes[c.Schedule[0].Visit], Case: c}, nil
}

func TestPreemptionMovesOnlyToTheSameFailure(t *testing.T) {
	failure := func(message string) run.Outcome {
		return run.Outcome{Kind: report.Assertion, Failure: &report.Failure{Message: message}}
	}
	found := serve.Found{Outcome: failure("lost")}
	for visit := range int32(3) {
		found.Nearby = append(found.Nearby, sim.Schedule{{Point: sim.Point{Visit: visit}}})
	}
	d := newDriver(subject.OfFunction(nil), Config{}, nil)
	d.venue = replayVenue{outcomes: map[int32]run.Outcome{1: failure("timed out"), 2: failure("lost")}}
	if got := d.preemptInMain(found).Case.Schedule; len(got) != 1 || got[0].Visit != 2 {
		t.Errorf("it moved to %v, want visit 2", got)
	}
}

// shrunk shrinks a schedule of a function that fails under those that the test accepts.
func shrunk(schedule sim.Schedule, fails func(sim.Schedule) bool) sim.Schedule {
	failure := func(c scenario.Case) serve.Found {
		return serve.Found{Outcome: run.Outcome{Kind: report.Assertion, Preemptions: len(c.Schedule)}, Case: c}
	}
	first := failure(scenario.Case{Plan: run.Plan{Schedule: schedule}})
	sh := newServer(subject.OfFunction(nil), Config{}).newShrinker(first, time.Now().Add(time.Hour))
	sh.search = func(c scenario.Case, _ run.Effort) (serve.Found, int, error) {
		if !fails(c.Schedule) {
			return serve.Found{}, 1, nil
		}
		return failure(c), 1, nil
	}
	return sh.run().Case.Schedule
}

func TestHoldsShrinkToTheLeastTime(t *testing.T) {
	const ms = time.Millisecond
	for least, want := range map[time.Duration]time.Duration{0: 0, 7 * ms: 7 * ms, 12_345_678: 13 * ms} {
		long := sim.Schedule{{Departure: sim.Departure{Hold: true, Stall: 100*time.Millisecond - 1}}}
		got := shrunk(long, func(s sim.Schedule) bool { return len(s) == 1 && s[0].Stall >= least })
		if got[0].Stall != want {
			t.Errorf("a hold that needs %v lasts %v, want %v", least, got[0].Stall, want)
		}
	}
}

func TestOneHoldReplacesPreemptionsThatNeedEachOther(t *testing.T) {
	var long sim.Schedule
	for visit := range int32(100) {
		long = append(long, sim.Choice{Point: sim.Point{Visit: visit}, Departure: sim.Departure{To: 1}})
	}
	got := shrunk(long, func(s sim.Schedule) bool {
		return len(s) == len(long) || len(s) == 1 && s[0] == holdAt(long[10])
	})
	if len(got) != 1 {
		t.Errorf("%d choices are left", len(got))
	}
}

func TestRequestIsMadeAheadOnlyIfWorkersMayOverlap(t *testing.T) {
	for overlap, wantAhead := range map[bool]int{false: 0, true: 1} {
		d := newDriver(subject.OfFunction(nil), Config{Overlap: overlap}, nil)
		requests := 0
		result, wait := d.ahead(func() (reply, error) {
			requests++
			return reply{}, ErrOutOfTime
		})
		wait()
		if requests != wantAhead {
			t.Errorf("with Overlap %v, %d requests were made ahead", overlap, requests)
		}
		if _, err := result(); !errors.Is(err, ErrOutOfTime) || requests != 1 {
			t.Errorf("with Overlap %v, the result is %v after %d requests", overlap, err, requests)
		}
	}
}
