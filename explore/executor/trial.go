package executor

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/unravel-go/unravel/explore/executor/internal/redact"
)

// grace is how long a clean-up gets once the context has ended. It may well be
// stuck behind the call that hung.
const grace = 500 * time.Millisecond

// A trial is one run of a check. Its steps run in a goroutine of their own,
// like a test's: the first failure ends that goroutine, and the caller can leave
// it behind in a call that hangs.
type trial struct {
	ctx  context.Context
	name string

	mu       sync.Mutex
	doing    string         // the step in progress
	failure  *Failure       // the first
	cleanups []func() error // not yet run
	over     bool           // the verdict is in: nothing new may start
}

// run runs the steps and then the clean-ups.
func (t *trial) run(steps func()) Outcome {
	if err := t.ctx.Err(); err != nil {
		t.record(err, "not run: %v", err)
		return Outcome{t.name, t.failure}
	}
	select {
	case <-t.start(steps):
	case <-t.ctx.Done():
		t.record(t.ctx.Err(), "%s did not return: %v", t.step(), t.ctx.Err())
	}

	t.mu.Lock()
	cleanups := t.cleanups
	t.over = true
	t.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		t.cleanUp(cleanup)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	return Outcome{t.name, t.failure}
}

// start runs f in a goroutine, where a panic or runtime.Goexit is a failure.
func (t *trial) start(f func()) (done <-chan struct{}) {
	c := make(chan struct{})
	go func() {
		defer close(c)
		exited := true
		defer func() {
			if exited {
				t.record(nil, "%s ended its goroutine", t.step())
			}
		}()
		if panicked := redact.Catch(f); panicked != "" {
			t.record(nil, "%s ended in %s", t.step(), panicked)
		}
		exited = false
	}()
	return c
}

func (t *trial) cleanUp(cleanup func() error) {
	t.mu.Lock()
	t.doing = "the factory's clean-up"
	t.mu.Unlock()
	done := t.start(func() {
		if err := cleanup(); err != nil {
			t.record(err, "the factory's clean-up failed: %s", redact.Factory(err, Redact))
		}
	})
	select {
	case <-done:
		return
	case <-t.ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(grace):
		t.record(t.ctx.Err(), "the factory's clean-up did not return: %v", t.ctx.Err())
	}
}

// later arranges for cleanup to run, even if its Seed outlasted the trial.
func (t *trial) later(cleanup func() error) {
	t.mu.Lock()
	over := t.over
	if !over {
		t.cleanups = append(t.cleanups, cleanup)
	}
	t.mu.Unlock()
	if over {
		_ = cleanup() // the check has failed already
	}
}

// begin names the step that starts. In a trial that was left behind it ends the
// goroutine, so that nothing touches an executor after its clean-up.
func (t *trial) begin(step string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over {
		runtime.Goexit()
	}
	t.doing = step
}

func (t *trial) step() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.doing
}

func (t *trial) record(cause error, format string, args ...any) {
	failure := &Failure{Check: t.name, Detail: fmt.Sprintf(format, args...), cause: func() error { return cause }}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failure == nil {
		t.failure = failure
	}
}

// fail records a failure and ends the steps.
func (t *trial) fail(cause error, format string, args ...any) {
	t.record(cause, format, args...)
	runtime.Goexit()
}

func (t *trial) require(ok bool, format string, args ...any) {
	if !ok {
		t.fail(nil, format, args...)
	}
}
