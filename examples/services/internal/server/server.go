// Package server starts real servers on loopback for the length of a test.
//
// A test whose server is not installed is skipped, with the command that
// installs it. If the environment variable CI is set, it fails instead.
package server

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// missing ends a test that needs a program which is not installed.
func missing(t testing.TB, program, debian, homebrew string) {
	t.Helper()
	end := t.Skipf
	if os.Getenv("CI") != "" {
		end = t.Fatalf
	}
	end("%s is not installed; run `apt-get install %s` or `brew install %s`", program, debian, homebrew)
}

// freePorts returns n different ports on which nothing listens just now.
func freePorts(t testing.TB, n int) []int {
	t.Helper()
	ports := make([]int, n)
	for i := range ports {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		ports[i] = l.Addr().(*net.TCPAddr).Port
	}
	return ports
}

// A process is a running server.
type process struct {
	cmd    *exec.Cmd
	log    string        // the file that holds its output
	exited chan struct{} // closed when it has
}

// start runs cmd, with its output in a file in dir.
func start(cmd *exec.Cmd, dir string) (*process, error) {
	p := &process{cmd: cmd, log: filepath.Join(dir, "server.log"), exited: make(chan struct{})}
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // a server that is stopped by a signal always "fails"
		close(p.exited)
	}()
	return p, nil
}

// stop sends sig, and waits for the process to exit.
func (p *process) stop(sig os.Signal) {
	if p.cmd.Process.Signal(sig) != nil {
		_ = p.cmd.Process.Kill() // it has exited, or the system has no such signal
	}
	<-p.exited
}

// await polls ready. If the server exits, or is not ready in a minute, the error
// holds its output.
func (p *process) await(ctx context.Context, ready func() bool) error {
	deadline := time.After(time.Minute)
	for !ready() {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ctx.Done():
			return ctx.Err()
		case <-p.exited:
		case <-deadline:
		}
		output, _ := os.ReadFile(p.log)
		return fmt.Errorf("%s did not become ready:\n%s", p.cmd.Path, output)
	}
	return nil
}
