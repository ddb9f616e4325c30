package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/report"
)

// A check does not pass unless it has judged one execution in leastJudged.
const leastJudged = 20

// pass ends a search that found no failure, unless it checked nothing.
func (d *driver) pass() (Result, error) {
	reached := func(goal string) bool { return d.tally.Labels[goal] > 0 }
	unreached := slices.DeleteFunc(slices.Clone(d.outline.Goals), reached)
	switch {
	case d.tally.Executions == 0:
		return Result{}, errors.New("nothing was executed")
	case d.tally.Judged()*leastJudged < d.tally.Executions:
		return Result{}, fmt.Errorf("next to nothing was checked: of %s, %s",
			report.Count(d.tally.Executions, "execution"), strings.Join(d.unjudged(), "; "))
	case len(unreached) > 0 && len(unreached) == len(d.outline.Goals):
		return Result{}, errors.New("nothing was checked: no call reached any of " + strings.Join(unreached, ", "))
	}
	if d.config.Race && !d.outline.Test && !d.config.Stress && !d.config.Ignores(report.DataRace) {
		d.showRaceDetector()
	}
	if d.pace.Note != "" {
		d.notes = append(d.notes, d.pace.Note)
	}
	faults, err := d.injected()
	if err != nil {
		return Result{}, err
	}
	notes := slices.Concat(d.coverage(), faults, d.notes, d.gaps(unreached))
	return Result{Tally: d.tally, Skipped: d.pace.Skipped, Unsimulated: d.pace.Unsimulated, Notes: notes}, nil
}

// coverage says what the search was to cover.
func (d *driver) coverage() (notes []string) {
	if d.config.Only != nil {
		return []string{"only the scenario given to Replay was searched"}
	}
	if d.tally.Contended == 0 {
		notes = append(notes, "no concurrency was exercised: no two goroutines were ever runnable at once")
	}
	if d.config.Exhaustive {
		covered := "each scenario"
		if d.tally.Complete < d.tally.Scenarios {
			covered = fmt.Sprintf("only %d of the scenarios; the rest ran out of time, were too long to analyse, "+
				"or did not repeat themselves", d.tally.Complete)
		}
		schedules := "every schedule"
		if d.config.Parts > 0 {
			schedules = "this shard's part of the schedules"
		}
		bound := report.Count(d.config.Bound, "preemption")
		notes = append(notes, fmt.Sprintf("covered %s with up to %s of %s", schedules, bound, covered))
	}
	for _, kind := range d.config.Ignore {
		notes = append(notes, "set aside: "+string(kind))
	}
	var served, failing, never []string
	for _, method := range d.outline.Methods {
		switch ok, called := d.tally.Called[method]; {
		case ok:
			served = append(served, method)
		case called:
			failing = append(failing, method)
		default:
			never = append(never, method)
		}
	}
	list := func(text string, methods []string) {
		if len(methods) > 0 {
			notes = append(notes, text+": "+strings.Join(methods, ", "))
		}
	}
	list("called", served)
	list("called, but only ever blocked or returned an error, which other Args may mend", failing)
	list("never came to be called", never)
	return slices.Concat(notes, d.outline.Notes, d.tally.Remarks.Lines())
}

// gaps says where it fell short of that.
func (d *driver) gaps(unreached []string) (notes []string) {
	notes = d.unjudged()
	if d.pace.Unsimulated != "" {
		notes = append(notes, "it may have taken another course than in plain Go: "+d.pace.Unsimulated)
	}
	if len(unreached) > 0 {
		notes = append(notes, "never reached: "+strings.Join(unreached, ", "))
	}
	for _, label := range slices.Sorted(maps.Keys(d.tally.Labels)) {
		if strings.HasPrefix(label, "not checked: ") {
			notes = append(notes, label)
		}
	}
	if d.late() && !d.enough() {
		notes = append(notes, "stopped early, to end before the test's timeout")
	}
	return notes
}

// unjudged says how many executions showed nothing, and why.
func (d *driver) unjudged() (notes []string) {
	t := &d.tally
	were := func(n int) string {
		if n == 1 {
			return "1 was"
		}
		return fmt.Sprintf("%d were", n)
	}
	for _, reason := range slices.Sorted(maps.Keys(t.Unjudged)) {
		notes = append(notes, fmt.Sprintf("%s not judged: %s", were(t.Unjudged[reason]), reason))
	}
	if t.OutOfSteps > 0 {
		notes = append(notes, fmt.Sprintf("%d ran out of steps, which explore.MaxSteps sets", t.OutOfSteps))
	}
	if t.OutOfTime > 0 {
		const why = "half a million timers went off, and the function was still going"
		notes = append(notes, fmt.Sprintf("%d ran out of time: %s", t.OutOfTime, why))
	}
	return notes
}
