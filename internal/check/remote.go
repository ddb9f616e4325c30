package check

import (
	"errors"
	"fmt"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// start starts a worker and waits until it has come to the check.
func (d *driver) start() (*worker.Process, error) {
	p, err := d.spawn()
	if err != nil {
		return nil, err
	}
	rep, err := worker.Read[reply](p)
	if exit := new(worker.ExitError); errors.As(err, &exit) {
		err = fmt.Errorf("a worker process ran this test again and ended (%s) before it came to this check. "+
			"The test must get here on every run; see explore.InWorker%s", exit.Status, worker.Tail(exit.Output))
	} else if rep.Err != "" {
		err = errors.New(rep.Err)
	}
	if err != nil {
		d.retire(p)
		return nil, err
	}
	return p, nil
}

// retire lets a worker end in its own time, which Run waits for.
func (d *driver) retire(p *worker.Process) { d.retiring.Go(p.Close) }

// ask returns a worker's reply. If the worker dies of a fatal error, and it is known
// in which execution, that is the failure found.
func (d *driver) ask(p *worker.Process, req request) (reply, error) {
	worker.Send(p, req)
	var running *scenario.Case
	if req.Op == replayOp {
		running = &req.Found.Case
	}
	for executions := 0; ; executions++ {
		rep, err := worker.Read[reply](p)
		if exit := new(worker.ExitError); errors.As(err, &exit) && running != nil {
			if failure := d.fatal(exit.Output, *running); failure != nil {
				found := subject.Outcome{Kind: report.Panic, Message: failure.Message, Case: *running, Failure: failure, Preemptions: failure.Preemptions, Fatal: true}
				for n := range running.Scenario.Calls() {
					found.Order = append(found.Order, n)
				}
				return reply{Tally: Tally{Scenarios: 1, Executions: executions}, Found: found, Worn: true}, nil
			}
			var calls []string
			for _, call := range d.describe(*running).Scenario.Calls() {
				calls = append(calls, call.Text)
			}
			err = fmt.Errorf("while running %s: %w", report.List(calls, "and"), err)
		}
		switch {
		case err != nil:
			return rep, err
		case rep.Err == errOwnT.Error():
			return rep, fmt.Errorf("%w%s", errOwnT, worker.Tail(p.Output()))
		case rep.Err != "":
			return rep, errors.New(rep.Err)
		case rep.Announced == nil:
			return rep, nil
		}
		running = rep.Announced
	}
}

// fresh has a new process handle one request.
func (d *driver) fresh(req request) (reply, error) {
	if d.local != nil {
		return d.inProcess(req)
	}
	p, err := d.start()
	if err != nil {
		return reply{}, err
	}
	defer d.retire(p)
	return d.ask(p, req)
}

func (d *driver) inProcess(req request) (reply, error) {
	rep := d.local.handle(req)
	if rep.Err != "" {
		return rep, errors.New(rep.Err)
	}
	return rep, nil
}

// describe returns c with the text of each call filled in.
func (d *driver) describe(c scenario.Case) scenario.Case {
	if script, err := d.program.Bind(c, &subject.Env{Settings: d.Settings}); err == nil {
		c.Scenario = scenario.Map(c.Scenario, func(n int, call scenario.Call) scenario.Call {
			call.Text = script.Describe(n)
			return call
		})
	}
	return c
}
