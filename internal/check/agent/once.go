package agent

import (
	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
)

// runOnce runs the greeting's execution, and replies whether the test passed in it, leaks aside.
func (g *Greeting) runOnce(scheduler *run.Scheduler, bind run.Binder) error {
	var out run.Outcome
	var err error
	serve.Watch()
	sim.Drive(func() { out, err = scheduler.Replay(bind, *g.Once) })
	return worker.Reply(err == nil && (out.Kind == "" || out.Kind == report.Leak))
}
