package explore

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/driver"
	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/saved"
)

// A Kind is the rule that an execution broke.
type Kind string

// The kinds of failure.
const (
	// NotLinearizable means that no order of the calls is legal in the model.
	NotLinearizable = Kind(report.NotLinearizable)
	// DataRace means that two goroutines stood before conflicting accesses at
	// the same moment, at least one of them plain.
	DataRace = Kind(report.DataRace)
	// Deadlock means that a call never returned although the model would let
	// it, or that a [Func] never ended.
	Deadlock = Kind(report.Deadlock)
	// Livelock is like Deadlock, but goroutines ran on without progress.
	Livelock = Kind(report.Livelock)
	// Panic is a panic in any goroutine, or a fatal error.
	Panic = Kind(report.Panic)
	// Leak means that goroutines remained after the clean-up, or after a Func
	// returned, once time had run on.
	Leak = Kind(report.Leak)
	// Invariant means that the subject's invariant returned an error.
	Invariant = Kind(report.Invariant)
	// Assertion means that a [T] was failed, or that a call or a clean-up
	// returned an error that it should not.
	Assertion = Kind(report.Assertion)
)

// A Report is the result of a check.
type Report struct {
	// Failure is nil for a pass.
	Failure *Failure
	// Executions and Scenarios count those that were checked, up to the failure.
	Executions, Scenarios int
	// Seed repeats the check, as -rapid.seed.
	Seed uint64
	// SearchTime is the CPU time of the search, summed over its workers, and
	// ShrinkTime the time that it then took to confirm, shrink and describe the failure.
	SearchTime, ShrinkTime time.Duration
	// Notes says what a pass covers and what it leaves out.
	Notes []string
	// Labels counts those of [Calls], over all executions.
	Labels map[string]int
}

// String describes the failure, or what the pass covered.
func (r Report) String() string {
	if r.Failure != nil {
		return r.Failure.String()
	}
	passed := fmt.Sprintf("passed %s of %s (-rapid.seed=%d)", report.Count(r.Executions, "execution"), report.Count(r.Scenarios, "scenario"), r.Seed)
	return strings.Join(append([]string{passed}, r.Notes...), "\n")
}

// A Failure is an execution that broke a rule, shrunk.
type Failure struct {
	Kind Kind
	// Message says in one line what was wrong.
	Message string
	// Calls and Preemptions give its size.
	Calls, Preemptions int
	// Text is the whole report: the verdict, the interleaving, and how to replay it.
	Text string
	// Regression is the source of a test that runs this failure with [Replay].
	// It is empty if the failure came from one.
	Regression string
}

// String returns f.Text.
func (f *Failure) String() string { return f.Text }

func savedFailures(id checkID) ([]saved.Failure, error) {
	failures, err := saved.List(instrument.Dir, id.Test, id.Number)
	// The flag may as well name a file of rapid's own, for another test.
	if path := rapidFlag[string]("failfile"); filepath.Ext(path) == ".json" && err == nil {
		var named saved.Failure
		if named, err = saved.Read(instrument.Dir, path); named.Check == id.Number {
			failures = slices.Insert(failures, 0, named)
		}
	}
	return failures, err
}

func newReport(id checkID, program engine.Program, config driver.Config, result driver.Result, save bool) Report {
	r := Report{Executions: result.Executions, Scenarios: result.Scenarios, Seed: config.Seed, SearchTime: result.Time, ShrinkTime: result.Shrinking}
	r.Labels = result.Labels
	if f := result.Failure; f != nil {
		r.Failure = &Failure{Kind: Kind(f.Kind), Message: f.Message, Calls: f.Calls, Preemptions: f.Preemptions}
		r.Failure.Text = f.String() + "\n" + footer(id, config, result, save && !rapidFlag[bool]("nofailfile"))
		if config.Only == nil {
			r.Failure.Regression = regressionTest(id, result.Record)
		}
		return r
	}
	if config.Only != nil {
		r.Notes = append([]string{"only the scenario given to Replay was searched"}, result.Notes...)
		return r
	}
	if result.Contended == 0 {
		r.Notes = append(r.Notes, "no concurrency was exercised: no two goroutines were ever runnable at once")
	}
	if config.Exhaustive {
		covered := "each scenario"
		if result.Complete < result.Scenarios {
			covered = fmt.Sprintf("only %d of the scenarios; the rest ran out of time, or were too long to analyse", result.Complete)
		}
		r.Notes = append(r.Notes, fmt.Sprintf("covered every schedule with up to %s of %s", report.Count(config.Bound, "preemption"), covered))
	}
	for _, kind := range config.Ignore {
		r.Notes = append(r.Notes, "set aside: "+string(kind))
	}
	var never []string
	for _, call := range program.Alphabet() {
		if !slices.Contains(result.Called, call.Method) {
			never = append(never, call.Method)
		}
	}
	if len(never) > 0 {
		r.Notes = append(r.Notes, "never came to be called: "+strings.Join(never, ", "))
	}
	r.Notes = slices.Concat(r.Notes, program.Notes(), result.Notes)
	return r
}

// footer saves the failure if it should, and says how to see it again.
func footer(id checkID, config driver.Config, result driver.Result, save bool) string {
	f, record := result.Failure, result.Record
	if config.Only != nil {
		return "replay: " + report.GoTest(id.Test, instrument.RelativePackage())
	}
	var b strings.Builder
	fmt.Fprintf(&b, "found in %s", report.Count(record.Executions, "execution"))
	switch {
	case config.Whole:
	case f.Calls < record.Calls:
		fmt.Fprintf(&b, "; shrunk from %d calls to %d", record.Calls, f.Calls)
	default:
		b.WriteString("; " + report.Count(f.Calls, "call"))
	}
	if config.Stress {
		b.WriteString(", on real threads\n")
	} else {
		fmt.Fprintf(&b, ", with %s\n", report.Count(f.Preemptions, "preemption"))
	}
	if record.Check = id.Number; save && (record.Path == "" || result.Changed) {
		if err := record.Write(instrument.Dir, id.Test); err != nil {
			fmt.Fprintf(&b, "not saved: %v\n", err)
			record.Path = ""
		}
	}
	flags := ""
	if record.Path != "" {
		fmt.Fprintf(&b, "saved to %s; it runs first from now on\n", filepath.ToSlash(record.Path))
	} else if config.Seed != 0 {
		if flags = fmt.Sprintf(" -rapid.seed=%d", config.Seed); config.Scenarios > 0 {
			flags += fmt.Sprintf(" -rapid.checks=%d", config.Scenarios)
		}
	}
	b.WriteString("replay: " + report.GoTest(id.Test, instrument.RelativePackage()) + flags)
	return b.String()
}
