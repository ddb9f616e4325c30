package ess_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
)

// A spy is a test that keeps what it is told.
type spy struct {
	testing.TB
	errors string
}

func (*spy) Helper()                             {}
func (*spy) Logf(string, ...any)                 {}
func (s *spy) Error(args ...any)                 { s.errors += fmt.Sprintln(args...) }
func (s *spy) Errorf(format string, args ...any) { s.Error(fmt.Sprintf(format, args...)) }

func complaints(result ess.ExploreResult, opts ess.AssertOptions) string {
	var s spy
	ess.AssertExplored(&s, result, opts)
	return s.errors
}

var few = ess.ExploreOptions{Seeds: 20}

func TestExternalOutcomesAreReached(t *testing.T) {
	s := load(t, "billing")
	result := explored(t, s, with("billing", ""), few)
	want := ess.ExternalReach{Outcome: "billing.email.SendEmail/failed",
		Cause: "the provider rejects the recipient address", Reach: "reached"}
	if !slices.Contains(result.Reached, "billing.email.SendEmail/sent") ||
		!slices.Equal(result.External, []ess.ExternalReach{want}) {
		t.Errorf("reached %v and %v", result.Reached, result.External)
	}
	result = explored(t, s, func() ess.Target { return unforceable{newBilling("")} }, few)
	if result.External[0].Reach != "unarrangeable" || complaints(result, ess.AssertOptions{}) == "" ||
		complaints(result, ess.AssertOptions{AllowExcluded: true}) != "" {
		t.Errorf("without forcing: %+v", result)
	}
}

type unforceable struct{ ess.Target }

func (unforceable) ConfigureExternalOutcome(ess.ExternalOutcomeControl) error {
	return ess.ErrUnsupported
}

func TestDecliningInOneStateLeavesTheOthersTested(t *testing.T) {
	result := explored(t, load(t, "library"), with("library", "declines to withdraw a loan"), few)
	if len(result.Refused) != 1 || result.Refused[0].State != "OnLoan" || result.Refused[0].Count < 2 ||
		len(result.Unreached)+len(result.ExcludedOutcomes) > 0 {
		t.Fatalf("got %+v", result)
	}
	if got := complaints(result, ess.AssertOptions{}); !strings.Contains(got, "WithdrawBook in state OnLoan") ||
		!strings.Contains(got, "loans are kept elsewhere") {
		t.Errorf("the assertion says %q", got)
	}
}

func TestRestarts(t *testing.T) {
	s, opts := load(t, "library"), ess.ExploreOptions{Seeds: 5, RestartEvery: 7}
	if result := explored(t, s, with("library", ""), opts); result.Failure != nil || result.Restarts.Performed != 5*8 {
		t.Errorf("got %+v and %v", result.Restarts, result.Failure)
	}
	f := explored(t, s, with("library", "forgets its counter at a restart"), opts).Failure
	if f == nil || len(f.Trace) != 3 || f.Trace[1] != "restart" || !strings.Contains(f.Message, "which another has") {
		t.Errorf("got %v", f)
	}
	result := explored(t, s, func() ess.Target {
		return bare{newLibrary("")}
	}, ess.ExploreOptions{Seeds: 20, RestartEvery: 7})
	if got := complaints(result, ess.AssertOptions{AllowExcluded: true}); !strings.Contains(got,
		"does not implement ess.RestartTarget") {
		t.Errorf("the assertion says %q", got)
	}
}

func TestUnreachedOutcomesFail(t *testing.T) {
	result := explored(t, load(t, "library"), with("library", ""), ess.ExploreOptions{Seeds: 1, Steps: 1})
	if got := complaints(result, ess.AssertOptions{AllowExcluded: true}); !strings.Contains(got, "never reached") {
		t.Errorf("the assertion says %q", got)
	}
}

func TestUnjudgedSequencesFail(t *testing.T) {
	result := ess.ExploreResult{Executed: 1, Undetermined: []string{"sequence 1"}}
	if got := complaints(result, ess.AssertOptions{AllowExcluded: true}); !strings.Contains(got,
		"could not be judged") {
		t.Errorf("the assertion says %q", got)
	}
}

func TestPagesAreChecked(t *testing.T) {
	s := load(t, "reports")
	if f := explored(t, s, mirrorOf(s, "counts pages from 0"), few).Failure; f == nil ||
		!strings.Contains(f.Message, "the page has") {
		t.Errorf("got %v", f)
	}
}

// A holder notes the instants that it is told to hold.
type holder struct {
	ess.Target
	held *[]string
}

func (h holder) HoldNow(hold ess.NowHold) error {
	*h.held = append(*h.held, hold.Instant)
	return nil
}

func TestNowIsHeld(t *testing.T) {
	s, held := load(t, "forms"), []string{}
	newMirror := mirrorOf(s, "")
	result := explored(t, s, func() ess.Target { return holder{newMirror(), &held} }, ess.ExploreOptions{Seeds: 1})
	if result.Failure != nil || len(held) != result.Executed ||
		time.Since(must(time.Parse(time.RFC3339, held[0]))) > time.Minute {
		t.Errorf("held %v: %v", held, result.Failure)
	}
}

// A flaky target gives some of its answers an error, before or after it acts.
type flaky struct {
	ess.Target
	err error
}

func (f flaky) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	if short(r.Command) == "WithdrawBook" {
		return ess.CommandResult{}, f.err
	}
	result, err := f.Target.ExecuteCommand(r)
	if r.Input["title"] == "b" || short(r.Command) == "ReturnBook" {
		return ess.CommandResult{}, f.err
	}
	return result, err
}

