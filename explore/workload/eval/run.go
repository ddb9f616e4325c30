package eval

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/evallog"
	"github.com/unravel-go/unravel/explore/workload/internal/sim"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// maxInput bounds what a spec's own limit cannot: references may repeat earlier
// inputs, and those earlier ones, so that a small spec fills any memory.
const maxInput = 64 << 20

// A runner is an eval in progress.
type runner struct {
	Options
	spec    *spec.Spec
	log     *evallog.Log
	summary *Summary
	stdout  *bufio.Writer // nil unless inputs are printed
	routes  map[*spec.Channel]*route

	// Generating stops when running ends: at an interrupt, or when halt is
	// called because a stream or the log has failed.
	running context.Context
	halt    context.CancelFunc

	inputs, errors, now atomic.Int64 // for Progress
}

func run(ctx context.Context, o Options, s *spec.Spec, env []string) (*Summary, error) {
	began := time.Now()
	r := &runner{Options: o, spec: s, routes: map[*spec.Channel]*route{}}
	r.running, r.halt = context.WithCancel(ctx)
	defer r.halt()
	dir, log, err := createDirectory(o.Dir, s, func(error) { r.halt() })
	if err != nil {
		return nil, err
	}
	r.log, r.summary = log, newSummary(dir, s)
	r.now.Store(s.Window.Start)
	defer r.reportProgress()()

	r.timing("simulation_start")
	if o.Stdout != nil {
		r.stdout = bufio.NewWriterSize(o.Stdout, 64<<10)
	} else {
		r.openRoutes(env)
	}
	errs := []error{r.generate(ctx), r.flush(), r.closeRoutes(ctx)}
	r.timing("simulation_end")
	for _, signal := range s.Signals {
		if ctx.Err() == nil {
			errs = append(errs, r.signal(ctx, signal))
		}
	}
	if ctx.Err() != nil {
		errs = append(errs, fmt.Errorf("interrupted: %w", context.Cause(ctx)))
	}
	r.logSignals()
	errs = append(errs, log.Close())
	r.summary.Elapsed = time.Since(began)
	return r.summary, errors.Join(errs...)
}

func (r *runner) timing(key string) {
	r.log.Metadata("timing", fmt.Sprintf(`{"key":%q,"timestamp":%q}`, key, evallog.WallTime()))
}

func (r *runner) generate(ctx context.Context) error {
	var buf []byte
	for event := range sim.Events(r.spec) {
		r.now.Store(event.Time)
		if r.Realtime {
			r.waitUntil(time.UnixMilli(event.Time))
		}
		if r.running.Err() != nil {
			break
		}
		tally := &r.summary.Effects[event.Of.Index]
		offset := (event.Time - r.spec.Window.Start) / 1000
		if missing := event.Missing; missing != nil {
			if missing.Fatal {
				return fmt.Errorf("effect %s: %s: %s", event.Effect, missing.Path, missing.Reason)
			}
			buf = value.AppendJSON(buf[:0], types.String(missing.Reason))
			r.log.Skipped(event.Effect, offset, missing.Path, string(buf))
			tally.skip(missing)
			continue
		}
		if value.Size(event.Data, maxInput) > maxInput {
			return fmt.Errorf("effect %s: an input has grown past %d MiB; "+
				"take only the fields that it needs of a reference", event.Effect, maxInput>>20)
		}

		// The log hears of an input only after it has gone out.
		status, attempted := evallog.Unrouted, true
		if r.stdout != nil {
			buf = append(value.AppendJSON(buf[:0], event.Object()), '\n')
			_, err := r.stdout.Write(buf)
			attempted = err == nil // flush reports the error
		} else if route := r.routes[event.Of.Channel]; route != nil {
			status, attempted = route.send(ctx, event)
		}
		if !attempted {
			break
		}
		buf = value.AppendJSON(buf[:0], event.Data)
		r.log.Input(event.ID, event.Effect, offset, string(buf), event.Time, status)
		tally.count(status)
		if r.inputs.Add(1) == r.Limit {
			break
		}
	}
	return nil
}

func (r *runner) waitUntil(t time.Time) {
	if !t.After(time.Now()) {
		return
	}
	if r.flush() != nil {
		r.halt() // a later flush gives the same error
	}
	select {
	case <-time.After(time.Until(t)):
	case <-r.running.Done():
	}
}

func (r *runner) flush() error {
	if r.stdout == nil {
		return nil
	}
	if err := r.stdout.Flush(); err != nil {
		return fmt.Errorf("printing inputs: %w", err)
	}
	return nil
}

// reportProgress calls Progress until stop is called.
func (r *runner) reportProgress() (stop func()) {
	if r.Progress == nil {
		return func() {}
	}
	var reporter sync.WaitGroup
	stopped := make(chan struct{})
	reporter.Go(func() {
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-stopped:
				return
			case <-ticks:
			}
			w, now := r.spec.Window, r.now.Load()
			p := Progress{Inputs: r.inputs.Load(), Errors: r.errors.Load(), Time: time.UnixMilli(now)}
			p.Done = min(float64(now-w.Start)/float64(w.End-w.Start), 1)
			if r.Limit > 0 {
				p.Done = max(p.Done, float64(p.Inputs)/float64(r.Limit))
			}
			r.Progress(p)
		}
	})
	return func() {
		close(stopped)
		reporter.Wait()
	}
}
