package check

import (
	"errors"
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// onThreads is the venue of a check on real threads. Nothing replays there: the recorded history
// is the evidence.
type onThreads struct {
	driver *driver
	spawn  Spawner
}

func (v *onThreads) fresh(req request) (reply, error) {
	rep := v.driver.local.handle(req)
	if rep.Err != "" {
		return rep, errors.New(rep.Err)
	}
	return rep, nil
}

func (v *onThreads) open(*workerSet) session { return v }

func (v *onThreads) serve(req request) (reply, error) { return v.fresh(req) }

func (v *onThreads) close() {}

func (v *onThreads) wait() {}

func (v *onThreads) replay(scenario.Case) (serve.Found, error) { return serve.Found{}, nil }

func (v *onThreads) confirm(found serve.Found, _ report.Kind) (serve.Found, error) { return found, nil }

// searchElsewhere tries a case under the scheduler if that has repeated its failure before, which
// real threads seldom do.
func (v *onThreads) searchElsewhere(c scenario.Case, kind report.Kind) (serve.Found, error) {
	if len(c.Schedule)+len(c.Numbered) == 0 {
		return serve.Found{}, nil
	}
	return v.scheduled(c, kind), nil
}

// explain tries a failure under the scheduler, which can say how it comes about.
func (v *onThreads) explain(found serve.Found) serve.Found {
	if traced := v.scheduled(found.Case, found.Kind); traced.Kind != "" {
		return traced
	}
	return found
}

// scheduled searches a case under the scheduler, unless the subject may be a real service.
func (v *onThreads) scheduled(c scenario.Case, kind report.Kind) serve.Found {
	if !v.driver.outline.OwnModel {
		return serve.Found{}
	}
	config := v.driver.config
	config.Stress = false
	controlled := newDriver(v.driver.subject, config, v.spawn)
	controlled.cutOff = v.driver.cutOff
	defer controlled.venue.wait()
	found, err := controlled.searchAndConfirm(c, kind)
	if found.Kind == "" || found.Unsimulated != "" || err != nil {
		return serve.Found{}
	}
	found = controlled.advise(found)
	found.Failure.Details = append(found.Failure.Details, "the scheduler repeated it, to show this interleaving")
	return found
}

// showRaceDetector runs scenarios on real threads in this process, where the race
// detector fails the test if it sees a race. Those that block or sleep are left
// out, since here that would strand goroutines or take real time.
func (d *driver) showRaceDetector() {
	env := subject.ForRaceDetector(d.config.Settings)
	for _, c := range d.tally.NonBlocking {
		// Any other fault is the scheduler's to find, since it can replay it.
		effort := run.Effort{Executions: 10, Deadline: time.Now().Add(10 * time.Millisecond)}
		_, _ = env.Runner().Search(d.subject.Binder(c, env), c.Plan, effort)
	}
}
