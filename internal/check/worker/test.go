package worker

// This file has a worker run its parent's test: which tests it runs, and whether the test fails there.

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// Start runs the test of the given name in binary, in dir, with this process's flags. A worker
// that is to describe its values needs to know that from its start.
func Start(binary, dir, test string, describes bool) (*Process, error) {
	cmd := exec.Command(binary, arguments(test)...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), testVariable+"="+test)
	if describes {
		cmd.Env = append(cmd.Env, hook.DescribeVariable+"=1")
	}
	p, err := StartCommand(cmd)
	if err == nil {
		p.ending.test = test
	}
	return p, err
}

// arguments returns this process's, with those overridden that choose the tests or write files.
func arguments(test string) []string {
	flags := slices.Clone(os.Args[1 : len(os.Args)-flag.NArg()])
	args := append(slices.DeleteFunc(flags, func(arg string) bool { return arg == "--" }),
		"-test.count=1", "-test.timeout=0", "-test.v=true", "-test.shuffle=off", "-test.paniconexit0=false",
		"-test.failfast=false", "-test.artifacts=false", "-test.fuzzworker=false")
	const cleared = "bench fuzz cpu testlogfile coverprofile cpuprofile memprofile blockprofile mutexprofile trace"
	for name := range strings.FieldsSeq(cleared) {
		args = append(args, "-test."+name+"=")
	}
	// A test keeps the parent's -run and -skip, so that the same subtests come before it. See selection.
	switch {
	case strings.HasPrefix(test, "Benchmark"):
		args = append(args, "-test.skip=", "-test.run=^$", "-test.bench="+exactPattern(test))
	case strings.HasPrefix(test, "Fuzz"):
		args = append(args, "-test.skip=", "-test.run="+exactPattern(test))
	}
	return append(append(args, "--"), flag.Args()...)
}

func exactPattern(test string) string {
	parts := strings.Split(test, "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	return strings.Join(parts, "/")
}

// A selection says which tests a worker runs. Those are its target, and the subtests of
// the same top-level test that run before it, since they may set what the target uses.
type selection struct {
	target   string
	siblings sync.Map // the names of those other subtests
	started  sync.Once
	// reached says that the target has begun, and does not wait for its siblings as a parallel test does.
	reached atomic.Bool
}

func newSelection(target string) *selection { return &selection{target: target} }

func (s *selection) skips(name string, parallel bool) bool {
	if hook.Runtime.Executing { // the subject itself runs this one
		return false
	}
	// Examples and fuzz tests come after the tests, and read this flag anew.
	s.started.Do(func() { _ = flag.Set("test.run", "^$") }) // the flag is testing's
	top, _, _ := strings.Cut(s.target, "/")
	if name == s.target {
		s.reached.Store(!parallel)
	}
	switch {
	case isWithin(s.target, name) || isWithin(name, s.target):
		return false
	case !isWithin(name, top) || s.reached.Load() || served.Load():
		return true
	case parallel:
		return !s.belowSibling(name) // otherwise it would run beside the target, or after it
	}
	s.siblings.Store(name, true)
	return false
}

func (s *selection) belowSibling(name string) bool {
	for above := path.Dir(name); strings.Contains(above, "/"); above = path.Dir(above) {
		if _, ok := s.siblings.Load(above); ok {
			return true
		}
	}
	return false
}

// isWithin reports whether a test is another, or a subtest of it.
func isWithin(test, other string) bool { return strings.HasPrefix(test+"/", other+"/") }

// served says that this worker has run its last execution.
var served atomic.Bool

// These notices say what to make of a worker's test once it has been served.
const (
	servedNotice   = "served"
	cutShortNotice = "cut"
	failedNotice   = "failed"
)

// Served says that this worker has run its last execution. If its test fails from
// here on, [Process.Failure] says so.
func Served() {
	served.Store(true)
	notify(servedNotice, "")
}

// HasServed reports whether [Served] was called.
func HasServed() bool { return served.Load() }

// CutShort says that the test no longer takes the course that it takes in the parent,
// so that its verdict means nothing.
func CutShort() { notify(cutShortNotice, "") }

// Failed says that the test has failed in a way that counts, even if it was cut short.
func Failed() { notify(failedNotice, "") }

// An ending is what a parent knows of how the test ended in a worker.
type ending struct {
	test                     string
	served, cutShort, failed bool
}

// Failure returns an error if the worker's test failed after it was served. The worker must have been closed.
func (p *Process) Failure() error {
	e := p.ending
	verdict := strings.Contains(p.Output(), "--- FAIL: "+e.test+" (")
	if e.failed || e.served && !e.cutShort && verdict {
		return fmt.Errorf("the test failed after this check in a worker process, which is where the subject runs. "+
			"To keep the rest of a test out of workers, see explore.InWorker%s", Tail(p.Output()))
	}
	return nil
}

// FailedInTheEnd reports whether the worker ran its last execution and then ended with a failure, as
// a TestMain that checks something makes it. The worker must have been closed.
func (p *Process) FailedInTheEnd() bool {
	return p.ending.served && (p.ending.failed || p.cmd.ProcessState.ExitCode() > 0)
}
