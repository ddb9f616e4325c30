package check

import (
	"errors"
	"fmt"
	"math"
	"time"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/check/feedback"
	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A server does the work: in a worker, or for real threads in the test's process.
type server struct {
	subject subject.Subject
	outline subject.Outline
	config  Config
	budget  budget
	env     *subject.Env
	// cases does the work on cases that have been drawn.
	cases      serve.Server
	generators [subject.MaxSize + 1]*rapid.Generator[scenario.Case]
	fuzzed     map[string]*feedback.Set // cases that passed
}

func newServer(tested subject.Subject, config Config) *server {
	s := &server{subject: tested, outline: tested.Outline(), config: config}
	s.env = &subject.Env{Settings: config.Settings}
	s.budget = newBudget(&s.config, s.outline)
	s.cases = serve.Server{
		Runner: s.env.Runner(), Counts: &s.env.Counts,
		Binder: func(c scenario.Case) run.Binder { return tested.Binder(c, s.env) },
	}
	return s
}

var errOwnT = errors.New("the subject failed the test's own *testing.T, which cannot be replayed or shrunk: " +
	"use the explore.T of explore.Func, or an Invariant")

// Serve makes this worker serve its parent until it is dismissed. The test that it
// runs in has failed if failed reports true.
func Serve(tested subject.Subject, config Config, failed func() bool) error {
	config.Stress = false // a worker for a check on real threads repeats its failure
	s, failedBefore := newServer(tested, config), failed()
	return serve.Loop(func(req request) reply {
		rep := s.handle(req)
		if !failedBefore && failed() {
			rep.Err = errOwnT.Error()
		}
		return rep
	})
}

func (s *server) handle(req request) (rep reply) {
	s.env.Advises = req.Advise
	s.cases.Handle(req.Request, &rep.Reply, func() (err error) {
		switch req.Op {
		case exploreOp:
			return s.explore(req, &rep)
		case fuzzOp:
			return s.fuzz(req, &rep)
		case shrinkOp:
			rep.Found = s.shrink(req)
			return nil
		}
		return s.cases.Do(req.Request, &rep.Reply)
	})
	env := s.env
	rep.Coverage.Labels, rep.Coverage.Called, rep.Coverage.Remarks = env.Labels, env.Called, env.Remarks
	env.Labels, env.Called, env.Remarks = nil, nil, nil
	return rep
}

func (s *server) explore(req request, rep *reply) error {
	for i := req.First; i < req.End; i++ {
		if i > 0 && !req.Effort.Deadline.IsZero() && time.Now().After(req.Effort.Deadline) {
			break
		}
		c, err := s.draw(req.Seed, i)
		if err != nil {
			return err
		}
		if err := s.examine(c, i, req, rep); rep.Found.Kind != "" || err != nil {
			return err
		}
	}
	return nil
}

// examine searches c as scenario number i, and adds the result to rep.
func (s *server) examine(c scenario.Case, i int, req request, rep *reply) error {
	found, err := s.search(req, i, c)
	rep.Coverage.count(c, found.Outcome, req.NonBlocking && i < 4*maxNonBlocking && err == nil)
	if found.Kind != "" {
		rep.Found = found
	}
	if i < usualScenarios {
		rep.Usual = union(rep.Usual, found.Conflicts)
	}
	return err
}

// generator returns the generator of cases of one size.
func (s *server) generator(size int) *rapid.Generator[scenario.Case] {
	if s.generators[size] == nil {
		s.generators[size] = rapid.Custom(func(t *rapid.T) scenario.Case {
			c := s.subject.Draw(t, s.env, size)
			c.Drawn = subject.Preemptions.Draw(t, "preemptions")
			return c
		})
	}
	return s.generators[size]
}

// scenarioSeed is the seed from which rapid draws scenario i. It is never 0,
// which to rapid means any.
func scenarioSeed(seed uint64, i int) int { return int(sim.Mix(seed, uint64(i))&math.MaxInt) | 1 }

func (s *server) draw(seed uint64, i int) (c scenario.Case, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("drawing a scenario: %v", cause)
		}
	}()
	if first := s.outline.First; i < len(first) {
		return scenario.Case{Scenario: first[i], Plan: run.Plan{Seed: uint64(scenarioSeed(seed, i)) % (1 << 20)}}, nil
	}
	c = s.generator(s.config.size(i)).Example(scenarioSeed(seed, i))
	c.LongTurns = i%4 == 1
	return c, nil
}
