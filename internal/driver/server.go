// Package driver runs a whole check: it spreads scenarios over workers, makes sure
// of a failure in a fresh process, shrinks it and describes it.
package driver

import (
	"errors"
	"fmt"
	"io"
	"math"
	"runtime/debug"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/feedback"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/sched"
	"github.com/unravel-go/unravel/internal/worker"
)

type operation string

const (
	exploreOp  operation = "explore"   // draw scenarios First up to End, and search each
	replayOp   operation = "replay"    // run Found.Case once, and describe its failure
	retryOp    operation = "retry"     // search Found.Case for a failure of its kind
	firstUseOp operation = "first use" // list schedules of Found.Case that interrupt a lazy set-up
	shrinkOp   operation = "shrink"    // shrink Found, which is scenario First or came of Input
	fuzzOp     operation = "fuzz"      // draw a scenario from Input, and search it
)

type request struct {
	Op         operation
	Seed       uint64
	First, End int
	Input      []byte
	Found      engine.Outcome
	Effort     engine.Effort
	// Announce asks to be told of each execution before it runs, in case it
	// ends the process.
	Announce bool
	// Prompt asks for Tally.Prompt.
	Prompt bool
}

type reply struct {
	Tally
	Found     engine.Outcome
	Schedules []sched.Schedule `json:",omitempty"`
	Err       string
	// Dirty says that goroutines had been left behind in the process.
	Dirty bool
	// Worn says that the process should be replaced.
	Worn bool
	// Features is what the executions of a fuzzer's input did.
	Features *feedback.Set `json:",omitempty"`
	// Announced, if set, is all there is to this reply, and another follows.
	Announced *scenario.Case `json:",omitempty"`
}

// stale reports whether the failure may be only what earlier executions left. One
// that was abandoned can leave a package-level lock held, or a worker without its
// timer, and the next ones then only look stuck.
func (r *reply) stale() bool { return r.Dirty && r.Found.Kind.Stuck() }

// A Tally counts work.
type Tally struct {
	// Scenarios counts those that were searched, and Complete those in which
	// nothing within the bound was left.
	Scenarios, Complete int
	// Contended counts the executions that had a choice of what to run.
	Executions, Contended int
	// Undecided is as in engine.Env.
	Undecided int
	Cost      int
	// Time is the CPU time that workers spent on it.
	Time time.Duration
	// Called lists the methods that were.
	Called []string
	// Labels is as in engine.Env.
	Labels map[string]int `json:",omitempty"`
	// Prompt has some of the scenarios in which nothing had to wait.
	Prompt []scenario.Case `json:",omitempty"`
}

// maxPrompt is how many scenarios the race detector gets to see.
const maxPrompt = 100

func (t *Tally) add(other Tally) {
	t.Scenarios += other.Scenarios
	t.Complete += other.Complete
	t.Executions += other.Executions
	t.Contended += other.Contended
	t.Undecided += other.Undecided
	t.Cost += other.Cost
	t.Time += other.Time
	t.Called = slices.Compact(slices.Sorted(slices.Values(append(t.Called, other.Called...))))
	for label, n := range other.Labels {
		if t.Labels == nil {
			t.Labels = map[string]int{}
		}
		t.Labels[label] += n
	}
	t.Prompt = append(t.Prompt, other.Prompt[:min(len(other.Prompt), maxPrompt-len(t.Prompt))]...)
}

// A server does the work: in a worker, or for real threads in the test's process.
type server struct {
	*engine.Engine
	config Config
	usual  usual
	fuzzed map[string]*feedback.Set // cases that passed
}

func newServer(program engine.Program, config Config) *server {
	return &server{Engine: &engine.Engine{Program: program, Env: engine.Env{Settings: config.Settings}}, config: config}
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
	rep.Dirty = !s.Stress && sched.Dirty()
	out, err := s.search(req, i, c)
	if rep.Scenarios++; out.Kind != "" || err != nil {
		rep.Found, rep.Dirty = out, rep.Dirty || out.Dirty
		return err
	}
	if out.Complete {
		rep.Complete++
	}
	for _, name := range out.Called {
		if !slices.Contains(rep.Called, name) {
			rep.Called = append(rep.Called, name)
		}
	}
	if req.Prompt && !out.Waited && i < 4*maxPrompt {
		rep.Prompt = append(rep.Prompt, c)
	}
	return nil
}

// scenarioSeed is the seed from which rapid draws scenario i. It is never 0,
// which to rapid means any.
func scenarioSeed(seed uint64, i int) int { return int(sched.Mix(seed, uint64(i))&math.MaxInt) | 1 }

func (s *server) draw(seed uint64, i int) (c scenario.Case, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("drawing a scenario: %v", cause)
		}
	}()
	if fixed, ok := s.fixed(i); ok {
		return scenario.Case{Scenario: fixed, Seed: uint64(scenarioSeed(seed, i)) % (1 << 20)}, nil
	}
	c = s.Cases(s.config.size(i)).Example(scenarioSeed(seed, i))
	c.LongTurns = i%4 == 1
	return c, nil
}

// fixed returns scenario i if the program gives it, and does not draw it.
func (s *server) fixed(i int) (scenario.Scenario, bool) {
	if p, ok := s.Program.(interface {
		Fixed(int) (scenario.Scenario, bool)
	}); ok && i >= 0 {
		return p.Fixed(i)
	}
	return scenario.Scenario{}, false
}

func (s *server) retry(c scenario.Case, effort engine.Effort) (engine.Outcome, error) {
	if c.Warm && !s.Stress {
		if ok, err := s.WarmUp(c); !ok {
			return engine.Outcome{}, err
		}
	}
	return s.Explore(c, effort)
}

// maxHeap is how much garbage that cannot be collected a worker may gather.
const maxHeap = 1 << 30

var errOwnT = errors.New("the subject failed the test's own *testing.T, which cannot be replayed or shrunk: use the explore.T of explore.Func, or an Invariant")

// Serve makes this worker serve its parent until it is dismissed. The test that it
// runs in has failed if failed reports true.
func Serve(program engine.Program, config Config, failed func() bool) error {
	debug.SetMaxStack(256 << 20) // a runaway recursion is found again and again
	config.Stress = false        // a worker for a check on real threads repeats its failure
	s := newServer(program, config)
	worker.Watch(watchdog())
	if err := worker.Reply(reply{}); err != nil {
		return err
	}
	for failedBefore := failed(); ; {
		req, err := worker.Receive[request]()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		s.Before = func(c scenario.Case) error {
			if req.Announce {
				announced := c
				return worker.Reply(reply{Announced: &announced})
			}
			return nil
		}
		rep := s.handle(req)
		if !failedBefore && failed() {
			rep.Err = errOwnT.Error()
		}
		rep.Worn = sched.Heap() > maxHeap
		if err := worker.Reply(rep); err != nil {
			return err
		}
	}
}
