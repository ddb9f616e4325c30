package subject

import (
	"sort"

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

// lanes has the calls of a scenario. Lane i has those from bounds[i] up to bounds[i+1]. The first lane
// is the prefix and the last is the suffix.
type lanes struct {
	calls  []scenario.Call
	bounds []int
}

func (l *lanes) suffix() int { return len(l.bounds) - 2 }

func (l *lanes) of(call int) int { return sort.SearchInts(l.bounds, call+1) - 1 }

func newBody(p Program, c scenario.Case, env *Env) (*body, error) {
	script, err := p.Bind(c, env)
	if err != nil {
		return nil, err
	}
	b := &body{program: p, c: c, env: env, script: script, lanes: lanes{calls: c.Scenario.Calls(), bounds: []int{0}}}
	for i, lane := range c.Scenario.Lanes() {
		b.lanes.bounds = append(b.lanes.bounds, b.lanes.bounds[i]+len(lane))
	}
	return b, nil
}

// Traits implements run.Body.
func (b *body) Traits() run.Traits {
	if b.script.Traits().Cleanup {
		return run.Traits{LeakAfter: theCleanup}
	}
	return run.Traits{}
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
