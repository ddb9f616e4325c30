// Package serve is a worker's side of a check: the requests that need no scenario drawn, and their
// replies. Like package run, it can be linked into a test that has never heard of unravel.
package serve

import (
	"errors"
	"io"
	"runtime/debug"
	"time"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// An Op says what a request asks for.
type Op string

// The operations on a case.
const (
	Search   Op = "search"    // search it with the effort
	Replay   Op = "replay"    // run it once, and describe its failure
	Sample   Op = "sample"    // run one sample of it
	FirstUse Op = "first use" // list its schedules that interrupt a lazy set-up
)

// A Request asks a worker for work.
type Request struct {
	Op     Op
	Case   scenario.Case
	Effort run.Effort
	Sample search.Sample `json:",omitzero"`
	// Announce asks to be told of each execution before it runs, in case it
	// ends the process.
	Announce bool
}

// A Reply answers a request.
type Reply struct {
	Counts run.Counts
	// Time is the CPU time that it took.
	Time      time.Duration
	Found     Found
	Feedback  search.Feedback `json:",omitzero"`
	Schedules []sim.Schedule  `json:",omitempty"`
	Err       string
	// Dirty says that goroutines had been left behind in the process.
	Dirty bool
	// Worn says that the process should be replaced.
	Worn bool
	// Announced, if set, is all there is to this reply, and another follows.
	Announced *scenario.Case `json:",omitempty"`
}

// A Found is the outcome of a case.
type Found struct {
	run.Outcome
	// Case repeats the failure. After a pass it has only what the search learned of the pace.
	Case scenario.Case
	// Fatal says that the failure ends the process.
	Fatal bool
	// Cold says that it shows only in the first execution of a process.
	Cold bool
	// Unrepeatable says, of one that was not confirmed, that the function fails merely by running
	// again, whatever the schedule.
	Unrepeatable bool
	// Unjudged says, of one that was not confirmed, that its replay was neither legal nor illegal.
	Unjudged bool
}

// A Server does the work of requests.
type Server struct {
	Runner run.Runner
	Counts *run.Counts
	Binder func(c scenario.Case) run.Binder
	// Dismissed, if set, is asked before each execution of a search whether to give that up.
	Dismissed func() bool

	announce bool
}

// Handle runs work for a request, and fills in what every reply has.
func (s *Server) Handle(req Request, rep *Reply, work func() error) {
	start := worker.CPUTime()
	*s.Counts, s.announce = run.Counts{}, req.Announce
	if err := work(); err != nil {
		rep.Err = err.Error()
	}
	rep.Counts, rep.Time = *s.Counts, worker.CPUTime()-start
	if _, scheduled := s.Runner.(*run.Scheduler); scheduled {
		rep.Dirty, rep.Worn = sim.Dirty(), sim.Worn()
	}
}

// Do does what a request asks. Only a search can be done on real threads.
func (s *Server) Do(req Request, rep *Reply) (err error) {
	c := req.Case
	if req.Op == Search {
		rep.Found, err = s.Search(c, req.Effort)
		return err
	}
	scheduler, bind := s.Runner.(*run.Scheduler), s.Binder(c)
	scheduler.Before = nil
	var out run.Outcome
	switch req.Op {
	case Replay:
		out, err = scheduler.Replay(bind, c.Plan)
	case Sample:
		s.announceIn(scheduler, c)
		out, rep.Feedback, err = scheduler.Sample(bind, c.Plan, req.Sample)
	case FirstUse:
		rep.Schedules, err = scheduler.FirstUse(bind, c.Plan)
	}
	rep.Found = found(c, out)
	return err
}

// Search searches a case, after a warm-up if it needs one.
func (s *Server) Search(c scenario.Case, effort run.Effort) (Found, error) {
	bind := s.Binder(c)
	if scheduler, ok := s.Runner.(*run.Scheduler); ok {
		s.announceIn(scheduler, c)
		if c.Warm {
			if ok, err := scheduler.WarmUp(bind, c.Plan); !ok {
				return Found{}, err
			}
		}
	}
	out, err := s.Runner.Search(bind, c.Plan, effort)
	return found(c, out), err
}

func (s *Server) announceIn(scheduler *run.Scheduler, c scenario.Case) {
	switch {
	case s.announce:
		scheduler.Before = func(plan run.Plan) error {
			c.Plan = plan
			return worker.Reply(Reply{Announced: &c})
		}
	case s.Dismissed != nil:
		scheduler.Before = s.stopIfDismissed
	default:
		scheduler.Before = nil
	}
}

var errDismissed = errors.New("the worker was dismissed in the middle of a search")

func (s *Server) stopIfDismissed(run.Plan) error {
	if s.Dismissed() {
		return errDismissed
	}
	return nil
}

func found(c scenario.Case, out run.Outcome) Found {
	c.Plan = out.Plan
	if out.Kind == "" {
		c = scenario.Case{Plan: out.Plan}
	}
	return Found{Outcome: out, Case: c}
}

// Loop makes this worker answer its parent's requests until it is dismissed. Those may have
// more in them than a [Request], and the replies more than a [Reply].
func Loop[Req, Rep any](handle func(Req) Rep) (err error) {
	Watch()
	sim.Drive(func() {
		for err = worker.Reply(Reply{}); err == nil; {
			var req Req
			if req, err = worker.Receive[Req](); err == nil {
				err = worker.Reply(handle(req))
			}
		}
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Watch has this worker end soon if an execution runs away.
func Watch() {
	debug.SetMaxStack(256 << 20) // a runaway recursion is found again and again
	worker.Watch(watchdog())
}

// Refuse tells the parent why this worker cannot serve.
func Refuse(cause error) error { return worker.Reply(Reply{Err: cause.Error()}) }
