package run

import "github.com/unravel-go/unravel/internal/sim"

// Counts say how much was run, and how much of that was judged.
type Counts struct {
	// Contended counts the executions in which there was a choice of what to run.
	Executions, Contended int
	// Cost adds up the work done, in units of about ten nanoseconds. It is
	// counted and not timed, so that a budget of it gives repeatable runs.
	Cost int
	// Unjudged counts, by the reason, the executions whose results were not held to a model.
	Unjudged map[string]int `json:",omitempty"`
	// OutOfSteps and OutOfTime count those that were given up, and are no failure.
	OutOfSteps, OutOfTime int
	// Injected counts faults, by their kind.
	Injected [sim.Crash + 1]int `json:",omitzero"`

	// reason is why the execution in hand was not judged.
	reason string
}

// NotJudged says that the results of the execution in hand are not held to the model. The reason
// completes "N executions were not judged: ".
func (c *Counts) NotJudged(reason string) { c.reason = reason }

// Passed counts an execution that had no failure. Only a runner calls it.
func (c *Counts) Passed(res *Result) {
	switch {
	case res.Livelock:
		c.OutOfSteps++
	case res.OutOfTime:
		c.OutOfTime++
	case res.Panic != nil:
		c.addUnjudged("a panic that was set aside ended them", 1)
	case c.reason != "":
		c.addUnjudged(c.reason, 1)
	}
}

// Begin counts the start of an execution. Only a runner calls it.
func (c *Counts) Begin() {
	c.Executions++
	c.reason = ""
}

func (c *Counts) addUnjudged(reason string, n int) {
	if c.Unjudged == nil {
		c.Unjudged = map[string]int{}
	}
	c.Unjudged[reason] += n
}

func (c *Counts) addInjected(injected [sim.Crash + 1]int) {
	for kind, n := range injected {
		c.Injected[kind] += n
	}
}

// Add adds other's counts.
func (c *Counts) Add(other Counts) {
	c.Executions += other.Executions
	c.Contended += other.Contended
	c.Cost += other.Cost
	c.addInjected(other.Injected)
	c.OutOfSteps += other.OutOfSteps
	c.OutOfTime += other.OutOfTime
	for reason, n := range other.Unjudged {
		c.addUnjudged(reason, n)
	}
}

// AllUnjudged is the sum of Unjudged.
func (c *Counts) AllUnjudged() (sum int) {
	for _, n := range c.Unjudged {
		sum += n
	}
	return sum
}

// Judged counts the executions that ran to their end and were judged.
func (c *Counts) Judged() int { return c.Executions - c.AllUnjudged() - c.OutOfSteps - c.OutOfTime }

func costOf(r *sim.Run) int {
	return 150 + 40*(r.Started+1) + r.Steps/2 + 3*r.Watched + 4*len(r.Events)
}
