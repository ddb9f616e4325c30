package check

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/run/function"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// inWorkers is the venue of a check under the scheduler.
type inWorkers struct {
	driver   *driver
	spawn    Spawner
	retiring sync.WaitGroup
}

// start starts a worker and waits until it has come to the check.
func (v *inWorkers) start() (*worker.Process, error) {
	p, err := v.spawn()
	if err != nil {
		return nil, err
	}
	rep, err := worker.Read[reply](p)
	if exit, died := errors.AsType[*worker.ExitError](err); died {
		err = fmt.Errorf("a worker process ran this test again and ended (%s) before it came to this check. "+
			"The test must get here on every run; see explore.InWorker%s", exit.Status, worker.Tail(exit.Output))
	} else if rep.Err != "" {
		err = errors.New(rep.Err)
	}
	if err != nil {
		v.retire(p)
		return nil, err
	}
	return p, nil
}

// retire lets a worker end in its own time, unless the next must not start before that.
func (v *inWorkers) retire(p *worker.Process) {
	if v.driver.config.Serial {
		p.Close()
		return
	}
	v.retiring.Go(p.Close)
}

func (v *inWorkers) wait() { v.retiring.Wait() }

// askInTime is ask, but ends the worker if it is still at work when the driver's time is up.
func (v *inWorkers) askInTime(p *worker.Process, req request) (reply, error) {
	if v.driver.cutOff.IsZero() {
		return v.ask(p, req)
	}
	overdue := time.AfterFunc(time.Until(v.driver.cutOff), p.Kill)
	rep, err := v.ask(p, req)
	if !overdue.Stop() {
		return reply{}, ErrOutOfTime
	}
	return rep, err
}

// ask returns a worker's reply. If the worker dies of a fatal error, and it is known
// in which execution, that is the failure found.
func (v *inWorkers) ask(p *worker.Process, req request) (reply, error) {
	worker.Send(p, req)
	var running *scenario.Case
	if req.Op == serve.Replay {
		running = &req.Case
	}
	for executions := 0; ; executions++ {
		rep, err := worker.Read[reply](p)
		exit, died := errors.AsType[*worker.ExitError](err)
		switch {
		case died && running != nil:
			return v.died(exit, *running, executions)
		case err != nil:
			return rep, err
		case rep.Err == errOwnT.Error():
			return rep, fmt.Errorf("%w%s", errOwnT, worker.Tail(p.Output()))
		case rep.Err != "":
			return rep, errors.New(rep.Err)
		case rep.Announced == nil:
			addOutput(rep.Found.Failure, p)
			return rep, nil
		}
		running = rep.Announced
	}
}

// addOutput adds what a worker has written to the failure of a test that gave no reason. Some
// assertion helpers print theirs.
func addOutput(failure *report.Failure, p *worker.Process) {
	if failure == nil || !strings.HasSuffix(failure.Message, function.GaveNoReason) {
		return
	}
	if last := worker.LastOutput(p.Output()); last != "" {
		failure.Details = append(failure.Details, last)
	}
}

// died returns the reply that a worker would have given, had a case not ended it.
func (v *inWorkers) died(exit *worker.ExitError, c scenario.Case, executions int) (rep reply, err error) {
	failure := v.driver.fatal(exit.Output, c)
	if failure == nil && v.driver.outline.Test {
		failure = exited(exit, c)
	}
	if failure == nil {
		calls := []string{"the function"}
		if seen, _ := v.driver.subject.Inspect(c, v.driver.config.Settings); len(seen.Calls) > 0 {
			calls = seen.Calls
		}
		return rep, fmt.Errorf("while running %s: %w", report.List(calls, "and"), exit)
	}
	out := run.Outcome{Kind: report.Panic, Message: failure.Message, Failure: failure, Preemptions: failure.Preemptions}
	for n := range c.Scenario.Calls() {
		out.Order = append(out.Order, n)
	}
	rep.Found, rep.Counts.Executions, rep.Worn = serve.Found{Outcome: out, Case: c, Fatal: true}, executions, true
	if !v.driver.outline.Function {
		rep.Coverage.Scenarios = 1
	}
	return rep, nil
}

func (v *inWorkers) fresh(req request) (reply, error) {
	s := v.open(new(workerSet))
	defer s.close()
	return s.serve(req)
}

func (v *inWorkers) open(set *workerSet) session { return &workerSlot{venue: v, set: set} }

// A workerSlot is the place of one worker, which is replaced when it wears out or dies.
type workerSlot struct {
	venue   *inWorkers
	set     *workerSet
	process *worker.Process
}

func (s *workerSlot) serve(req request) (rep reply, err error) {
	if s.process == nil {
		s.process, err = s.venue.start()
		if err != nil {
			return rep, err
		}
		s.set.join(s.process)
	}
	rep, err = s.venue.askInTime(s.process, req)
	if err != nil || rep.Worn {
		s.close()
	}
	if _, died := errors.AsType[*worker.ExitError](err); !died || req.Announce || s.set.dismissed() {
		return rep, err
	}
	// Ask again, to learn which execution it was. A random strategy could not be announced.
	req.Announce, req.Effort.Random = true, req.Effort.Random && req.Case.Pace.Long
	again, againErr := s.venue.fresh(req)
	if _, died := errors.AsType[*worker.ExitError](againErr); died || again.Found.Kind != "" {
		return again, againErr
	}
	return rep, err
}

