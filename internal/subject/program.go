package subject

import (
	"iter"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A Program is a subject that takes calls, and whose set-up has been checked.
type Program interface {
	Outline() Outline
	// Draw draws a case, but not its schedule. Size is from 0 to MaxSize.
	Draw(t *rapid.T, env *Env, size int) scenario.Case
	// Simpler yields variants of a scenario that have simpler arguments.
	Simpler(s scenario.Scenario) iter.Seq[scenario.Scenario]
	// Bind prepares a case to be run many times.
	Bind(c scenario.Case, env *Env) (Script, error)
}

// An Outline is what is known of a program without running it.
type Outline struct {
	// Function says that the subject is one function, which takes no calls.
	Function bool
	// Test says that it is a test, which was not written for the scheduler.
	Test bool
	// OwnModel says that the subject is its own model, and so no real service.
	OwnModel bool
	// Methods names those that scenarios call.
	Methods []string
	// Alphabet lists plain calls that shrinking may put in place of others.
	Alphabet []scenario.Call
	// First has the scenarios to search before any is drawn.
	First []scenario.Scenario
	// Goals lists the labels that a search should see.
	Goals []string
	// Notes lists what a pass does not cover.
	Notes []string
}

// MaxSize is the size of the largest scenarios, which may fill the subject first.
const MaxSize = 6

// A Script is a scenario, bound to a program. Calls go by their numbers. The
// methods that run the subject's code are called muted, and unmute around it.
type Script interface {
	Traits() Traits
	// New makes a fresh instance of the subject.
	New(w World) (Instance, error)
	// Describe writes a call and its arguments.
	Describe(call int) string
	// Judge returns what is wrong with a history, or nil. It may run
	// executions of its own.
	Judge(h *History, inst Instance) (*Finding, error)
	// Explain completes a finding of Judge for a report, or returns an error
	// if the fault is in the set-up after all. It may be slow.
	Explain(f *Finding, h *History, inst Instance) error
}

// Traits say how to run a script.
type Traits struct {
	Invariant bool
	// Cleanup says that there is a clean-up, after which no goroutine may remain.
	Cleanup bool
	// MayBlock says that a call that never returns can be legal.
	MayBlock bool
	// AllowsForFaults says that the model's verdict holds for results that follow a fault.
	AllowsForFaults bool
	// DescribePanic writes the value of a panic. Nil means fmt.Sprint.
	DescribePanic func(value any) string
}

// A Violation is an error with which a clean-up reports a broken invariant, one
// that can be judged only once the subject has stopped.
type Violation string

func (v Violation) Error() string { return string(v) }

// An Instance is the subject in one execution.
type Instance interface {
	// Skip reports whether to leave a call out, as things stand.
	Skip(call int) bool
	// Do makes a call and keeps its result. An error fails the execution.
	Do(call int) error
	// Returned is called once the return of a call has its stamp.
	Returned(call int)
	// Result writes a call that has returned, with its result.
	Result(call int) string
	Invariant() error
	// Unblock lets go of whatever the scenario holds, or holds back.
	Unblock()
	Cleanup() error
}

// A Subscriber is an [Instance] whose calls may return channels.
type Subscriber interface {
	// HasChannels reports whether any has.
	HasChannels() bool
	// Drain receives from them for as long as any has more at once, and reports whether any had.
	Drain() bool
}

// A Finding is a broken rule.
type Finding = run.Finding

// A World runs the goroutines of one execution.
type World = run.World

// An Accountant is a [Script] that can give its model's side of the history that
// it has just explained as not linearizable. Calls go by their numbers.
type Accountant interface {
	Account() report.Account
}
