// Package channel runs the commands that carry inputs to a system under test.
package channel

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/unravel-go/unravel/explore/workload/internal/format"
)

// grace is how long a command may go on working after an interrupt.
const grace = 5 * time.Second

// Config is what every channel needs.
type Config struct {
	Dir string
	Env []string
	// Timeout bounds each wait for a command.
	Timeout time.Duration
	// Output receives each non-empty line that a command prints, from several
	// goroutines. The lines of a stream have an inputID of 0.
	Output func(inputID int64, stderr bool, line string)
}

// Exec runs m as a command and waits for it. If ctx ends, the command has a few
// seconds to finish.
func Exec(ctx context.Context, c Config, inputID int64, m *format.Message) error {
	p, err := start(c, string(m.Text), m.Env, nil, inputID)
	if err != nil {
		return err
	}
	if err := p.await(ctx, c.Timeout); err != nil {
		return err
	}
	return errors.Join(p.err, p.abandoned)
}

// await waits for the process to finish, and stops it if it takes too long.
func (p *process) await(ctx context.Context, timeout time.Duration) error {
	var err error
	select {
	case <-p.done:
		return nil
	case <-time.After(timeout):
		err = fmt.Errorf("the command was stopped because it had not finished after %v", timeout)
	case <-ctx.Done():
		if within(p.done, grace) {
			return nil
		}
		err = fmt.Errorf("the command was stopped because it had not finished %v after the interrupt", grace)
	}
	p.stop()
	return err
}

// within reports whether done is closed before d has passed.
func within(done <-chan struct{}, d time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(d):
		return false
	}
}