func TestErrors(t *testing.T) {
	s := load(t, "library")
	timingOut := func() ess.Target { return flaky{newLibrary(""), ess.ErrIndeterminate} }
	if r := explore.Find(t, ess.Subject(s, timingOut), explore.Scenarios(100), explore.Seed(1)); r.Failure != nil ||
		r.Labels["indeterminate"] == 0 ||
		!strings.Contains(r.String(), "never reached: library.lending.ReturnBook/returned") {
		t.Errorf("commands that may have happened: %v", r)
	}
	broken := func() ess.Target { return flaky{newLibrary(""), errors.New("disk full")} }
	if f := explored(t, s, broken, few).Failure; f == nil || f.Message != "the target failed: disk full" ||
		len(f.Trace) > 2 {
		t.Errorf("an ordinary error: %v", f)
	}
	if _, err := ess.Explore(s, func() ess.Target { return nil }, few); err == nil {
		t.Error("a nil target was accepted")
	}
	if _, err := ess.ExploreConcurrent(s, broken, ess.ConcurrentOptions{Clients: 1}); err == nil ||
		!strings.Contains(err.Error(), "two clients") {
		t.Errorf("one client: %v", err)
	}
}

type declining struct{ base }

func (*declining) ExecuteCommand(ess.CommandRequest) (ess.CommandResult, error) {
	return ess.CommandResult{}, ess.ErrUnsupported
}

func TestTargetThatSupportsNothingDoesNotPass(t *testing.T) {
	s, newTarget := load(t, "reports"), func() ess.Target { return &declining{} }
	if got := complaints(explored(t, s, newTarget, few), ess.AssertOptions{AllowExcluded: true}); !strings.Contains(got,
		"no command was executed") {
		t.Errorf("the assertion says %q", got)
	}
	if _, err := ess.ExploreConcurrent(s, newTarget, ess.ConcurrentOptions{Seeds: 3,
		AllowExcluded: true}); err == nil || !strings.Contains(err.Error(), "nothing was checked") {
		t.Errorf("got %v", err)
	}
}

type viewless struct{ ess.Target }

func (viewless) QueryView(ess.ViewRequest) (ess.ViewResult, error) {
	return ess.ViewResult{}, ess.ErrUnsupported
}

func TestAPassNamesTheViewsThatItCouldNotRead(t *testing.T) {
	report := passes(t, ess.Subject(load(t, "stock"), func() ess.Target { return viewless{stockWith("")()} }))
	if !strings.Contains(report.String(), "not checked: unsupported stock.core.Worth") {
		t.Errorf("got %v", report)
	}
}

func TestRetriesTakeEffectOnce(t *testing.T) {
	s := load(t, "accounts")
	f := explore.Find(t, ess.Subject(s, mirrorOf(s, "retains nothing"), ess.Inject())).Failure
	if f == nil || f.Calls > 3 || !strings.Contains(f.Text, "took effect again") {
		t.Errorf("got %v", f)
	}
}

func TestLinearizableViewsOnRequest(t *testing.T) {
	f := explore.Find(t, ess.Subject(load(t, "billing"), with("billing", ""), ess.LinearizableViews())).Failure
	if f == nil || f.Calls != 2 || !strings.Contains(f.Text, "InvoiceById() = []") {
		t.Errorf("got %v", f)
	}
}

type leaky struct{ ess.Target }

func (leaky) BeginScenario(ess.ScenarioContext) error {
	go func() { select {} }()
	return nil
}

func TestLeaks(t *testing.T) {
	f := explore.Find(t, ess.Subject(load(t, "seat-cap"), func() ess.Target { return leaky{newSeats("")} })).Failure
	if f == nil || f.Kind != explore.Leak {
		t.Errorf("got %v", f)
	}
}

// halves counts the seats when a command is invoked, and adds one when it completes.
type halves struct{ *seats }

type pending struct {
	*seats
	request ess.CommandRequest
	held    int
}

func (h halves) InvokeCommand(r ess.CommandRequest) ess.PendingCommand {
	h.mu.Lock()
	defer h.mu.Unlock()
	return pending{h.seats, r, h.held[text(r.Input["tenant"])]}
}

func (p pending) Complete() (ess.CommandResult, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held >= 2 && p.request.Input["plan"] == "trial" {
		return p.refuse("trial-full", "TrialFull")
	}
	p.seats.held[text(p.request.Input["tenant"])]++
	return p.accept("added", "SeatAdded", object{"seat_id": p.mint()})
}

func TestExploreConcurrent(t *testing.T) {
	s := load(t, "seat-cap")
	for name, test := range map[string]testing.TB{"real threads": nil, "scheduler": t} {
		if test == nil && explore.InWorker() {
			continue
		}
		opts := ess.ConcurrentOptions{T: test, Seeds: 30, Inject: true}
		good, err := ess.ExploreConcurrent(s, with("seat-cap", ""), opts)
		if err != nil || ess.CheckConcurrent(good) != nil || good.Linearizable < 30 ||
			good.Injected["lost answer"] == 0 || len(good.Reached) != 2 {
			t.Errorf("%s: got %+v and %v", name, good, err)
		}
		opts.Out, opts.Seeds = t.TempDir(), 0
		bad, err := ess.ExploreConcurrent(s, func() ess.Target { return halves{newSeats("").(*seats)} }, opts)
		if err != nil || bad.Violations != 1 ||
			!strings.Contains(fmt.Sprint(ess.CheckConcurrent(bad)), "gives trial-full") {
			t.Fatalf("%s: got %+v and %v", name, bad, err)
		}
		if saved, err := os.ReadFile(bad.Failure.History); err != nil || string(saved) != bad.Failure.Report {
			t.Errorf("%s: saved %q: %v", name, saved, err)
		}
	}
}
