package eval

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/unravel-go/unravel/explore/workload/internal/channel"
	"github.com/unravel-go/unravel/explore/workload/internal/evallog"
	"github.com/unravel-go/unravel/explore/workload/internal/format"
	"github.com/unravel-go/unravel/explore/workload/internal/sim"
)

// A route is an open channel.
type route struct {
	*runner
	config  channel.Config
	stream  *channel.Stream // nil for exec
	message format.Message  // reused

	mu    sync.Mutex // guards the outputs in tally
	tally ChannelSummary
}

// openRoutes starts the streams. It halts the eval if one cannot start.
func (r *runner) openRoutes(env []string) {
	for _, c := range r.spec.Channels {
		rt := &route{runner: r, tally: ChannelSummary{Name: c.Name}}
		rt.config = channel.Config{Dir: r.Dir, Env: env, Timeout: r.Timeout, Output: rt.output}
		r.routes[c] = rt
		if c.Exec {
			continue
		}
		rt.stream, rt.tally.Err = channel.Start(r.running, rt.config, c.Command, r.halt)
		if rt.tally.Err != nil {
			r.halt()
			return
		}
	}
}

func (rt *route) output(inputID int64, isError bool, line string) {
	level := evallog.Info
	rt.mu.Lock()
	rt.tally.Outputs++
	if isError {
		level = evallog.Error
		rt.errors.Add(1)
		rt.tally.Errors++
		if rt.tally.Errors == 1 {
			rt.tally.FirstError = line
		}
	}
	rt.mu.Unlock()
	rt.log.Output(rt.tally.Name, inputID, level, line)
}

// send delivers an input. It was not attempted if the eval ended first.
func (rt *route) send(ctx context.Context, event sim.Event) (status evallog.Status, attempted bool) {
	m := &rt.message
	m.Text, m.Env = m.Text[:0], m.Env[:0]
	err := event.Of.Format.Render(m, event.Input)
	switch {
	case err != nil:
	case rt.stream == nil:
		err = channel.Exec(ctx, rt.config, event.ID, m)
	default:
		m.Text = append(m.Text, '\n')
		err = rt.stream.Send(rt.running, m.Text, channel.Receipt{ID: event.ID, Effect: event.Of.Index})
		if errors.Is(err, channel.ErrNotSent) {
			return "", false
		}
		if err != nil {
			rt.halt() // Close gives the cause
			return evallog.Failed, true
		}
	}
	if err != nil {
		rt.output(event.ID, true, err.Error())
		return evallog.Failed, true
	}
	return evallog.Sent, true
}

// closeRoutes closes the streams that were fed, and then those that only print,
// so that these can report what the others did.
func (r *runner) closeRoutes(ctx context.Context) error {
	unread := make([][]channel.Receipt, len(r.spec.Channels))
	for _, fed := range []bool{true, false} {
		var closing sync.WaitGroup
		for i, c := range r.spec.Channels {
			if rt := r.routes[c]; rt != nil && rt.stream != nil && rt.stream.Fed() == fed {
				closing.Go(func() { unread[i], rt.tally.Err = rt.stream.Close(ctx) })
			}
		}
		closing.Wait()
	}

	var errs []error
	for i, c := range r.spec.Channels {
		rt := r.routes[c]
		if rt == nil {
			continue
		}
		r.retract(unread[i])
		for _, e := range r.spec.Effects {
			if e.Channel == c {
				rt.tally.Sent += r.summary.Effects[e.Index].Sent
			}
		}
		r.summary.Channels = append(r.summary.Channels, rt.tally)
		if rt.tally.Err != nil {
			errs = append(errs, fmt.Errorf("channel %s: %w", c.Name, rt.tally.Err))
		}
	}
	return errors.Join(errs...)
}

// retract corrects the record of the last inputs of a stream, which reached
// its pipe and no further.
func (r *runner) retract(unread []channel.Receipt) {
	retracted := map[int]bool{}
	for _, input := range unread {
		tally := &r.summary.Effects[input.Effect]
		tally.Sent--
		tally.Failed++
		if !retracted[input.Effect] {
			retracted[input.Effect] = true
			r.log.Retract(tally.Name, input.ID)
		}
	}
}
