package check

import (
	"errors"
	"io"
	"runtime/debug"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// maxHeap is how much garbage that cannot be collected a worker may gather.
const maxHeap = 1 << 30

var errOwnT = errors.New("the subject failed the test's own *testing.T, which cannot be replayed or shrunk: use the explore.T of explore.Func, or an Invariant")

// Serve makes this worker serve its parent until it is dismissed. The test that it
// runs in has failed if failed reports true.
func Serve(program subject.Program, config Config, failed func() bool) error {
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
		rep.Worn = sim.Heap() > maxHeap
		if err := worker.Reply(rep); err != nil {
			return err
		}
	}
}

// Refuse tells the parent why this worker cannot serve.
func Refuse(cause error) error { return worker.Reply(reply{Err: cause.Error()}) }
