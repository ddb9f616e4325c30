package run

import (
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
)

// minFaultExecutions are run whatever they cost, since the first has no fault, and a bug may need two.
const minFaultExecutions = 10

// searchFaults runs a body with faults until it fails or the effort is spent. After a pass it leaves in
// effort what is to go on schedules without faults, which is nothing for most scenarios.
func (t *trial) searchFaults(effort *Effort) (Outcome, error) {
	s := t.scheduler
	if s.Options.Inject == 0 || effort.Want == report.DataRace {
		return Outcome{}, nil
	}
	options := t.searchOptions()
	options.Faults, options.MaxFaults = s.Options.Inject, effort.MaxFaults
	sampler := search.NewFaultSampler(options)
	costLimit := s.Counts.Cost + effort.Cost
	if effort.Unsure { // shrinking has many candidates, and the faults in hand fit most of those that fail
		costLimit -= effort.Cost * 3 / 4
	}
	atLeast := max(effort.AtLeast, minFaultExecutions)
	for n := 0; n < effort.Executions && (s.Counts.Cost < costLimit || n < atLeast); n++ {
		sample, more := sampler.Next()
		if !more {
			return Outcome{}, nil
		}
		out, err := t.try(s.probe.Attempt(sample), func(r *sim.Run) { sampler.Learn(sample, s.probe.Feedback(r)) })
		if out.Kind != "" || err != nil {
			return out, err
		}
		if sim.Worn() || t.last.OutOfTime || !effort.Deadline.IsZero() && time.Now().After(effort.Deadline) {
			effort.Executions = 0
			return Outcome{}, nil
		}
	}
	const share, oneScenarioIn = 4, 16
	effort.Executions, effort.Cost = (effort.Executions+share-1)/share, effort.Cost/share
	if effort.MaxFaults > 0 || !t.traits.Function && t.plan.Seed%oneScenarioIn != 0 {
		effort.Executions = 0
	}
	return Outcome{}, nil
}

// EndNodes ends the nodes of an execution, which are no leak.
func EndNodes(w World) {
	if r, scheduled := w.(*sim.Run); scheduled {
		r.EndNodes()
	}
}
