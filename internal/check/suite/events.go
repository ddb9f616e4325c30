package suite

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unravel-go/unravel/internal/report"
)

// An Output is told what happens. Its methods may be called at once from several goroutines.
type Output interface {
	// Expect says that so many more tests are to come.
	Expect(tests int)
	Test(TestEvent)
	Package(PackageEvent)
}

// A Status says how far a test or a package has come.
type Status string

// The statuses, spelled as go test's events do.
const (
	Started Status = "run"
	Passed  Status = "pass"
	Failed  Status = "fail"
	Skipped Status = "skip"
)

// A Cause says why a test was not explored.
type Cause string

// The causes. Each follows a number in the summary.
const (
	SkipsItself     Cause = "by the test itself"
	NotSimulated    Cause = "for what is not simulated"
	OnlyInPlainGo   Cause = "passing only in plain Go"
	NeedsOtherTests Cause = "relying on earlier tests"
	NotAlone        Cause = "unable to run alone"
	BeyondControl   Cause = "beyond the scheduler's control"
	Interrupted     Cause = "interrupted"
)

// A TestEvent says that a test has started or ended.
type TestEvent struct {
	Package, Test string
	Status        Status
	Cause         Cause
	// Text is the report of a failure, or says what a pass covered or why there was none.
	Text       string
	Executions int
	// Sequential says that nothing in it is concurrent.
	Sequential bool
	Elapsed    time.Duration
}

// A PackageEvent says that a package has started or ended. One that is skipped has no test files.
type PackageEvent struct {
	Package string
	Status  Status
	// Problem is what went wrong outside its tests, and Unbuilt says that this was the build.
	Problem string
	Unbuilt bool
	// NoTests says that none was selected.
	NoTests bool
	Elapsed time.Duration
}

// A Summary counts the tests of a run.
type Summary struct {
	Interrupted bool

	mu sync.Mutex
	// once counts the tests among the explored in which nothing is concurrent.
	explored, once, executions int
	failed                     []TestEvent
	skipped                    map[Cause]int
	// broken counts the packages that went wrong outside their tests.
	broken int
}

func (s *Summary) add(e TestEvent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e.Status {
	case Passed:
		s.explored++
		s.executions += e.Executions
		if e.Sequential {
			s.once++
		}
	case Failed:
		s.failed = append(s.failed, e)
		if e.Executions > 0 { // and it did not fail in plain Go
			s.explored++
			s.executions += e.Executions
		}
	case Skipped:
		if s.skipped == nil {
			s.skipped = map[Cause]int{}
		}
		s.skipped[e.Cause]++
	}
}

func (s *Summary) addBroken() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.broken++
}

// Passed reports whether the run came to its end with no failure.
func (s *Summary) Passed() bool { return len(s.failed) == 0 && s.broken == 0 && !s.Interrupted }

// String says how many tests were explored, failed and were skipped.
func (s *Summary) String() string {
	text := fmt.Sprintf("explored %s in %s", report.Count(s.explored, "test"), report.Count(s.executions, "execution"))
	if s.once > 0 {
		text += fmt.Sprintf(" (%d with nothing concurrent)", s.once)
	}
	text += fmt.Sprintf("; %d failed", len(s.failed))
	var causes []string
	skipped := 0
	for _, cause := range slices.Sorted(maps.Keys(s.skipped)) {
		causes = append(causes, fmt.Sprintf("%d %s", s.skipped[cause], cause))
		skipped += s.skipped[cause]
	}
	text += fmt.Sprintf("; %d skipped", skipped)
	if skipped > 0 {
		text += ": " + strings.Join(causes, ", ")
	}
	if s.Interrupted {
		text += "; the run was interrupted"
	}
	return text
}
