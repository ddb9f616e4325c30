// Package worker runs the current test again in a child process, and carries
// messages between the two.
//
// Requests go to the child's standard input as lines of JSON. Its replies are
// marked lines among whatever else it writes to standard output and error.
package worker

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

const marker = "\x00unravel "

// Beat is how often a worker checks that its parent is still there.
const Beat = 50 * time.Millisecond

var (
	role     = os.Getenv(instrument.WorkerVariable)
	requests *bufio.Reader
	replies  *os.File
	onBeat   atomic.Pointer[func()]
)

func init() {
	if role == "" {
		return
	}
	// What the subject starts is no worker, and sees the machine as it is.
	_, _ = os.Unsetenv(instrument.WorkerVariable), os.Unsetenv("GOMAXPROCS")
	if !Is() {
		return
	}
	// These have locks of their own, which the subject can never hold.
	requests, replies = bufio.NewReader(os.NewFile(os.Stdin.Fd(), "requests")), os.NewFile(os.Stdout.Fd(), "replies")
	sim.Uncontrolled(beat)
}

// beat ends the process soon after its parent has gone, however that went.
func beat() {
	for {
		time.Sleep(Beat)
		if _, err := replies.WriteString(marker + "\n"); err != nil {
			os.Exit(1)
		}
		if f := onBeat.Load(); f != nil {
			(*f)()
		}
	}
}

// Is reports whether this process is a worker.
func Is() bool { return role != "" && role != debugRole }

// debugRole gives a process a worker's runtime, but no parent to serve.
const debugRole = "debug"

// Debugged reports whether this process, though no worker, can run executions itself.
func Debugged() bool { return role == debugRole && hook.Runtime != nil }

// DebugEnv returns what to add to the environment of a test that was built through
// the wrapper, to make [Debugged] true there.
func DebugEnv() []string {
	return []string{instrument.WorkerVariable + "=" + debugRole, "GOMAXPROCS=1"}
}

// Watch has f called at every beat.
func Watch(f func()) { onBeat.Store(&f) }

// Receive reads the next request. It returns io.EOF when there are no more.
func Receive[T any]() (request T, err error) {
	line, err := requests.ReadBytes('\n')
	if errors.Is(err, io.EOF) {
		return request, io.EOF
	}
	return request, errors.Join(err, json.Unmarshal(line, &request))
}

// Reply sends a reply.
func Reply[T any](reply T) error {
	text, err := json.Marshal(reply)
	if err == nil {
		_, err = replies.WriteString(marker + string(text) + "\n")
	}
	return err
}
