package check

import (
	"time"

	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A Tally counts work.
type Tally struct {
	run.Counts
	Coverage
	// Time is the CPU time that workers spent on it.
	Time time.Duration
}

// Coverage says what the scenarios of a search came to.
type Coverage struct {
	// Scenarios counts those that were searched, and Complete those in which
	// nothing within the bound was left.
	Scenarios, Complete int
	// Called, Labels and Remarks are as in subject.Env.
	Called  map[string]bool `json:",omitempty"`
	Labels  map[string]int  `json:",omitempty"`
	Remarks subject.Remarks `json:",omitempty"`
	// NonBlocking has some of the scenarios in which nothing had to wait.
	NonBlocking []scenario.Case `json:",omitempty"`
}

// maxNonBlocking is how many scenarios the race detector gets to see.
const maxNonBlocking = 100

func (t *Tally) add(other Tally) {
	t.Add(other.Counts)
	t.Time += other.Time
	t.Scenarios += other.Scenarios
	t.Complete += other.Complete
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
	room := maxNonBlocking - len(t.NonBlocking)
	t.NonBlocking = append(t.NonBlocking, other.NonBlocking[:min(len(other.NonBlocking), room)]...)
}

// count adds one scenario, whose search had this outcome.
func (c *Coverage) count(searched scenario.Case, out run.Outcome, nonBlocking bool) {
	c.Scenarios++
	if out.Kind != "" {
		return
	}
	if out.Complete {
		c.Complete++
	}
	if nonBlocking && !out.Waited {
		c.NonBlocking = append(c.NonBlocking, searched)
	}
}
