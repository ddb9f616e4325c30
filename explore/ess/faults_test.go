package ess_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/internal/testutil/esstest"
	"github.com/unravel-go/unravel/model/spec"
)

func load(t testing.TB, name string) *spec.Spec {
	t.Helper()
	return ess.MustLoad(t, esstest.Path(t, name))
}

func explored(t testing.TB, s *spec.Spec, newTarget func() ess.Target, opts ess.ExploreOptions) ess.ExploreResult {
	t.Helper()
	result, err := ess.Explore(s, newTarget, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// passes requires that a search finds nothing and reaches every outcome, unless -short has cut its work.
func passes(t *testing.T, subject explore.Subject, opts ...explore.Option) explore.Report {
	t.Helper()
	report := explore.Find(t, subject, append([]explore.Option{explore.Seed(1), explore.Scenarios(80)}, opts...)...)
	fallsShort := !testing.Short() && strings.Contains(report.String(), "never reached")
	if report.Failure != nil || fallsShort || strings.Contains(report.String(), "cannot judge") {
		t.Errorf("%v\n%v", report, report.Labels)
	}
	return report
}

func TestCorrectTargetsPass(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(plain)) {
		t.Run(name, func(t *testing.T) {
			s := load(t, name)
			t.Run("suite", func(t *testing.T) { ess.Run(t, s, with(name, "")) })
			t.Run("sequences", func(t *testing.T) {
				ess.AssertExplored(t, explored(t, s, with(name, ""), ess.ExploreOptions{}), ess.AssertOptions{})
			})
		})
	}
}

func TestCorrectTargetsPassConcurrently(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(plain)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			passes(t, ess.Subject(load(t, name), with(name, ""), ess.Inject()))
		})
	}
}

type fault struct {
	spec, name string
	calls      int
	says       string
}

var sequentialFaults = []fault{
	{"library", "lends a withdrawn book", 3, "gives wrong-state"},
	{"library", "keeps the borrower", 4, "borrower_id for Book#"},
	{"library", "writes although it refuses", 4, "borrower_id"},
	{"library", "shows withdrawn books as on loan", 3, "does not belong"},
	{"library", "ignores the token", 3, "the view lacks"},
	{"shelves", "keeps the old code", 3, "does not belong"},
	{"shelves", "clears one copy only", 4, "removed is 1"},
	{"shelves", "looks up the shelf before it checks the input", 1, "gives duplicated"},
	{"shelves", "lends a reference copy", 3, "gives not-loanable"},
	{"shelves", "reports another state", 3, `current is "Available"`},
	{"seat-cap", "counts all tenants together", 3, "gives added"},
	{"seat-cap", "allows one seat too many", 3, "gives trial-full"},
	{"seat-cap", "does not count paid seats", 3, "gives trial-full"},
	{"billing", "checks the state before the amount", 2, "gives rejected"},
	{"billing", "accepts an amount of zero", 1, "gives rejected"},
	{"billing", "cancels a paid invoice", 4, "gives wrong-state"},
	{"billing", "stops projecting", 3, "the view lacks"},
	{"set-effects", "skips a row", 4, "the view's"},
}

func TestSequentialFaultsAreCaughtAndShrunk(t *testing.T) {
	for _, f := range sequentialFaults {
		t.Run(f.name, func(t *testing.T) {
			s := load(t, f.spec)
			got := explored(t, s, with(f.spec, f.name), ess.ExploreOptions{}).Failure
			if got == nil || len(got.Trace) > f.calls || !strings.Contains(got.Message, f.says) || !got.ShrinkComplete {
				t.Fatalf("want %d calls and %q, got %v", f.calls, f.says, got)
			}
			again := explored(t, s, with(f.spec, f.name), ess.ExploreOptions{Seed: got.Seed})
			if again.Sequences != 1 || again.Failure == nil || again.Failure.Message != got.Message {
				t.Errorf("the seed replays as %v", again.Failure)
			}
		})
	}
}

var concurrentFaults = []fault{
	{"library", "checks a book, then lends it", 3, "gives wrong-state"},
	{"library", "checks a loan, then ends it", 4, "gives wrong-state"},
	{"library", "checks a book, then withdraws it", 3, "gives wrong-state"},
	{"library", "writes the borrower later", 4, "borrower_id"},
	{"library", "appends to an old list", 4, "Book#"},
	{"library", "shares the payload between clients", 2, "BookAdded.title"},
	{"library", "mints outside the lock", 2, "which another has"},
	{"shelves", "checks a code, then opens the shelf", 2, "gives already-open"},
	{"shelves", "checks a code, then renames", 4, "Shelf"},
	{"shelves", "writes back a copy that it read earlier", 4, "LendCopy"},
	{"seat-cap", "checks the cap, then inserts", 3, "gives trial-full"},
	{"billing", "checks an invoice, then settles it", 4, "gives wrong-state"},
}

func TestConcurrentFaultsAreCaughtAndShrunk(t *testing.T) {
	for _, f := range concurrentFaults {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel() // or each worker would run the rows before its own
			s := load(t, f.spec)
			got := explore.Find(t, ess.Subject(s, with(f.spec, f.name))).Failure
			if got == nil || got.Kind != explore.NotLinearizable || got.Calls > f.calls || got.Preemptions != 1 ||
				!strings.Contains(got.Text, f.says) {
				t.Fatalf("want %d calls and %q, got %v", f.calls, f.says, got)
			}
			if alone := explored(t, s, with(f.spec, f.name), ess.ExploreOptions{Seeds: 20}).Failure; alone != nil {
				t.Errorf("it also fails without concurrency: %v", alone)
			}
		})
	}
}

// A toolshed counts a holder's loans, and lends a moment later.
type toolshed struct {
	base
	holders map[ess.Node]ess.Node
	loans   map[ess.Node]int
}

func (s *toolshed) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, holder := r.Input["tool_id"], r.Input["holder"]
	held, exists := s.holders[id]
	switch command := short(r.Command); {
	case command == "Buy":
		id = s.mint()
		s.holders[id] = nil
		return s.accept("bought", "Bought", object{"tool_id": id})
	case command != "Lend":
		return ess.CommandResult{}, ess.ErrUnsupported
	case !exists || held != nil:
		return s.refuse("out", "No")
	case s.loans[holder] >= 10:
		return s.refuse("at-limit", "No")
	}
	s.holders[id] = holder
	s.gap("counts later")
	s.loans[holder]++
	return ess.CommandResult{Outcome: "lent"}, nil
}

func TestRacePastALimitOfManyRows(t *testing.T) {
	f := explore.Find(t, ess.Subject(load(t, "loans"), func() ess.Target {
		return &toolshed{base{domain: "loans.core.", fault: "counts later"}, map[ess.Node]ess.Node{},
			map[ess.Node]int{}}
	})).Failure
	if f == nil || f.Calls != 2*11 || !strings.Contains(f.Text, "gives at-limit") {
		t.Errorf("got %v", f)
	}
}
