package worker

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/instrument"
)

// A Process is a worker, as its parent sees it.
type Process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	pipe   *os.File
	lines  *bufio.Reader
	output []byte // the recent part of what is not a reply
	exited chan struct{}
}

// maxOutput is how much of a worker's output is kept for error messages.
const maxOutput = 256 << 10

// Start runs the test of the given name in binary, with this process's flags.
func Start(binary, test string, benchmark bool) (*Process, error) {
	p := &Process{cmd: exec.Command(binary, arguments(test, benchmark)...), exited: make(chan struct{})}
	p.cmd.Dir = instrument.Dir
	p.cmd.Env = append(os.Environ(), instrument.WorkerVariable+"=1", "GOMAXPROCS=1", "PWD="+instrument.Dir)
	pipe, end, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer end.Close()
	p.pipe, p.lines = pipe, bufio.NewReader(pipe)
	p.cmd.Stdout, p.cmd.Stderr = end, end
	if runtime.GOOS != "windows" {
		// go test waits for all that hold the test's output.
		p.cmd.ExtraFiles = []*os.File{os.Stderr}
	}
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		pipe.Close()
		return nil, fmt.Errorf("starting a worker: %w", err)
	}
	go func() {
		_ = p.cmd.Wait() // the status is in ProcessState
		// A process that the subject started may hold the pipe open.
		_ = pipe.SetReadDeadline(time.Now().Add(time.Second))
		close(p.exited)
	}()
	return p, nil
}

// arguments returns this process's, with those overridden that choose the tests or
// write files.
func arguments(test string, benchmark bool) []string {
	parts := strings.Split(test, "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	run, bench := strings.Join(parts, "/"), ""
	if benchmark {
		run, bench = "^$", run
	}
	flags := os.Args[1 : len(os.Args)-flag.NArg()]
	args := slices.Concat(slices.DeleteFunc(slices.Clone(flags), func(arg string) bool { return arg == "--" }), []string{
		"-test.run=" + run, "-test.bench=" + bench, "-test.count=1", "-test.timeout=0", "-test.v=true",
		"-test.shuffle=off", "-test.paniconexit0=false", "-test.failfast=false", "-test.artifacts=false", "-test.fuzzworker=false",
	})
	for _, name := range strings.Fields("skip fuzz cpu testlogfile coverprofile cpuprofile memprofile blockprofile mutexprofile trace") {
		args = append(args, "-test."+name+"=")
	}
	return append(append(args, "--"), flag.Args()...)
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

// Tail returns the end of a worker's output, to follow an error message, or if the
// runtime ended the worker, the start of what that said.
func Tail(output string) string {
	const most = 30
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(output), "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "=== ")
	})
	if len(lines) == 0 {
		return ""
	}
	from := max(len(lines)-most, 0)
	if fatal := slices.IndexFunc(lines, FatalLine.MatchString); fatal >= 0 {
		from = min(from, fatal)
	}
	return "; its last output was:\n  " + strings.Join(lines[from:min(from+most, len(lines))], "\n  ")
}

// Output returns what the worker has written of late, replies aside.
func (p *Process) Output() string { return string(p.output) }

// Send sends a request. If the worker has gone, the next Read says why.
func Send[T any](p *Process, request T) {
	_ = json.NewEncoder(p.stdin).Encode(request)
}

// Read waits for the next reply.
func Read[T any](p *Process) (reply T, err error) {
	for {
		line, err := p.lines.ReadBytes('\n')
		text, message, _ := bytes.Cut(line, []byte(marker))
		if p.output = append(p.output, text...); len(p.output) > 2*maxOutput {
			p.output = slices.Clone(p.output[len(p.output)-maxOutput:])
		}
		if err != nil {
			<-p.exited
			return reply, &ExitError{Status: p.cmd.ProcessState.String(), Output: p.Output()}
		}
		if len(message) > 1 {
			return reply, json.Unmarshal(message, &reply)
		}
	}
}

// Dismiss tells the worker that no more requests will come. It may be called while
// another goroutine reads.
func (p *Process) Dismiss() { p.stdin.Close() }

// Kill ends the worker at once.
func (p *Process) Kill() { _ = p.cmd.Process.Kill() } // it may have exited

// Close lets the worker end its test, which writes its coverage and runs its
// clean-ups.
func (p *Process) Close() {
	p.Dismiss()
	overdue := time.AfterFunc(30*time.Second, p.Kill)
	defer overdue.Stop()
	_, _ = io.Copy(io.Discard, p.lines) // an error is an end too
	<-p.exited
	p.pipe.Close()
}