func (s *workerSlot) close() {
	if s.process != nil {
		s.set.leave(s.process)
		s.venue.retire(s.process)
		s.process = nil
	}
}

// replay runs a case in a fresh process, and if that leaves doubt, patiently in another.
func (v *inWorkers) replay(c scenario.Case) (serve.Found, error) {
	return v.replayWith(c, func() (reply, error) { return v.runPatiently(c) })
}

// replayFound is replay for a failure that has shown whether it leaves doubt. If so, both processes start at once.
func (v *inWorkers) replayFound(c scenario.Case, needsPatience bool) (serve.Found, error) {
	if !needsPatience {
		return v.replay(c)
	}
	patiently, wait := v.driver.ahead(func() (reply, error) { return v.runPatiently(c) })
	defer wait()
	return v.replayWith(c, patiently)
}

// runPatiently runs a case patiently in a fresh process. That is long, so it is not traced.
func (v *inWorkers) runPatiently(c scenario.Case) (reply, error) {
	c.Patient = true
	once := run.Effort{Executions: max(1-len(c.Schedule), 0), Unsure: true}
	return v.fresh(requestFor(serve.Request{Op: serve.Search, Case: c, Effort: once}))
}

func (v *inWorkers) replayWith(c scenario.Case, patiently func() (reply, error)) (serve.Found, error) {
	rep, err := v.fresh(requestFor(serve.Request{Op: serve.Replay, Case: c}))
	rep.Found.Unjudged = rep.Found.Kind == "" && rep.Counts.AllUnjudged() > 0 && !v.driver.outline.Function
	if err != nil || !rep.Found.NeedsPatience {
		return rep.Found, err
	}
	untraced, err := patiently()
	if errors.Is(err, ErrOutOfTime) {
		return serve.Found{}, err
	}
	if err == nil && untraced.Found.Kind == rep.Found.Kind {
		return rep.Found, nil
	}
	c.Patient = true // it has something else to show, and so is traced after all
	patient, err := v.fresh(requestFor(serve.Request{Op: serve.Replay, Case: c}))
	if err != nil || patient.Found.Kind != rep.Found.Kind {
		return patient.Found, err
	}
	return rep.Found, nil
}

func (v *inWorkers) confirm(found serve.Found, want report.Kind) (serve.Found, error) {
	c := found.Case
	c.Warm, c.WarmUps = false, 0
	cold, err := v.replayFound(c, found.NeedsPatience)
	if err != nil || cold.Kind != "" && (want == "" || cold.Kind == want) {
		cold.Cold = found.Cold
		return cold, err
	}
	// The worker had set up more than a fresh process has. Mostly one run does that. A function
	// may also count its runs, and then needs as many as came before it.
	warmUps := []int{0}
	if earlier := cmp.Or(found.Case.WarmUps, found.Earlier); v.driver.outline.Function && earlier > 1 {
		warmUps = append(warmUps, earlier)
	}
	c.Warm = true
	for _, c.WarmUps = range warmUps {
		if c.Isolated {
			break
		}
		if warm, err := v.confirmWarm(c, found.Kind); err != nil || warm.Kind != "" || warm.Unrepeatable {
			return warm, err
		}
	}
	return serve.Found{Outcome: run.Outcome{Misfit: cold.Misfit}, Unjudged: cold.Unjudged && cold.Misfit == ""}, nil
}

// confirmWarm is confirm for a case that has its warm-ups.
func (v *inWorkers) confirmWarm(c scenario.Case, kind report.Kind) (serve.Found, error) {
	if v.driver.outline.Function {
		// One that fails merely by running again, as sql.Register makes it, is not at fault.
		usual := c
		usual.Schedule, usual.Sample = nil, nil
		if again, err := v.replay(usual); err != nil || again.Kind != "" || again.WarmUpFailed {
			return serve.Found{Unrepeatable: true}, err
		}
	}
	again, err := v.driver.searchAgain(c, kind)
	if again.Kind != "" && err == nil {
		again, err = v.replay(again.Case)
	}
	if err != nil || again.Kind != kind {
		return serve.Found{}, err
	}
	return again, nil
}

// searchElsewhere looks for a failure in what the subject sets up lazily, once in a process.
// A search cannot, since that is over after a worker's first execution.
func (v *inWorkers) searchElsewhere(c scenario.Case, _ report.Kind) (serve.Found, error) {
	c.Plan = run.Plan{Seed: c.Seed, Pace: c.Pace, Isolated: c.Isolated}
	if c.Isolated || v.driver.farPastBudget() { // each of an isolated case's executions is a first
		return serve.Found{}, nil
	}
	rep, err := v.fresh(requestFor(serve.Request{Op: serve.FirstUse, Case: c}))
	for _, c.Schedule = range rep.Schedules {
		if v.driver.farPastBudget() {
			break
		}
		// Most pass, and a replay's trace would cost more than their execution.
		untraced, err := v.fresh(requestFor(serve.Request{Op: serve.Search, Case: c, Effort: run.Effort{Unsure: true}}))
		if untraced.Found.Kind == "" && err == nil {
			continue
		}
		if found, err := v.replay(c); found.Kind != "" || err != nil {
			found.Cold = true
			return found, err
		}
	}
	return serve.Found{}, err
}

func (v *inWorkers) explain(found serve.Found) serve.Found { return found }
