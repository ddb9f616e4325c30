// Package suite is unravel explore: it runs the tests that packages already have, each under many
// schedules. It builds each package's tests with the agent linked in, and gives each test a check of
// its own. A test is blamed only for what it would do in plain Go too.
package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal"
	"github.com/unravel-go/unravel/internal/check/shard"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/run"
)

// Options say what to explore, and how.
type Options struct {
	Patterns []string
	// BuildFlags go to the go command, and TestFlags to each test binary, after which come its Args.
	BuildFlags, TestFlags, Args []string
	Run                         run.Options
	Seed                        uint64
	// Budget, if set, is how long to search each test.
	Budget, ShrinkTime time.Duration
	// Timeout, if set, is how long the tests of one package may take.
	Timeout time.Duration
	// Short cuts the work to a fifth.
	Short    bool
	FailFast bool
	// Save puts failures under testdata, and not in the user's cache.
	Save bool
	// Cores is how many to use, or 0 for all.
	Cores int
	// ReplayFlags are those that the command to replay a failure has to repeat.
	ReplayFlags []string
	// Progress is told of a first build.
	Progress instrument.Progress
}

// A suite is one run of the command.
type suite struct {
	opts      Options
	toolchain instrument.Toolchain
	output    Output
	scratch   string
	shard     *shard.Shard

	// cores has a token for each that is idle.
	cores chan struct{}
	// sharedFiles is held for writing by a test that must run alone.
	sharedFiles sync.RWMutex
	failed      atomic.Bool
	summary     Summary
}

// Run explores the tests of the packages, and tells output of each as it ends. If the context
// ends first, the summary has those that had ended.
func Run(ctx context.Context, opts Options, output Output) (*Summary, error) {
	s, err := newSuite(opts, output)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(s.scratch)
	packages, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	// One package is built while the tests of those before it run.
	var running sync.WaitGroup
	for i, p := range packages {
		if s.stopped(ctx) {
			break
		}
		s.start(ctx, p, i == len(packages)-1, &running)
	}
	running.Wait()
	s.summary.Interrupted = ctx.Err() != nil
	return &s.summary, nil
}

func newSuite(opts Options, output Output) (*suite, error) {
	if opts.Cores == 0 {
		opts.Cores = runtime.GOMAXPROCS(0)
	}
	s := &suite{opts: opts, output: output, cores: make(chan struct{}, opts.Cores)}
	for range opts.Cores {
		s.cores <- struct{}{}
	}
	var err error
	if s.shard, err = shard.FromEnv(os.Getenv); err != nil {
		return nil, err
	}
	if s.toolchain, err = instrument.Prepare(opts.Progress); err != nil {
		return nil, err
	}
	if s.toolchain, err = s.toolchain.WithAgent(internal.AgentSource); err != nil {
		return nil, err
	}
	s.scratch, err = os.MkdirTemp("", "unravel-")
	return s, err
}

func (s *suite) stopped(ctx context.Context) bool {
	return ctx.Err() != nil || s.opts.FailFast && s.failed.Load()
}

// start builds a package and starts each of its tests as cores come free.
func (s *suite) start(ctx context.Context, p *pkg, last bool, running *sync.WaitGroup) {
	s.output.Package(PackageEvent{Package: p.ImportPath, Status: Started})
	if len(p.TestGoFiles)+len(p.XTestGoFiles) == 0 && p.Error == nil {
		s.output.Package(PackageEvent{Package: p.ImportPath, Status: Skipped})
		return
	}
	tests, err := s.prepare(ctx, p)
	if err != nil {
		if ctx.Err() == nil {
			s.failed.Store(true)
			s.summary.addBroken()
			s.output.Package(PackageEvent{
				Package: p.ImportPath, Status: Failed, Problem: err.Error(), Unbuilt: p.binary == "",
			})
		}
		return
	}
	s.output.Expect(len(tests))
	var own sync.WaitGroup
	for i, test := range tests {
		// The last few tests share out the cores that the others leave idle.
		workers := 1
		if last {
			workers = max(s.opts.Cores/len(tests), 1)
		}
		s.startTest(ctx, p, test, workers, len(tests)-i, &own)
	}
	running.Go(func() {
		own.Wait()
		s.finish(ctx, p)
	})
}

func (s *suite) startTest(ctx context.Context, p *pkg, test string, workers, left int, running *sync.WaitGroup) {
	<-s.cores
	if s.stopped(ctx) {
		s.cores <- struct{}{}
		return
	}
	running.Go(func() {
		t := &exploration{suite: s, pkg: p, test: test, workers: workers, deadline: s.share(p, left)}
		subtests := t.explore(ctx)
		s.cores <- struct{}{}
		if subtests != nil {
			t.exploreSubtests(ctx, subtests)
		}
	})
}

// share returns when a test must end, for so many to have their share of what is left of the timeout.
func (s *suite) share(p *pkg, left int) time.Time {
	if s.opts.Timeout == 0 {
		return time.Time{}
	}
	rounds := (left + s.opts.Cores - 1) / s.opts.Cores
	return time.Now().Add(time.Until(p.started.Add(s.opts.Timeout)) / time.Duration(rounds))
}

func (s *suite) finish(ctx context.Context, p *pkg) {
	_ = os.RemoveAll(filepath.Dir(p.binary)) // the whole scratch directory goes in the end
	event := PackageEvent{
		Package: p.ImportPath, Status: Passed, Elapsed: time.Since(p.started), NoTests: len(p.tests) == 0,
	}
	var problem error
	switch {
	case p.timedOut.Load():
		problem = fmt.Errorf("the tests timed out after %v, and some were not explored", s.opts.Timeout)
	case ctx.Err() != nil:
		problem = errors.New("interrupted")
	case p.reports != nil:
		problem = p.reports.EndTests(p.failed.Load())
	}
	if problem != nil {
		s.summary.addBroken()
		event.Problem = problem.Error()
	}
	if problem != nil || p.failed.Load() {
		event.Status = Failed
	}
	s.output.Package(event)
}
