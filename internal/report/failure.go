// Package report describes a failure, in a form that can be sent between
// processes and written as text.
package report

import (
	"fmt"
	"slices"
)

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
	// Columns names the goroutines of Rows, which run down in time.
	Columns []string `json:"columns,omitempty"`
	Rows    []Row    `json:"rows,omitempty"`
	// Details are paragraphs that follow the rows.
	Details []string `json:"details,omitempty"`
	// Timeline has at most the last step if the execution took its process down.
	Timeline *Timeline `json:"timeline,omitempty"`

	Calls       int `json:"calls"`
	Preemptions int `json:"preemptions"`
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
	// Mark points out what is wrong with it.
	Mark string `json:"mark,omitempty"`
}

// Fold replaces rows that only repeat those before them, as a ticker's or a spin
// loop's do, by a row that says so.
func Fold(rows []Row) []Row {
	const maxPeriod = 16
	var folded []Row
	for len(rows) > 0 {
		length, repeats := 1, 0
		for period := 1; period <= maxPeriod && repeats < 2; period++ {
			for length, repeats = period, 0; (repeats+2)*period <= len(rows) && slices.Equal(rows[:period], rows[(repeats+1)*period:][:period]); {
				repeats++
			}
		}
		if repeats < 2 || slices.ContainsFunc(rows[:length], func(r Row) bool { return r.Role == CallRow }) {
			folded, rows = append(folded, rows[0]), rows[1:]
			continue
		}
		again := Row{Role: ClockRow, Text: fmt.Sprintf("and the last %s %d times more", Count(length, "row"), repeats)}
		folded, rows = append(append(folded, rows[:length]...), again), rows[(repeats+1)*length:]
	}
	return folded
}
