package driver

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/worker"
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

// Refuse tells the parent why this worker cannot serve.
func Refuse(cause error) error { return worker.Reply(reply{Err: cause.Error()}) }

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
				found := engine.Outcome{Kind: report.Panic, Case: *running, Failure: failure, Preemptions: failure.Preemptions, Fatal: true}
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

var (
	fatalLine = regexp.MustCompile(`(?m)^(fatal error|panic|SIG[A-Z]+): .*`)
	frame     = regexp.MustCompile(`(?m)^(\S.*)\(.*\)\n\t(.+):(\d+)`)
)

// fatal describes the fatal error in the output of a worker, if there is one.
func (d *driver) fatal(output string, c scenario.Case) *report.Failure {
	at := fatalLine.FindStringIndex(output)
	if at == nil {
		return nil
	}
	f := &report.Failure{
		Kind: report.Panic, Message: strings.TrimPrefix(output[at[0]:at[1]], "panic: "),
		Calls: len(c.Scenario.Calls()), Preemptions: len(c.Schedule),
	}
	_, traceback, _ := strings.Cut(output[at[1]:], "\ngoroutine ")
	traceback, _, _ = strings.Cut(traceback, "\n\n")
	var frames []report.Place
	for _, match := range frame.FindAllStringSubmatch(traceback, -1) {
		line, _ := strconv.Atoi(match[3]) // it is digits
		frames = append(frames, report.Place{Function: match[1], File: match[2], Line: line})
	}
	f.Details = []string{"the process died at" + report.Split(frames).String()}
	if d.Whole {
		return f
	}
	// The order of the steps died with the process, so each lane stands whole.
	for lane, calls := range d.describe(c).Scenario.Lanes() {
		column := 0
		if 0 < lane && lane <= len(c.Scenario.Goroutines) {
			column = lane - 1
			f.Columns = append(f.Columns, fmt.Sprintf("goroutine %d", lane))
		}
		if len(f.Rows) > 0 && len(calls) > 0 && column == 0 {
			f.Rows = append(f.Rows, report.Row{Role: report.RuleRow})
		}
		for _, call := range calls {
			f.Rows = append(f.Rows, report.Row{Role: report.CallRow, Column: column, Text: call.Text})
		}
	}
	return f
}

// describe returns c with the text of each call filled in.
func (d *driver) describe(c scenario.Case) scenario.Case {
	if script, err := d.program.Bind(c, &engine.Env{Settings: d.Settings}); err == nil {
		c.Scenario = scenario.Map(c.Scenario, func(n int, call scenario.Call) scenario.Call {
			call.Text = script.Describe(n)
			return call
		})
	}
	return c
}
