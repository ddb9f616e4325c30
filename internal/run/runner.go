package run

import (
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// A Body is what an execution runs.
type Body interface {
	Traits() Traits
	// Drive starts the goroutines and waits for them. It runs on the root.
	Drive(w World, plan *Plan)
	// Judge returns what was wrong with the execution that was driven last, or nil. It may run
	// executions of its own, with [Runner.Sequential].
	Judge(res *Result) (*Finding, error)
	// Describe writes the report of a finding, or returns an error if the fault is in the
	// set-up after all. It may be slow.
	Describe(f *Finding, res *Result) (*report.Failure, error)
	// Unfinished reports whether goroutines that it started were still there in the end.
	Unfinished() bool
	// Order lists the numbers of its calls as they started, if it has calls.
	Order() []int
}

// Traits say how to run a body.
type Traits struct {
	// Function says that it is one function, with no model: see sim.Config.
	Function bool
	// Test says that the function is a test, which may be of any length.
	Test bool
	// LeakAfter names what no goroutine may outlive, or is "" if any may.
	LeakAfter string
	// Twins is as in search.Options.
	Twins []int
}

// A Binder makes a body for a plan.
type Binder func(plan Plan) (Body, error)

// A Runner is a way to run executions.
type Runner interface {
	// Search runs a body again and again, starting with the plan's own schedule, until it fails or the effort is spent.
	Search(bind Binder, plan Plan, effort Effort) (Outcome, error)
	// Sequential runs drive in a world that makes no decisions, and returns the panic that ended it, if any.
	Sequential(config sim.Config, drive func(w World)) *sim.Panic
}

// An Effort bounds a search.
type Effort struct {
	Executions int
	Cost       int
	// Ticks, if set, is how often the clock may move in all, which is dear and seldom shows anything new.
	Ticks int
	// AtLeast is how many executions are run whatever they cost, if that is more than the usual few.
	AtLeast int
	// Bound is the most preemptions in a systematic schedule.
	Bound int
	// These are as in search.Options.
	Random, Exhaustive, Shallow bool
	Part, Parts, MaxFaults      int
	// Faults, if set, narrows the kinds that a search with a process for each execution injects.
	Faults sim.FaultKinds
	// NoSuspects spends nothing on suspecting data races in a long execution.
	NoSuspects bool
	// Deadline, if set, cuts the search short.
	Deadline time.Time

	// Want ignores failures of other kinds.
	Want report.Kind
	// Unsure takes a failure as it comes, without a patient execution to make sure of it.
	Unsure bool
}

// Wants reports whether a finding ends the search.
func (e *Effort) Wants(f *Finding) bool { return f != nil && (e.Want == "" || f.Kind == e.Want) }

// An Outcome is the result of a search, or of one execution. It survives JSON.
type Outcome struct {
	// Kind is the failure's, or "" if there was none. Message is what is known of it without
	// a trace, and may be empty.
	Kind    report.Kind
	Message string
	// Plan repeats the failure. After a pass it has only the pace.
	Plan        Plan `json:"-"`
	Preemptions int
	// Order is as the body gives it.
	Order []int
	// NeedsPatience says that only a patient execution can be sure of the failure.
	NeedsPatience bool
	// Failure is set by a replay, and on real threads.
	Failure *report.Failure
	// Nearby, which a replay sets, has its schedule with a preemption moved from a dependency to the main module.
	Nearby []sim.Schedule `json:",omitempty"`
	// Stacks says where the goroutines at fault were, for a failure that cannot be replayed.
	Stacks []string
	// Misfit says where the schedule stopped fitting, if it did.
	Misfit string
	// Earlier counts the executions that its process had run before the failure.
	Earlier int
	// WarmUpFailed says that a replay got no further than that.
	WarmUpFailed bool
	// Unsimulated is as in the execution's result.
	Unsimulated string

	// Complete says that the search covered all within its bound.
	Complete bool
	// Waited says that a goroutine stayed blocked, or that time had to pass.
	Waited bool
	// Conflicts is as in search.Search, and is valid until the next search.
	Conflicts []sim.Place `json:"-"`
}
