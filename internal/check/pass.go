package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject"
)

// pass ends a search that found no failure, unless it checked nothing.
func (d *driver) pass() (Result, error) {
	unreached := slices.DeleteFunc(slices.Clone(d.Goals), func(goal string) bool { return d.tally.Labels[goal] > 0 })
	switch {
	case d.tally.Executions == 0:
		return Result{}, errors.New("nothing was executed")
	case d.tally.Undecided >= d.tally.Executions:
		return Result{}, errors.New("nothing was checked: each history had no call with a known result, or too many orders to try")
	case len(unreached) > 0 && len(unreached) == len(d.Goals):
		return Result{}, errors.New("nothing was checked: no call reached any of " + strings.Join(unreached, ", "))
	}
	if d.Race && !d.Stress && !d.Ignores(report.DataRace) {
		d.showRaceDetector()
	}
	return Result{Tally: d.tally, Notes: slices.Concat(d.coverage(), d.notes, d.gaps(unreached))}, nil
}

// coverage says what the search was to cover.
func (d *driver) coverage() (notes []string) {
	if d.Only != nil {
		return []string{"only the scenario given to Replay was searched"}
	}
	if d.tally.Contended == 0 {
		notes = append(notes, "no concurrency was exercised: no two goroutines were ever runnable at once")
	}
	if d.Exhaustive {
		covered := "each scenario"
		if d.tally.Complete < d.tally.Scenarios {
			covered = fmt.Sprintf("only %d of the scenarios; the rest ran out of time, or were too long to analyse", d.tally.Complete)
		}
		schedules := "every schedule"
		if d.Parts > 0 {
			schedules = "this shard's part of the schedules"
		}
		notes = append(notes, fmt.Sprintf("covered %s with up to %s of %s", schedules, report.Count(d.Bound, "preemption"), covered))
	}
	for _, kind := range d.Ignore {
		notes = append(notes, "set aside: "+string(kind))
	}
	var served, failing, never []string
	for _, method := range d.Methods {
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
	return slices.Concat(notes, d.Notes, d.tally.Remarks.Lines())
}

// gaps says where it fell short of that.
func (d *driver) gaps(unreached []string) (notes []string) {
	if d.tally.Undecided > 0 {
		notes = append(notes, fmt.Sprintf("%s showed nothing: no call had a known result, or there were too many orders to try",
			report.Count(d.tally.Undecided, "execution")))
	}
	if len(unreached) > 0 {
		notes = append(notes, "never reached: "+strings.Join(unreached, ", "))
	}
	for _, label := range slices.Sorted(maps.Keys(d.tally.Labels)) {
		if strings.HasPrefix(label, "not checked: ") {
			notes = append(notes, label)
		}
	}
	if d.late() && !d.enough(d.tally, time.Since(d.started)) {
		notes = append(notes, "stopped early, to end before the test's timeout")
	}
	return notes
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
		_, _ = s.Explore(c, subject.Effort{Executions: 10, Deadline: time.Now().Add(10 * time.Millisecond)})
	}
}
