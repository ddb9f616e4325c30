package suite

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/check/agent"
	"github.com/unravel-go/unravel/internal/check/shard"
	"github.com/unravel-go/unravel/internal/check/worker"
)

// A pkg is a package whose tests are explored. The exported fields are those of go list.
type pkg struct {
	ImportPath, Dir           string
	TestGoFiles, XTestGoFiles []string
	Module                    *struct {
		Dir  string
		Main bool
	}
	Error *struct{ Err string }

	binary string
	// plain builds the tests without the scheduler, when one is first needed.
	plain   func() (string, error)
	reports *shard.Writer
	tests   []string
	started time.Time

	failed, timedOut atomic.Bool
}

// pattern returns how to name the package on a command line in this directory.
func (p *pkg) pattern() string {
	here, err := os.Getwd()
	if err != nil || p.Module == nil || !p.Module.Main {
		return p.ImportPath
	}
	relative, err := filepath.Rel(here, p.Dir)
	if err != nil || strings.HasPrefix(relative, "..") {
		return p.ImportPath
	}
	return strings.TrimSuffix("./"+filepath.ToSlash(relative), "/.")
}

// goCommand runs the go command with the user's build flags. If it fails, the error is what it said.
func (s *suite) goCommand(ctx context.Context, verb []string, operands ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, s.toolchain.Go, slices.Concat(verb, s.opts.BuildFlags, operands)...)
	var stderr bytes.Buffer
	cmd.Stderr, cmd.Env = &stderr, append(os.Environ(), "GOTMPDIR="+s.scratch)
	out, err := cmd.Output()
	if err != nil && stderr.Len() > 0 {
		return nil, errors.New(strings.TrimSpace(stderr.String()))
	}
	return out, err
}

func (s *suite) list(ctx context.Context) ([]*pkg, error) {
	const fields = "-json=ImportPath,Dir,TestGoFiles,XTestGoFiles,Module,Error"
	out, err := s.goCommand(ctx, []string{"list", "-e", fields}, s.opts.Patterns...)
	if err != nil {
		return nil, err
	}
	var packages []*pkg
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := new(pkg)
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		packages = append(packages, p)
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("%s matches no package", strings.Join(s.opts.Patterns, " "))
	}
	return packages, nil
}

// build builds a package's tests as a file of this name in dir.
func (s *suite) build(ctx context.Context, p *pkg, dir, name string, flags ...string) (string, error) {
	binary := filepath.Join(dir, name+".test.exe")
	operands := []string{p.ImportPath}
	if p.ImportPath == "command-line-arguments" {
		operands = s.opts.Patterns
	}
	// Debug information would double the time to link. The user's own -ldflags come later, and win.
	verb := append([]string{"test", "-c", "-vet=off", "-ldflags=-w", "-o", binary}, flags...)
	if _, err := s.goCommand(ctx, verb, operands...); err != nil {
		return "", err
	}
	return binary, nil
}

// buildPlain builds a package's tests without the scheduler, within its timeout. It is stopped a little
// after the tests are, so that none takes that for a failure in plain Go.
func (s *suite) buildPlain(ctx context.Context, p *pkg, dir string) (string, error) {
	if s.opts.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, p.started.Add(s.opts.Timeout+time.Second))
		defer cancel()
	}
	return s.build(ctx, p, dir, "plain")
}

// prepare builds a package's tests and lists them.
func (s *suite) prepare(ctx context.Context, p *pkg) ([]string, error) {
	if p.Error != nil {
		return nil, errors.New(p.Error.Err)
	}
	dir, err := os.MkdirTemp(s.scratch, "")
	if err != nil {
		return nil, err
	}
	if p.binary, err = s.build(ctx, p, dir, "worker", s.toolchain.Flag()); err != nil {
		return nil, err
	}
	p.plain = sync.OnceValues(func() (string, error) { return s.buildPlain(ctx, p, dir) })
	p.started = time.Now()
	if p.reports, err = s.newReports(p); err != nil {
		return nil, err
	}
	tests, err := s.listTests(ctx, p, "")
	p.tests = tests
	return tests, err
}

// newReports returns the writer of a package's report, or nil if this run is no shard and wants none.
func (s *suite) newReports(p *pkg) (*shard.Writer, error) {
	dir, part := os.Getenv(shard.ReportsVariable), shard.Shard{Count: 1}
	if s.shard == nil && dir == "" {
		return nil, nil
	}
	if s.shard != nil {
		part = *s.shard
	}
	if dir == "" {
		dir = shard.DefaultReports
	}
	w, err := shard.NewWriterFor(p.binary, dir, p.ImportPath, part)
	if err == nil {
		w.StartTests()
	}
	return w, err
}

// listTests returns the package's tests that are selected, or the subtests of one.
func (s *suite) listTests(ctx context.Context, p *pkg, test string) ([]string, error) {
	process, err := s.startWorker(ctx, p, agent.Greeting{Test: test, List: true, Options: s.opts.Run})
	if err != nil {
		return nil, err
	}
	defer process.Close()
	listing, err := worker.Read[agent.Listing](process)
	if exit, died := errors.AsType[*worker.ExitError](err); died {
		if exit.Status == "exit status 0" { // TestMain chose to run none
			return nil, nil
		}
		return nil, fmt.Errorf("the test binary ended (%s) before it came to its tests%s",
			exit.Status, worker.Tail(exit.Output))
	}
	return listing.Tests, err
}

// startWorker starts a process of the package's tests, which ends when the context does.
func (s *suite) startWorker(ctx context.Context, p *pkg, hello agent.Greeting) (*worker.Process, error) {
	cmd := exec.CommandContext(ctx, p.binary, slices.Concat(s.opts.TestFlags, s.opts.Args)...)
	cmd.Dir = p.Dir
	cmd.Env = append(s.testEnv(cmd), agent.Variable+"=1")
	process, err := worker.StartCommand(cmd)
	if err != nil {
		return nil, err
	}
	hello.SharedFiles = s.sharedFilesMarker()
	worker.Send(process, hello)
	return process, nil
}

// testEnv returns the environment of a test. As go test does, it puts the toolchain first in PATH.
func (s *suite) testEnv(cmd *exec.Cmd) []string {
	path := filepath.Dir(s.toolchain.Go) + string(os.PathListSeparator) + os.Getenv("PATH")
	return append(cmd.Environ(), "PATH="+path)
}

// sharedFilesMarker names the file that workers make once tests have changed files that others may use.
func (s *suite) sharedFilesMarker() string { return filepath.Join(s.scratch, "shared-files") }
