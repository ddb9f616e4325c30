package check

// This file has what is particular to a test as the subject.

import (
	"cmp"
	"fmt"
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

type testBudget struct{ functionBudget }

// spent gives a test about a second, and up to ten to reach a hundred executions.
func (testBudget) spent(done Tally, elapsed time.Duration) bool {
	const fewExecutions = 100
	worked := done.Cost+done.Scenarios*blockCost >= defaultCost || done.Time >= time.Second
	return worked && done.Executions >= fewExecutions || elapsed >= 10*time.Second
}

func (b testBudget) effort(i int, pace run.Pace) (run.Effort, time.Duration) {
	effort, _ := b.functionBudget.effort(i, pace)
	effort.Cost = min(effort.Cost, defaultCost/24) // so that a block does not far outlast the second
	return effort, 5 * time.Second
}

// testIsCovered reports whether more work would show nothing new of a test. A few seeds stand in for
// its maps and random numbers, which no schedule chooses.
func (d *driver) testIsCovered() bool {
	const seeds = 4
	t := &d.tally
	return t.Executions > 0 && (t.Contended == 0 || d.pace.Skipped != "") || t.Complete >= seeds
}

// concludeTest is conclude for a test. If that failed at once, it also says whether any schedule passes.
// A leak may be only the lesser of two bugs, so the rest of the search looks for another.
func (d *driver) concludeTest(found serve.Found, since time.Time) (Result, error) {
	failedAtOnce := mayFailAlways(found) && !found.Failure.HasNodes
	if failedAtOnce && (found.Unsimulated != "" || !d.passesSometimes(found.Case)) {
		record := d.resultOf(saved.Failure{Executions: d.tally.Executions}, found)
		record.Tally, record.Always, record.Unsimulated = d.tally, true, found.Unsimulated
		return record, nil
	}
	if found.Kind == report.Leak {
		d.besidesLeaks = true
		if other, err := d.find(); err == nil && other.Failure != nil {
			other.Failure.Details = append(other.Failure.Details, "under another schedule it has a "+headline(found))
			return other, nil
		}
	}
	return d.conclude(found, since)
}

// mayFailAlways reports whether a test failed by default, before any execution had passed. A data race
// is the test's own even then.
func mayFailAlways(found serve.Found) bool {
	return !found.Case.Pace.Known && len(found.Case.Schedule) == 0 && found.Kind != report.DataRace
}

// passesSometimes looks briefly for a schedule under which a test passes that fails by default. A test
// that fails early shows a sampler few places, so each round also has a try that is random throughout.
func (d *driver) passesSometimes(c scenario.Case) bool {
	const leastRounds, rounds, seeds = 2, 150, 6
	limit := cmp.Or(d.config.Budget, 10*time.Second)
	sampler := search.NewSampler(search.Options{Seed: c.Seed, Function: true, IgnoreRaces: true, Bound: 3, Random: true})
	for n, began := 0, time.Now(); n < rounds && (n < leastRounds || time.Since(began) < limit); n++ {
		sample, more := sampler.Next()
		if !more && n > seeds {
			return false
		}
		if !more { // there is no place to hold a goroutine, but a select or a map may go another way
			sample.Seed = sample.Chance >> 44
		}
		random, wait := d.ahead(func() (reply, error) { return d.sample(c, randomSample(c.Seed, n)) })
		rep, err := d.sample(c, sample)
		passed := isPass(rep, err) || isPass(random())
		wait()
		if passed {
			return true
		}
		sampler.Learn(sample, rep.Feedback)
	}
	return false
}

func isPass(rep reply, err error) bool {
	return err == nil && rep.Found.Kind == "" && rep.Counts.Judged() > 0
}

// randomSample returns the nth that needs no survey.
func randomSample(seed uint64, n int) search.Sample {
	chance := sim.Mix(seed, uint64(n))
	sample := search.Sample{Seed: chance >> 44, Chance: chance}
	if n%2 == 0 {
		sample.Shuffle, sample.Preempt = true, 2<<((2*n+1)%7)
	} else {
		sample.Priorities = true
	}
	return sample
}

// exited describes a test that ends its process, as log.Fatal does.
func exited(exit *worker.ExitError, c scenario.Case) *report.Failure {
	message := fmt.Sprintf("the test ended its process (%s)", exit.Status)
	failure := &report.Failure{Kind: report.Panic, Message: message, Preemptions: len(c.Schedule)}
	if last := worker.LastOutput(exit.Output); last != "" {
		failure.Details = []string{last}
	}
	return failure
}
