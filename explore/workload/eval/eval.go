// Package eval runs a workload spec: it generates the inputs, sends them to the
// spec's channels, records everything in an eval directory and checks the
// spec's signals. It is what `unravel eval` calls.
//
//	summary, err := eval.Run(ctx, eval.Options{Dir: "shop"})
//
// That reads shop/.rngo, and leaves the resolved spec and a SQLite log of every
// input and output in shop/.rngo/evals/last. [Check] only reads the spec. The
// format of both is described in docs/workloads.md.
//
// A spec's channels are shell commands. Run only specs that you trust.
package eval

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/unravel-go/unravel/explore/workload/internal/evallog"
	"github.com/unravel-go/unravel/explore/workload/internal/spec"
)

// DefaultTimeout is the timeout of [Options] that set none.
const DefaultTimeout = 10 * time.Minute

// Options configures an eval. The zero value evaluates the project in the
// current directory.
type Options struct {
	// Dir is the project: it holds .rngo and .env, and commands run in it.
	Dir string
	// Spec, if not empty, is a file that takes the place of .rngo.
	Spec string
	// Scenario, if not empty, is applied to each prototype that has one of this name.
	Scenario string
	// Stdout, if not nil, receives each input as a line of JSON, and no channel
	// is started.
	Stdout io.Writer
	// Realtime makes each input wait for its timestamp.
	Realtime bool
	// Limit, if positive, ends the eval after that many inputs.
	Limit int64
	// Timeout bounds the wait for an exec command to finish, for a stream to
	// take one input, and for a stream to exit after its last.
	Timeout time.Duration
	// Progress, if not nil, is called ten times a second from another goroutine.
	Progress func(Progress)
}

// Progress says how far an eval has come.
type Progress struct {
	Inputs int64
	Errors int64     // outputs of level error
	Time   time.Time // of the latest input, or of the one awaited
	Done   float64   // from 0 to 1
}

// Check reports every mistake in the spec, one a line with its file and line
// number. It writes and starts nothing.
func Check(o Options) error {
	_, _, err := load(o)
	return err
}

// Run evaluates the spec. If ctx ends, Run stops generating, gives the channels
// a few seconds to finish what they were sent, and commits the log.
//
// The error is nil only if the eval ran to its end, no channel failed and every
// signal held. The summary is nil only if the eval could not begin. For a bad
// spec Run writes and starts nothing.
func Run(ctx context.Context, o Options) (*Summary, error) {
	s, env, err := load(o)
	if err != nil {
		return nil, err
	}
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	return run(ctx, o, s, env)
}

func load(o Options) (*spec.Spec, []string, error) {
	s, specErr := spec.Load(spec.Options{
		Dir: o.Dir, File: o.Spec, Scenario: o.Scenario, Now: time.Now(), CheckQuery: evallog.CheckQuery,
	})
	env, envErr := environment(o.Dir)
	return s, env, errors.Join(envErr, specErr)
}
