// Package check runs a whole check: it spreads scenarios over workers, makes sure
// of a failure in a fresh process, shrinks it and describes it.
package check

import (
	"fmt"
	"math"
	"time"

	"github.com/unravel-go/unravel/internal/check/feedback"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A server does the work: in a worker, or for real threads in the test's process.
type server struct {
	*subject.Engine
	config Config
	usual  usual
	fuzzed map[string]*feedback.Set // cases that passed
}

func newServer(program subject.Program, config Config) *server {
	config.outline = program.Outline()
	return &server{Engine: &subject.Engine{Program: program, Env: subject.Env{Settings: config.Settings}}, config: config}
}

func (s *server) handle(req request) (rep reply) {
	start := worker.CPUTime()
	s.Executions, s.Contended, s.Undecided, s.Cost = 0, 0, 0, 0
	var err error
	switch req.Op {
	case exploreOp:
		err = s.explore(req, &rep)
	case fuzzOp:
		err = s.fuzz(req, &rep)
	case replayOp:
		rep.Found, err = s.Replay(req.Found.Case)
	case retryOp:
		rep.Found, err = s.retry(req.Found.Case, req.Effort)
	case firstUseOp:
		rep.Schedules, err = s.FirstUse(req.Found.Case)
	case shrinkOp:
		rep.Found, err = s.shrink(req)
	}
	if err != nil {
		rep.Err = err.Error()
	}
	rep.Executions, rep.Contended, rep.Undecided = s.Executions, s.Contended, s.Undecided
	rep.Cost, rep.Time = s.Cost, worker.CPUTime()-start
	rep.Labels, s.Labels = s.Labels, nil
	rep.Called, s.Called = s.Called, nil
	rep.Remarks, s.Remarks = s.Remarks, nil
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
	rep.Dirty = !s.Stress && sim.Dirty()
	out, err := s.search(req, i, c)
	if rep.Scenarios++; out.Kind != "" || err != nil {
		rep.Found, rep.Dirty = out, rep.Dirty || out.Dirty
		return err
	}
	if out.Complete {
		rep.Complete++
	}
	if req.Prompt && !out.Waited && i < 4*maxPrompt {
		rep.Prompt = append(rep.Prompt, c)
	}
	return nil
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
	if i < len(s.config.First) {
		return scenario.Case{Scenario: s.config.First[i], Seed: uint64(scenarioSeed(seed, i)) % (1 << 20)}, nil
	}
	c = s.Cases(s.config.size(i)).Example(scenarioSeed(seed, i))
	c.LongTurns = i%4 == 1
	return c, nil
}

func (s *server) retry(c scenario.Case, effort subject.Effort) (subject.Outcome, error) {
	if c.Warm && !s.Stress {
		if ok, err := s.WarmUp(c); !ok {
			return subject.Outcome{}, err
		}
	}
	return s.Explore(c, effort)
}
