package driver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/saved"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/worker"
)

// A Result is what a check came to.
type Result struct {
	Tally
	// Failure is nil for a pass. Record is the failure as it is saved; it has a
	// Path if it was saved before, and Changed then says if it is now different.
	Failure *report.Failure
	Record  saved.Failure
	Changed bool
	// Shrinking is the time from finding the failure to describing it.
	Shrinking time.Duration
	Notes     []string
}

type driver struct {
	Config
	program engine.Program
	spawn   func() (*worker.Process, error)
	local   *server // does the work of workers, on real threads
	input   []byte  // what the failure in hand was drawn from, if a fuzzer found it

	started        time.Time
	searchDeadline time.Time
	tally          Tally
	retried        Tally // the work of searching known scenarios again
	notes          []string
	retiring       sync.WaitGroup
}

// Run runs a check: first the failures that were saved, then a search. Unless it
// is on real threads, spawn starts a process that calls [Serve] for the same check.
// When Run returns, all those processes have ended.
func Run(program engine.Program, config Config, earlier []saved.Failure, spawn func() (*worker.Process, error)) (Result, error) {
	if inject := config.Faults; inject != nil {
		config.Faults = nil
		return withFaults(inject, func() (Result, error) { return Run(program, config, earlier, spawn) })
	}
	d := newDriver(program, config, spawn)
	defer d.retiring.Wait()
	if !d.Deadline.IsZero() {
		// Leave time to shrink, and for the tests that follow.
		d.searchDeadline = d.started.Add(time.Until(d.Deadline) * 3 / 4)
	}
	if end := d.started.Add(d.Budget); d.Budget > 0 && (d.searchDeadline.IsZero() || end.Before(d.searchDeadline)) {
		d.searchDeadline = end
	}
	if d.Only != nil {
		return d.only(*d.Only)
	}
	if result, err := d.rerunAll(earlier); result.Failure != nil || err != nil {
		return result, err
	}
	return d.find()
}

func newDriver(program engine.Program, config Config, spawn func() (*worker.Process, error)) *driver {
	d := &driver{Config: config, program: program, spawn: spawn, started: time.Now()}
	if d.Stress {
		d.local, d.Workers = newServer(program, config), 1
	}
	return d
}

func (d *driver) rerunAll(earlier []saved.Failure) (Result, error) {
	for _, record := range earlier {
		if result, err := d.rerun(record); result.Failure != nil || err != nil {
			return result, err
		}
	}
	return Result{}, nil
}

// maxUnconfirmed is how many failures may fail to recur in a fresh process, with no
// cause known, before the subject is held to be beyond replay.
const maxUnconfirmed = 3

func (d *driver) find() (Result, error) {
	unconfirmed, stale := 0, 0
	for from := 0; ; from = d.tally.Scenarios {
		rep, err := d.search(from)
		if err != nil {
			return Result{}, err
		}
		if rep.Found.Kind == "" {
			break
		}
		since := time.Now()
		out, err := d.confirm(rep.Found, "")
		if err != nil {
			return Result{}, err
		}
		if out.Kind != "" {
			return d.conclude(out, since)
		}
		if rep.stale() {
			stale++
		} else if unconfirmed++; unconfirmed == maxUnconfirmed {
			return Result{}, divergence(rep.Found.Kind, out.Misfit)
		}
		if d.enough(d.tally, time.Since(d.started)) || d.late() {
			if unconfirmed > 0 {
				return Result{}, divergence(rep.Found.Kind, out.Misfit)
			}
			break
		}
	}
	if stale > 0 {
		d.notes = append(d.notes, fmt.Sprintf("the search of %s was cut short by package-level state that an earlier execution had left behind",
			report.Count(stale, "scenario")))
	}
	if unconfirmed > 0 {
		return Result{}, divergence("", "")
	}
	if out, err := d.firstUse(); err != nil {
		return Result{}, err
	} else if out.Kind != "" {
		return d.conclude(out, time.Now())
	}
	return d.pass()
}

func divergence(kind report.Kind, misfit string) error {
	if misfit == "" {
		misfit = "the same schedule passes there"
	}
	if kind != "" {
		kind = " (" + kind + ")"
	}
	return fmt.Errorf("an execution failed%s, but does not fail again in a fresh process: %s. The subject depends on something that the scheduler does not control, "+
		"such as package-level state that one execution leaves to the next, real I/O, a goroutine started by init, weak pointers or the addresses of pointers. "+
		"Reset such state in the constructor, or %s", kind, misfit, engine.UseStress)
}

