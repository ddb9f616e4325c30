package subject

import (
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A body is a scenario laid out for running. It implements run.Body.
type body struct {
	program Program
	c       scenario.Case
	env     *Env
	script  Script
	lanes   lanes
	// last is the execution that was driven last.
	last *execution
}

func newBody(p Program, c scenario.Case, env *Env) (*body, error) {
	script, err := p.Bind(c, env)
	if err != nil {
		return nil, err
	}
	return &body{program: p, c: c, env: env, script: script, lanes: newLanes(c.Scenario)}, nil
}

// Traits implements run.Body.
func (b *body) Traits() run.Traits {
	traits := run.Traits{Twins: b.lanes.twins()}
	if b.script.Traits().Cleanup {
		traits.LeakAfter = theCleanup
	}
	return traits
}

// Drive implements run.Body.
func (b *body) Drive(w World, _ *run.Plan) {
	// Real threads that are still at work go on using the last one.
	if b.last == nil || b.Unfinished() && !b.last.world.Exact() {
		b.last = newExecution(b)
	}
	b.last.perform(w)
}

// Unfinished implements run.Body.
func (b *body) Unfinished() bool { return b.last.running.Load() > 0 }

// Order implements run.Body.
func (b *body) Order() []int { return b.last.history.order() }

// Judge implements run.Body.
func (b *body) Judge(res *run.Result) (*Finding, error) { return b.last.verdict(res) }

// Describe implements run.Body.
func (b *body) Describe(f *Finding, res *run.Result) (*report.Failure, error) {
	return b.last.describe(f, res)
}

// Rejudge implements threads.Rejudger.
func (b *body) Rejudge(f *Finding) (*Finding, error) {
	x := b.last
	if f != x.modelsFinding {
		return f, nil
	}
	patient := b.c
	patient.Patient = true
	script, err := b.program.Bind(patient, b.env)
	if err != nil {
		return nil, err
	}
	b.script, x.script = script, script
	x.modelsFinding, err = script.Judge(&x.history, x.instance)
	return x.modelsFinding, err
}
