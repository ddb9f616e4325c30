package explore

import (
	"fmt"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/report"
)

// A Report is the result of a check.
type Report struct {
	// Failure is nil for a pass.
	Failure *Failure
	// Executions and Scenarios count those that were checked, up to the failure.
	Executions, Scenarios int
	// Among the executions, Unjudged counts those whose results could not be held to the model,
	// OutOfSteps those that [MaxSteps] ended while livelocks are ignored, and OutOfTime those
	// in which timers were still keeping a function going. Notes has the reasons. A check
	// ends with an error if that leaves less than one execution in twenty.
	Unjudged, OutOfSteps, OutOfTime int
	// Seed repeats the check, as -rapid.seed.
	Seed uint64
	// SearchTime is the CPU time of the search, summed over its workers, and
	// ShrinkTime the time that it then took to confirm, shrink and describe the failure.
	SearchTime, ShrinkTime time.Duration
	// Notes says what a pass covers and what it leaves out.
	Notes []string
	// Labels counts those of [Calls], over all executions.
	Labels map[string]int

	// These are for [Test], and as in check.Result.
	skipped, unsimulated string
	always               bool
}

// String describes the failure, or what the pass covered.
func (r Report) String() string {
	if r.Failure != nil {
		return r.Failure.String()
	}
	judged := r.Executions - r.Unjudged - r.OutOfSteps - r.OutOfTime
	passed := fmt.Sprintf("passed %s of %s", report.Count(judged, "execution"), report.Count(r.Scenarios, "scenario"))
	if judged < r.Executions {
		passed += fmt.Sprintf(", and %d more showed nothing", r.Executions-judged)
	}
	passed += fmt.Sprintf(" (-rapid.seed=%d)", r.Seed)
	return strings.Join(append([]string{passed}, r.Notes...), "\n")
}

// A Failure is an execution that broke a rule, shrunk.
type Failure struct {
	Kind Kind
	// Message says in one line what was wrong.
	Message string
	// Calls, Preemptions and Faults give its size. The faults are those of [Inject].
	Calls, Preemptions, Faults int
	// Text is the whole report: the verdict, the interleaving, and how to replay it.
	Text string
	// Regression is the source of a test that runs this failure with [Replay].
	// It is empty if the failure came from one.
	Regression string
}

// String returns f.Text.
func (f *Failure) String() string { return f.Text }

func (c *preparedCheck) newReport(result check.Result, save bool) Report {
	r := Report{
		Executions: result.Executions, Scenarios: result.Scenarios, Seed: c.config.Seed,
		skipped: result.Skipped, unsimulated: result.Unsimulated, always: result.Always,
		Unjudged: result.AllUnjudged(), OutOfSteps: result.OutOfSteps, OutOfTime: result.OutOfTime,
		SearchTime: result.Time, ShrinkTime: result.Shrinking, Notes: result.Notes, Labels: result.Labels,
	}
	if f := result.Failure; f != nil {
		r.Failure = &Failure{Kind: Kind(f.Kind), Message: f.Message, Calls: f.Calls, Preemptions: f.Preemptions}
		r.Failure.Faults = f.Faults
		r.Failure.Text = f.String() + "\n" + c.footer(result, save)
		if c.config.Only == nil {
			r.Failure.Regression = regressionTest(c.id, result.Record)
		}
	}
	return r
}
