package check

// This file handles a subject that one execution leaves changed for the next, through
// package-level state. That costs a process for each execution.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim/search"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

func headline(found serve.Found) string {
	return strings.TrimSuffix(string(found.Kind)+": "+found.Message, ": ")
}

func divergence(found serve.Found, misfit string) error {
	if misfit == "" {
		misfit = "the same schedule passes there"
	}
	return fmt.Errorf("an execution failed (%s), but does not fail again in a fresh process: %s. "+
		"The subject depends on something that the scheduler does not control, such as package-level state "+
		"that some schedules leave to the next, real I/O, weak pointers or the addresses of pointers. "+
		"Do without that, or %s%s", headline(found), misfit, run.UseStress, stacksOf(found))
}

// isolate gives a process to each execution of the scenario that failed, or to all the rest of
// a function's, and returns any failure that this confirms at once.
func (d *driver) isolate(failed serve.Found) (serve.Found, error) {
	who := "some scenarios"
	if d.outline.Function {
		who = "the function"
	}
	prefix := "each execution of " + who + " had a process of its own"
	if !slices.ContainsFunc(d.notes, func(note string) bool { return strings.HasPrefix(note, prefix) }) {
		const why = "%s, since one failed by the package-level state that others had left (%s)"
		d.notes = append(d.notes, fmt.Sprintf(why, prefix, headline(failed)))
	}
	if d.outline.Function {
		// What ran until now may have been hollow, so the search starts again.
		d.isolated, d.pace, d.tally = true, run.Pace{}, Tally{Time: d.tally.Time}
		return serve.Found{}, nil
	}
	c := failed.Case
	c.Plan = run.Plan{Seed: c.Seed, LongTurns: c.LongTurns}
	const executions = 24
	effort, seeds := run.Effort{Executions: executions, AtLeast: executions, Bound: 2}, 1
	// A cluster may take another course in a fresh process, as with another leader. Faults like those
	// that failed it are then sought at other moments, and under other seeds.
	if faults := countFaults(failed.Case.Schedule); faults > 0 {
		effort.MaxFaults, effort.Faults, seeds = faults, faultKinds(failed.Case.Schedule), 8
	}
	for range seeds {
		rep, err := d.searchIsolated(c, effort, new(workerSet))
		d.tally.add(rep.tally())
		if err != nil {
			return serve.Found{}, err
		}
		if rep.Found.Kind != "" {
			return d.venue.confirm(rep.Found, "")
		}
		c.Seed++
	}
	return serve.Found{}, nil
}

// searchIsolated samples the schedules of a case, each in a process of its own.
func (d *driver) searchIsolated(c scenario.Case, effort run.Effort, set *workerSet) (total reply, err error) {
	sampler := search.NewSampling(search.Options{
		Seed: c.Seed, Function: d.outline.Function, Stall: d.config.Stall, Bound: effort.Bound, Random: effort.Random,
		IgnoreRaces: d.config.Ignores(report.DataRace) || effort.NoSuspects, Drawn: c.Drawn,
		Faults: cmp.Or(effort.Faults, d.config.Inject), MaxFaults: effort.MaxFaults,
	})
	const mostExecutions = 64
	for n := 0; n < min(effort.Executions, mostExecutions) && !set.dismissed() && (n == 0 || !d.late()); n++ {
		sample, more := sampler.Next()
		if !more || n > 0 && !effort.Deadline.IsZero() && time.Now().After(effort.Deadline) {
			break
		}
		rep, err := d.sample(c, sample)
		if rep.Found.NeedsPatience && err == nil {
			c.Patient = true
			rep, err = d.sample(c, sample)
		}
		total.Counts.Add(rep.Counts)
		total.Counts.Cost += processCost
		total.Time += rep.Time
		total.Found, c.Pace = rep.Found, rep.Found.Case.Pace
		if rep.Found.Kind != "" || err != nil {
			total.Found.Cold = true
			return total, err
		}
		total.Found.Waited = true // so it is never run twice for the race detector
		sampler.Learn(sample, rep.Feedback)
	}
	return total, nil
}

func (d *driver) sample(c scenario.Case, sample search.Sample) (reply, error) {
	return d.venue.fresh(requestFor(serve.Request{Op: serve.Sample, Case: c, Sample: sample}))
}

// firstUse looks for a failure in what the subject sets up lazily.
func (d *driver) firstUse() (serve.Found, error) {
	// Drawing for a program with an alphabet would run the subject in this process.
	calls := d.outline.Alphabet
	c := scenario.Case{Scenario: scenario.Scenario{Goroutines: [][]scenario.Call{calls, calls}}}
	if len(calls) == 0 {
		var err error
		c, err = d.local.draw(d.config.Seed, 1)
		if err != nil {
			return serve.Found{}, err
		}
	} else if _, err := d.subject.Inspect(c, d.config.Settings); err != nil {
		return serve.Found{}, nil // there are too many methods for one scenario
	}
	if d.tally.Judged() == 0 || d.outline.Test && (d.tally.Contended == 0 || d.pace.Long) {
		return serve.Found{}, nil
	}
	c.Pace, c.Isolated = d.pace, d.isolated
	return d.venue.searchElsewhere(c, "")
}