func (d *driver) pass() (Result, error) {
	if d.tally.Executions == 0 {
		return Result{}, errors.New("nothing was executed")
	}
	if d.tally.Undecided >= d.tally.Executions {
		return Result{}, errors.New("nothing was checked: each history had no call with a known result, or too many orders to try")
	} else if d.tally.Undecided > 0 {
		d.notes = append(d.notes, fmt.Sprintf("%s showed nothing: no call had a known result, or there were too many orders to try",
			report.Count(d.tally.Undecided, "execution")))
	}
	if p, ok := d.program.(interface {
		Unreached(map[string]int) ([]string, bool)
	}); ok {
		if goals, all := p.Unreached(d.tally.Labels); len(goals) > 0 && all {
			return Result{}, errors.New("nothing was checked: no call reached any of " + strings.Join(goals, ", "))
		} else if len(goals) > 0 {
			d.notes = append(d.notes, "never reached: "+strings.Join(goals, ", "))
		}
	}
	for _, label := range slices.Sorted(maps.Keys(d.tally.Labels)) {
		if strings.HasPrefix(label, "not checked: ") {
			d.notes = append(d.notes, label)
		}
	}
	if d.late() && !d.enough(d.tally, time.Since(d.started)) {
		d.notes = append(d.notes, "stopped early, to end before the test's timeout")
	}
	if d.Race && !d.Stress && !d.Ignores(report.DataRace) {
		d.showRaceDetector()
	}
	return Result{Tally: d.tally, Notes: d.notes}, nil
}

// showRaceDetector runs scenarios on real threads in this process, where the race
// detector fails the test if it sees a race. Those that block or sleep are left
// out, since here that would strand goroutines or take real time.
func (d *driver) showRaceDetector() {
	config := d.Config
	config.Stress, config.Unjudged = true, true
	s := newServer(d.program, config)
	for _, c := range d.tally.Prompt {
		// Any other fault is the scheduler's to find, since it can replay it.
		_, _ = s.Explore(c, engine.Effort{Executions: 10, Deadline: time.Now().Add(10 * time.Millisecond)})
	}
}

// rerun runs a saved failure. If the code has changed so that its schedule no longer
// shows the failure, its scenario is searched again.
func (d *driver) rerun(record saved.Failure) (Result, error) {
	if _, err := d.program.Bind(record.Case, &engine.Env{Settings: d.Settings}); err != nil {
		d.notes = append(d.notes, fmt.Sprintf("%s no longer fits the subject, and was not run: %v", record.Path, err))
		return Result{}, nil
	}
	var out engine.Outcome
	var err error
	if !d.Stress {
		out, err = d.replay(record.Case)
	}
	changed := out.Kind == ""
	if changed && err == nil {
		if out, err = d.searchAgain(record.Case, ""); out.Kind != "" && err == nil {
			out, err = d.confirm(out, "")
		}
	}
	if out.Kind == "" || err != nil {
		return Result{}, err
	}
	record.Case, record.Kind, record.Message = d.describe(out.Case), out.Kind, out.Failure.Message
	return Result{Tally: Tally{Scenarios: 1, Executions: 1}, Failure: out.Failure, Record: record, Changed: changed && !d.Stress}, nil
}

func (d *driver) searchAgain(c scenario.Case, want report.Kind) (engine.Outcome, error) {
	effort := engine.Effort{Executions: 5000, Cost: 30_000_000, Bound: 3, Random: true, Want: want, Deadline: time.Now().Add(10 * time.Second)}
	if d.Stress {
		effort.Executions, effort.Deadline = 100*d.Repeats, time.Now().Add(time.Second)
	}
	req := request{Op: retryOp, Found: engine.Outcome{Case: c}, Effort: effort}
	rep, err := d.fresh(req)
	if exit := new(worker.ExitError); errors.As(err, &exit) {
		req.Announce, req.Effort.Random = true, false
		rep, err = d.fresh(req)
	}
	d.retried.add(rep.Tally)
	return rep.Found, err
}

