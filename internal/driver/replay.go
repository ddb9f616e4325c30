package driver

import (
	"fmt"

	"github.com/unravel-go/unravel/internal/engine"
	"github.com/unravel-go/unravel/internal/saved"
)

// only runs one failure in place of a search. Unlike a file that has gone stale, a
// case that no longer fits is an error, since the test would check nothing.
func (d *driver) only(record saved.Failure) (Result, error) {
	if _, err := d.program.Bind(record.Case, &engine.Env{Settings: d.Settings}); err != nil {
		return Result{}, fmt.Errorf("the case given to Replay does not fit the subject: %w", err)
	}
	if result, err := d.rerun(record); result.Failure != nil || err != nil {
		return result, err
	}
	d.tally = d.retried
	d.tally.Scenarios = 1
	return d.pass()
}

// ReplayHere runs a failure once more in this process, for a debugger's sake, and
// reports whether it failed in the same way. The process must have been started
// as a worker is, and must not have run the subject yet.
func ReplayHere(program engine.Program, config Config, record saved.Failure) (bool, error) {
	out, err := newServer(program, config).Replay(record.Case)
	return out.Kind == record.Kind, err
}
