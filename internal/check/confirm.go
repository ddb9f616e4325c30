package check

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

func (d *driver) rerunAll(earlier []saved.Failure) (Result, error) {
	for _, record := range earlier {
		if result, err := d.rerun(record); result.Failure != nil || err != nil {
			return result, err
		}
	}
	return Result{}, nil
}

func divergence(found subject.Outcome, misfit string) error {
	if misfit == "" {
		misfit = "the same schedule passes there"
	}
	what := strings.TrimSuffix(string(found.Kind)+": "+found.Message, ": ")
	return fmt.Errorf("an execution failed (%s), but does not fail again in a fresh process: %s. The subject depends on something that the scheduler does not control, "+
		"such as package-level state that one execution leaves to the next, real I/O, a goroutine started by init, weak pointers or the addresses of pointers. "+
		"Reset such state in the constructor, or %s", what, misfit, subject.UseStress)
}

// rerun runs a saved failure. If the code has changed so that its schedule no longer
// shows the failure, its scenario is searched again.
func (d *driver) rerun(record saved.Failure) (Result, error) {
	if _, err := d.program.Bind(record.Case, &subject.Env{Settings: d.Settings}); err != nil {
		d.notes = append(d.notes, fmt.Sprintf("%s no longer fits the subject, and was not run: %v", record.Path, err))
		return Result{}, nil
	}
	var out subject.Outcome
	var err error
	if !d.Stress {
		out, err = d.replay(record.Case)
	}
	changed := out.Kind == ""
	if changed && err == nil {
		out, err = d.searchAndConfirm(record.Case, "")
	}
	if out.Kind == "" || err != nil {
		return Result{}, err
	}
	record.Case, record.Kind, record.Message = d.describe(out.Case), out.Kind, out.Failure.Message
	return Result{Tally: Tally{Scenarios: 1, Executions: 1}, Failure: out.Failure, Record: record, Changed: changed && !d.Stress}, nil
}

func (d *driver) searchAgain(c scenario.Case, want report.Kind) (subject.Outcome, error) {
	effort := subject.Effort{Executions: 5000, Cost: 30_000_000, Bound: 3, Random: true, Want: want, Deadline: time.Now().Add(10 * time.Second)}
	if d.Stress {
		effort.Executions, effort.Deadline = 100*d.Repeats, time.Now().Add(time.Second)
	}
	req := request{Op: retryOp, Found: subject.Outcome{Case: c}, Effort: effort}
	rep, err := d.fresh(req)
	if exit := new(worker.ExitError); errors.As(err, &exit) {
		req.Announce, req.Effort.Random = true, false
		rep, err = d.fresh(req)
	}
	d.retried.add(rep.Tally)
	return rep.Found, err
}

// searchAndConfirm searches a case again, and returns a failure only if a fresh process shows it.
func (d *driver) searchAndConfirm(c scenario.Case, want report.Kind) (subject.Outcome, error) {
	out, err := d.searchAgain(c, want)
	if out.Kind == "" || err != nil {
		return out, err
	}
	return d.confirm(out, want)
}

// replay runs a case in a fresh process, and if that leaves doubt, patiently in another.
func (d *driver) replay(c scenario.Case) (subject.Outcome, error) {
	rep, err := d.fresh(request{Op: replayOp, Found: subject.Outcome{Case: c}})
	if err != nil || !rep.Found.Doubtful {
		return rep.Found, err
	}
	c.Patient = true
	patient, err := d.fresh(request{Op: replayOp, Found: subject.Outcome{Case: c}})
	if err != nil || patient.Found.Kind != rep.Found.Kind {
		return patient.Found, err
	}
	return rep.Found, nil
}

// confirm returns a failure as a fresh process shows it, or no failure if none does.
// Unless want is "", it must be of that kind.
func (d *driver) confirm(found subject.Outcome, want report.Kind) (subject.Outcome, error) {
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
	return subject.Outcome{Misfit: cold.Misfit}, nil
}