// replay runs a case in a fresh process, and if that leaves doubt, patiently in another.
func (d *driver) replay(c scenario.Case) (engine.Outcome, error) {
	rep, err := d.fresh(request{Op: replayOp, Found: engine.Outcome{Case: c}})
	if err != nil || !rep.Found.Doubtful {
		return rep.Found, err
	}
	c.Patient = true
	patient, err := d.fresh(request{Op: replayOp, Found: engine.Outcome{Case: c}})
	if err != nil || patient.Found.Kind != rep.Found.Kind {
		return patient.Found, err
	}
	return rep.Found, nil
}

// confirm returns a failure as a fresh process shows it, or no failure if none does.
// Unless want is "", it must be of that kind.
func (d *driver) confirm(found engine.Outcome, want report.Kind) (engine.Outcome, error) {
	if d.Stress {
		return found, nil // the recorded history is the evidence
	}
	c := found.Case
	c.Warm = false
	cold, err := d.replay(c)
	if err != nil || cold.Kind != "" && (want == "" || cold.Kind == want) {
		return cold, err
	}
	// The worker had set up more than a fresh process has, so steps may differ.
	c.Warm = true
	again, err := d.searchAgain(c, found.Kind)
	if again.Kind != "" && err == nil {
		again, err = d.replay(again.Case)
	}
	if err != nil || again.Kind == found.Kind {
		return again, err
	}
	return engine.Outcome{Misfit: cold.Misfit}, nil
}

// conclude shrinks a confirmed failure of the last scenario counted.
func (d *driver) conclude(found engine.Outcome, since time.Time) (Result, error) {
	req := request{Op: shrinkOp, Seed: d.Seed, First: d.tally.Scenarios - 1, Input: d.input, Found: found}
	req.Effort.Deadline = time.Now().Add(d.ShrinkTime)
	if limit := time.Now().Add(time.Until(d.Deadline) / 2); !d.Deadline.IsZero() && limit.Before(req.Effort.Deadline) {
		req.Effort.Deadline = limit
	}
	var best engine.Outcome
	var err error
	if !found.Fatal && !found.Apart {
		if rep, shrinkErr := d.fresh(req); shrinkErr == nil {
			best, err = d.confirm(rep.Found, found.Kind)
		}
	}
	if best.Kind == "" && err == nil {
		best, err = d.confirm(d.shrinkApart(found, req.Effort.Deadline), found.Kind)
	}
	if err != nil {
		return Result{}, err
	}
	if best.Kind == "" {
		best = found
	}
	if d.Stress && d.InMemory && d.ShrinkTime > 0 {
		best = d.traced(best)
	}
	return Result{Tally: d.tally, Failure: best.Failure, Shrinking: time.Since(since), Record: saved.Failure{
		Kind: best.Kind, Message: best.Failure.Message, Case: d.describe(best.Case),
		Executions: d.tally.Executions, Calls: found.Failure.Calls,
	}}, nil
}

// shrinkApart shrinks with a fresh process for each candidate, for a failure that
// ends its process or spoils it for the next.
func (d *driver) shrinkApart(found engine.Outcome, deadline time.Time) engine.Outcome {
	const processCost = 500_000
	sh := shrinker{program: d.program, deadline: deadline, best: found}
	sh.explore = func(c scenario.Case, effort engine.Effort) (engine.Outcome, int, error) {
		rep, err := d.fresh(request{Op: retryOp, Found: engine.Outcome{Case: c}, Effort: effort, Announce: found.Fatal})
		return rep.Found, rep.Cost + processCost, err
	}
	return sh.run()
}

// traced tries a failure from real threads under the scheduler, which can say how it
// comes about. If that does not work out, the recorded history has to do.
func (d *driver) traced(found engine.Outcome) engine.Outcome {
	controlled := &driver{Config: d.Config, program: d.program, spawn: d.spawn}
	controlled.Stress = false
	defer controlled.retiring.Wait()
	out, err := controlled.searchAgain(found.Case, found.Kind)
	if out.Kind != "" && err == nil {
		out, err = controlled.confirm(out, found.Kind)
	}
	if out.Kind == "" || err != nil {
		return found
	}
	out.Failure.Details = append(out.Failure.Details, "the scheduler repeated it, to show this interleaving")
	return out
}
