package worker

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// A Process is a worker, as its parent sees it.
type Process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	pipe   *os.File
	lines  *bufio.Reader
	output []byte // the recent part of what is not a reply
	exited chan struct{}
	ending ending
	busy   atomic.Bool // a request has had no reply yet
}

const (
	// maxOutput is how much of a worker's output is kept for error messages.
	maxOutput = 256 << 10
	// lastWords is how long that output is read once the worker has ended.
	lastWords = time.Second
)

// StartCommand starts a binary that was built through the wrapper as a worker. It takes over the
// command's input and output, and gives it a temporary directory that lasts until it ends.
func StartCommand(cmd *exec.Cmd) (*Process, error) {
	temp, err := makeTemp()
	if err != nil {
		return nil, fmt.Errorf("making a worker's temporary directory: %w", err)
	}
	cmd.Env = slices.Concat(cmd.Environ(), tempEnv(temp), []string{hook.WorkerVariable + "=1", "GOMAXPROCS=1"})
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	if err := p.start(); err != nil {
		removeTemp(temp)
		return nil, fmt.Errorf("starting a worker: %w", err)
	}
	go func() {
		_ = cmd.Wait() // the status is in ProcessState
		endChildren(cmd.Process)
		removeTemp(temp)
		endReads(p.pipe) // a process that the subject started may hold it open
		close(p.exited)
	}()
	return p, nil
}

func (p *Process) start() error {
	pipe, end, err := os.Pipe()
	if err != nil {
		return err
	}
	defer end.Close()
	p.pipe, p.lines = pipe, bufio.NewReader(pipe)
	p.cmd.Stdout, p.cmd.Stderr = end, end
	detach(p.cmd)
	p.stdin, err = p.cmd.StdinPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		pipe.Close()
	}
	return err
}

// An ExitError says that a worker ended before it replied.
type ExitError struct {
	Status string
	Output string
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("a worker process ended unexpectedly (%s)%s", e.Status, Tail(e.Output))
}

// FatalLine matches the line with which the runtime ends a process.
var FatalLine = regexp.MustCompile(`(?m)^(fatal error|panic|SIG[A-Z]+): .*`)

// Tail returns [LastOutput] as a clause that follows an error message, or "" if there was no output.
func Tail(output string) string {
	if last := LastOutput(output); last != "" {
		return "; " + last
	}
	return ""
}

// LastOutput returns [LastLines] under a heading, or "" if there are none.
func LastOutput(output string) string {
	lines := LastLines(output)
	if len(lines) == 0 {
		return ""
	}
	return "its last output was:\n  " + strings.Join(lines, "\n  ")
}

// LastLines returns the end of a test binary's output, or if the runtime ended the process, the
// start of what that said.
func LastLines(output string) []string {
	const most = 30
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(output), "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "=== ")
	})
	from := max(len(lines)-most, 0)
	if fatal := slices.IndexFunc(lines, FatalLine.MatchString); fatal >= 0 {
		from = min(from, fatal)
	}
	return lines[from:min(from+most, len(lines))]
}

// Output returns what the worker has written of late, replies aside.
func (p *Process) Output() string { return string(p.output) }

// Send sends a request. If the worker has gone, the next Read says why.
func Send[T any](p *Process, request T) {
	p.busy.Store(true)
	_ = json.NewEncoder(p.stdin).Encode(request)
}

// Read waits for the next reply.
func Read[T any](p *Process) (reply T, err error) {
	message, err := p.nextReply()
	if err != nil {
		return reply, err
	}
	p.busy.Store(false)
	return reply, json.Unmarshal(message, &reply)
}

// nextReply returns the text of the next reply, or an [ExitError].
func (p *Process) nextReply() ([]byte, error) {
	for {
		line, err := p.lines.ReadBytes('\n')
		text, message, _ := bytes.Cut(line, []byte(marker))
		p.output = append(p.output, text...)
		if len(p.output) > 2*maxOutput {
			p.output = slices.Clone(p.output[len(p.output)-maxOutput:])
		}
		if err != nil {
			<-p.exited
			return nil, &ExitError{Status: p.cmd.ProcessState.String(), Output: p.Output()}
		}
		message = bytes.TrimSuffix(message, []byte("\n"))
		if notice, ok := bytes.CutPrefix(message, []byte(noticeSign)); ok {
			p.heed(string(notice))
		} else if len(message) > 0 {
			return message, nil
		}
	}
}

func (p *Process) heed(notice string) {
	switch kind, text, _ := strings.Cut(notice, " "); kind {
	case servedNotice:
		p.ending.served = true
		p.output = nil // what the executions wrote would bury the test's errors
	case cutShortNotice:
		p.ending.cutShort = true
	case failedNotice:
		p.ending.failed = true
	default:
		repeatInput(kind, text)
	}
}

// Dismiss tells the worker that no more requests will come. It may be called while
// another goroutine reads.
func (p *Process) Dismiss() {
	_, _ = io.WriteString(p.stdin, dismissal) // it may have gone, or been dismissed before
	p.stdin.Close()
}

// Kill ends the worker at once.
func (p *Process) Kill() { _ = p.cmd.Process.Kill() } // it may have exited

// Interrupt kills the worker if it is at work on a request. One that is idle is left to end its test.
func (p *Process) Interrupt() {
	if p.busy.Load() {
		p.Kill()
	}
}

// Close lets the worker end its test, which writes its coverage and runs its
// clean-ups.
func (p *Process) Close() {
	p.Dismiss()
	overdue := time.AfterFunc(30*time.Second, p.Kill)
	defer overdue.Stop()
	for err := error(nil); err == nil; {
		_, err = p.nextReply()
	}
	p.pipe.Close()
}
