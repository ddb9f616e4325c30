package executor

import (
	"context"
	"fmt"
	"strings"
)

// CheckCount is how many checks [RunAll] runs.
const CheckCount = 7

// RunAll runs every check, each on executors of its own, and does not stop at a
// failure. Give ctx a deadline: it is what ends a hung executor, and the checks
// after that one fail as not run.
func RunAll[S, C any](ctx context.Context, f Factory[S, C]) Report {
	return Report{Outcomes: []Outcome{
		staleRevision(ctx, f),
		reportedRevision(ctx, f),
		repeatedKey(ctx, f),
		mismatchedKey(ctx, f),
		allOrNothing(ctx, f),
		interruptedBatch(ctx, f),
		refusedCommand(ctx, f),
	}}
}

// A Report is what [RunAll] concluded.
type Report struct {
	Outcomes []Outcome // one for each check, in order
}

// An Outcome is what one check concluded.
type Outcome struct {
	Check   string
	Failure *Failure // nil if the check passed
}

func (o Outcome) err() error {
	if o.Failure == nil {
		return nil
	}
	return o.Failure
}

// A Failure is a rule of the contract that an executor broke. Its text holds no
// case data.
type Failure struct {
	Check  string
	Detail string

	cause func() error // a function, which no verb of package fmt looks into
}

func (f *Failure) Error() string { return f.Check + ": " + f.Detail }

// Unwrap returns the error that ended the check, if one did. It is there for
// debugging, and may hold case data.
func (f *Failure) Unwrap() error {
	if f.cause == nil {
		return nil
	}
	return f.cause()
}

// Passed reports whether every check ran and passed.
func (r Report) Passed() bool { return len(r.Outcomes) > 0 && r.Err() == nil }

// Failures returns the failures, in the order of the checks.
func (r Report) Failures() []*Failure {
	var failures []*Failure
	for _, o := range r.Outcomes {
		if o.Failure != nil {
			failures = append(failures, o.Failure)
		}
	}
	return failures
}

// FailedChecks returns the names of the checks that failed.
func (r Report) FailedChecks() []string {
	var names []string
	for _, f := range r.Failures() {
		names = append(names, f.Check)
	}
	return names
}

// Err returns the first failure, or nil.
func (r Report) Err() error {
	if failures := r.Failures(); len(failures) > 0 {
		return failures[0]
	}
	return nil
}

// String returns a line with the count, and one for each check.
func (r Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "executor contract: %d of %d checks passed", len(r.Outcomes)-len(r.Failures()), len(r.Outcomes))
	for _, o := range r.Outcomes {
		if o.Failure == nil {
			fmt.Fprintf(&b, "\nok    %s", o.Check)
		} else {
			fmt.Fprintf(&b, "\nFAIL  %v", o.Failure)
		}
	}
	return b.String()
}
