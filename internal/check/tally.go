package check

import (
	"time"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A Tally counts work.
type Tally struct {
	// Scenarios counts those that were searched, and Complete those in which
	// nothing within the bound was left.
	Scenarios, Complete int
	// Contended counts the executions that had a choice of what to run.
	Executions, Contended int
	// Undecided is as in subject.Env.
	Undecided int
	Cost      int
	// Time is the CPU time that workers spent on it.
	Time time.Duration
	// Called and Labels are as in subject.Env.
	Called map[string]bool `json:",omitempty"`
	Labels map[string]int  `json:",omitempty"`
	// Remarks is as in subject.Env.
	Remarks subject.Remarks `json:",omitempty"`
	// Prompt has some of the scenarios in which nothing had to wait.
	Prompt []scenario.Case `json:",omitempty"`
}

// maxPrompt is how many scenarios the race detector gets to see.
const maxPrompt = 100

func (t *Tally) add(other Tally) {
	t.Scenarios += other.Scenarios
	t.Complete += other.Complete
	t.Executions += other.Executions
	t.Contended += other.Contended
	t.Undecided += other.Undecided
	t.Cost += other.Cost
	t.Time += other.Time
	for method, served := range other.Called {
		if t.Called == nil {
			t.Called = map[string]bool{}
		}
		t.Called[method] = t.Called[method] || served
	}
	for label, n := range other.Labels {
		if t.Labels == nil {
			t.Labels = map[string]int{}
		}
		t.Labels[label] += n
	}
	t.Remarks.Merge(other.Remarks)
	t.Prompt = append(t.Prompt, other.Prompt[:min(len(other.Prompt), maxPrompt-len(t.Prompt))]...)
}
