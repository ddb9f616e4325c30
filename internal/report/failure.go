// Package report describes a failure, in a form that can be sent between
// processes and written as text.
package report

import "time"

// A Kind is the rule that an execution broke.
type Kind string

// The kinds of failure.
const (
	NotLinearizable Kind = "not linearizable"
	DataRace        Kind = "data race"
	Deadlock        Kind = "deadlock"
	Livelock        Kind = "livelock"
	Panic           Kind = "panic"
	Leak            Kind = "leak"
	Invariant       Kind = "invariant"
	Assertion       Kind = "assertion"
)

// Stuck reports whether the failure is that something did not happen.
func (k Kind) Stuck() bool { return k == Deadlock || k == Livelock || k == Leak }

// A Failure is an execution that broke a rule.
type Failure struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	// Cause explains the goroutines that are stuck, if the failure is that.
	Cause []Clause `json:"cause,omitempty"`
	// Columns names the goroutines of Rows, which run down in time.
	Columns []string `json:"columns,omitempty"`
	Rows    []Row    `json:"rows,omitempty"`
	// Details are paragraphs that follow the rows.
	Details []string `json:"details,omitempty"`
	// Timeline has at most the last step if the execution took its process down.
	Timeline *Timeline `json:"timeline,omitempty"`

	Calls       int `json:"calls"`
	Preemptions int `json:"preemptions"`
	Faults      int `json:"faults,omitempty"`
	// HasNodes says that the execution started some, and so cannot be run in plain Go.
	HasNodes bool `json:"hasNodes,omitempty"`
	// AwaitsAdvice says that the subject may have advice to add, which has not been asked for.
	AwaitsAdvice bool `json:"awaitsAdvice,omitempty"`
}

// A Clause is a statement about a place in the source.
type Clause struct {
	Text string `json:"text"`
	// Stack has the user's frames, innermost first.
	Stack []Place `json:"stack,omitempty"`
	// Aside says that it adds to the clause before it, and that its text names its place.
	Aside bool `json:"aside,omitempty"`
}

// A Role says what a row shows.
type Role string

// The roles of a row.
const (
	CallRow   Role = "call"   // a call, or the return of one that was interrupted
	StepRow   Role = "step"   // steps within a call
	SwitchRow Role = "switch" // why a goroutine stopped
	ClockRow  Role = "clock"  // time passing
	RuleRow   Role = "rule"   // the edge of the concurrent part
)

// A Row is a line of the interleaving.
type Row struct {
	Role   Role   `json:"role"`
	Column int    `json:"column"`
	Text   string `json:"text,omitempty"`
	// Place is where in the user's source it happened.
	Place Place `json:"place,omitzero"`
	// Note follows the place, and says what it is part of.
	Note string `json:"note,omitempty"`
	// Time is virtual, from the start of the execution.
	Time time.Duration `json:"time,omitempty"`
	// Mark points out what is wrong with it.
	Mark string `json:"mark,omitempty"`
}

func (r *Row) hasColumn() bool { return r.Role != ClockRow && r.Role != RuleRow }
