// Package worker runs the current test again in a child process, and carries
// messages between the two.
//
// Requests go to the child's standard input as lines of JSON. Its replies and notices
// are marked lines among whatever else it writes to standard output and error.
package worker

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/fileguard"
)

// A marker starts each line that is meant for the parent. What follows is nothing for
// a beat, JSON for a reply, or noticeSign and a notice.
const (
	marker     = "\x00unravel "
	noticeSign = "!"
)

// dismissal is the last line that a parent sends. If the input ends without it, the parent has died.
const dismissal = "\n"

// These variables give a worker the name of the test that it is for, and its own temporary directory.
const (
	testVariable = "UNRAVEL_WORKER_TEST"
	tempVariable = "UNRAVEL_WORKER_TEMP"
)

// Beat is how often a worker checks that its parent is still there.
const Beat = 50 * time.Millisecond

var (
	role      = os.Getenv(hook.WorkerVariable)
	ownTemp   = os.Getenv(tempVariable)
	requests  *bufio.Reader
	replies   *os.File
	notices   *os.File
	dismissed bool
	onBeat    atomic.Pointer[func()]
)

func init() {
	if role == "" {
		return
	}
	test := os.Getenv(testVariable)
	// What the subject starts is no worker, and sees the machine as it is.
	for _, name := range []string{hook.WorkerVariable, hook.DescribeVariable, testVariable, tempVariable, "GOMAXPROCS"} {
		_ = os.Unsetenv(name) // the names are valid
	}
	if !Is() || ownTemp == "" {
		// There is no parent to tell, but package os is to take the steps that it takes in a worker.
		hook.OnInput = func(_, _ string) {}
		return
	}
	// These have locks of their own, which the subject can never hold. Notices come
	// from within executions, and so must not wait for a beat either.
	requests = bufio.NewReader(os.Stdin)
	os.Stdin, _ = os.Open(os.DevNull) // as under go test; without one, reads fail
	replies, notices = openReplies(), openReplies()
	outliveParent()
	hook.OnInput = newInputLog().add
	if test != "" {
		fileguard.Start(ownTemp)
		hook.SkipTest = newSelection(test).skips
	}
	sim.Uncontrolled(beat)
}

// beat ends the process soon after its parent has gone, however that went.
func beat() {
	for !served.Load() {
		time.Sleep(Beat)
		tell(replies, "")
		if f := onBeat.Load(); f != nil {
			(*f)()
		}
	}
	beatOnTimer()
}

// beatOnTimer needs no goroutine, which the rest of the test might take for a leak.
func beatOnTimer() {
	tell(replies, "")
	time.AfterFunc(Beat, beatOnTimer)
}

// tell writes a marked line for the parent.
func tell(to *os.File, text string) {
	if _, err := to.WriteString(marker + text + "\n"); err != nil {
		endOrphaned()
	}
}

// endOrphaned ends a worker whose parent has gone, and so cannot remove its files.
func endOrphaned() {
	removeTemp(ownTemp)
	os.Exit(1)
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
	return []string{hook.WorkerVariable + "=" + debugRole, "GOMAXPROCS=1"}
}

// Watch has f called at every beat.
func Watch(f func()) { onBeat.Store(&f) }

// Receive reads the next request. It returns io.EOF when there are no more.
func Receive[T any]() (request T, err error) {
	if requests == nil {
		return request, errors.New("no test started this process")
	}
	if dismissed {
		return request, io.EOF
	}
	line, err := requests.ReadBytes('\n')
	if err != nil {
		endOrphaned()
	}
	if string(line) == dismissal {
		dismissed = true
		return request, io.EOF
	}
	return request, json.Unmarshal(line, &request)
}

// Dismissed reports whether the parent has dismissed this worker in the middle of a request, and so
// has no use for the reply. It may say so a little late, or not at all.
func Dismissed() bool {
	const often = time.Millisecond
	if requests != nil && !dismissed && time.Since(lookedForDismissal) > often {
		lookedForDismissal = time.Now()
		dismissed = requests.Buffered() > 0 || takeInput() // nothing else is sent before a reply
	}
	return dismissed
}

var lookedForDismissal time.Time

// Reply sends a reply.
func Reply[T any](reply T) error {
	text, err := json.Marshal(reply)
	if err == nil {
		tell(replies, string(text))
	}
	return err
}

// notify sends a notice, which the parent's [Process] takes for itself.
func notify(kind, text string) { tell(notices, noticeSign+kind+" "+text) }
