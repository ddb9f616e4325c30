package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/check/agent"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/run/function"
	"github.com/unravel-go/unravel/internal/subject"
)

// An exploration is the check of one test or subtest.
type exploration struct {
	suite   *suite
	pkg     *pkg
	test    string
	workers int
	// deadline is set if the package has a timeout.
	deadline time.Time
	// brief cuts the work to a fifth.
	brief bool
	// alone says that no other process of the tests may run beside one of this test.
	alone bool

	started time.Time
	// whole is the test's own verdict, while its subtests are explored.
	whole TestEvent
	// status is how it ended, once it has.
	status Status
	// mainFailed says that TestMain failed after the last search, and afterTests is what it wrote.
	mainFailed bool
	afterTests string
}

// A verdict is what an exploration came to.
type verdict struct {
	TestEvent
	result check.Result
	// partly says that subtests, explored one by one, may get further than the whole did.
	partly bool
}

// explore explores the test and reports it, unless it returns subtests to explore first.
func (t *exploration) explore(ctx context.Context) (subtests []string) {
	s := t.suite
	t.started = time.Now()
	if s.opts.Timeout > 0 && time.Since(t.pkg.started) > s.opts.Timeout {
		t.pkg.timedOut.Store(true)
		return nil
	}
	s.output.Test(TestEvent{Package: t.pkg.ImportPath, Test: t.test, Status: Started})
	if s.opts.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, t.pkg.started.Add(s.opts.Timeout))
		defer cancel()
	}
	v := t.judgeAmongOthers(ctx)
	if ctx.Err() != nil && v.Status != Failed {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			t.pkg.timedOut.Store(true)
		}
		t.end(TestEvent{Status: Skipped, Cause: Interrupted})
		return nil
	}
	if subtests := t.subtestsToExplore(ctx, v); len(subtests) > 0 {
		t.whole = v.TestEvent
		return subtests
	}
	if v.Status == Failed && v.result.Failure != nil {
		v.Text = t.describe(v)
		if strings.Contains(t.test, "/") {
			v.Text += "\nthis subtest ran without the others, so the failure is not its own if it relies on them"
		}
	}
	t.record(v)
	t.end(v.TestEvent)
	return nil
}

// subtestsToExplore returns those that are to run alone, given the verdict on the whole test.
func (t *exploration) subtestsToExplore(ctx context.Context, v verdict) []string {
	if v.Status == Failed || strings.Contains(t.test, "/") {
		return nil
	}
	if v.partly {
		if subtests := t.subtests(ctx); len(subtests) > 1 {
			return subtests
		}
	}
	return t.subtestsThatFailed(ctx)
}

// exploreSubtests explores each alone. The test stands or falls with them, and is not counted beside them.
func (t *exploration) exploreSubtests(ctx context.Context, subtests []string) {
	const many = 20
	s := t.suite
	s.output.Expect(len(subtests))
	var running sync.WaitGroup
	statuses := make([]Status, len(subtests))
	for i, name := range subtests {
		<-s.cores
		if s.stopped(ctx) {
			s.cores <- struct{}{}
			break
		}
		running.Go(func() {
			defer func() { s.cores <- struct{}{} }()
			sub := &exploration{suite: s, pkg: t.pkg, test: name, workers: 1, brief: len(subtests) > many}
			sub.deadline = s.share(t.pkg, len(subtests))
			sub.explore(ctx)
			statuses[i] = sub.status
		})
	}
	running.Wait()
	event := TestEvent{Package: t.pkg.ImportPath, Test: t.test, Status: Passed, Elapsed: time.Since(t.started)}
	event.Text = "explored one by one: " + report.Count(len(subtests), "subtest")
	if t.whole.Status == Skipped {
		event.Text += "; together, " + t.whole.Text
	}
	switch {
	case slices.Contains(statuses, Failed):
		event.Status = Failed
	case t.whole.Status == Passed:
	case slices.Contains(statuses, ""), !slices.Contains(statuses, Passed):
		event.Status, event.Cause, event.Text = Skipped, t.whole.Cause, t.whole.Text
	}
	s.output.Test(event)
}

func (t *exploration) end(event TestEvent) {
	s := t.suite
	event.Package, event.Test, event.Elapsed = t.pkg.ImportPath, t.test, time.Since(t.started)
	if event.Status == Failed {
		t.pkg.failed.Store(true)
		s.failed.Store(true)
	}
	t.status = event.Status
	s.summary.add(event)
	s.output.Test(event)
}

// judgeAmongOthers judges the test while others run. If tests use the same files, it may be the others
// that make it go wrong, so it is then judged again, alone and in one worker at a time.
func (t *exploration) judgeAmongOthers(ctx context.Context) verdict {
	s := t.suite
	s.sharedFiles.RLock()
	result, err := t.searchWithTestMain(ctx)
	wentWrong := err != nil || t.mainFailed || result.Failure != nil && result.Unsimulated == ""
	if _, missing := os.Stat(s.sharedFilesMarker()); missing != nil || !wentWrong || ctx.Err() != nil {
		defer s.sharedFiles.RUnlock()
		return t.judge(ctx, result, err)
	}
	s.sharedFiles.RUnlock()
	s.sharedFiles.Lock()
	defer s.sharedFiles.Unlock()
	t.workers, t.alone = 1, true
	result, err = t.searchWithTestMain(ctx)
	return t.judge(ctx, result, err)
}

// subtests lists the test's own. If its process dies, there are none.
func (t *exploration) subtests(ctx context.Context) []string {
	t.suite.sharedFiles.RLock()
	defer t.suite.sharedFiles.RUnlock()
	bounded, cancel := context.WithTimeout(ctx, slowest)
	defer cancel()
	names, _ := t.suite.listTests(bounded, t.pkg, t.test)
	return names
}

func (t *exploration) seed() uint64 {
	if s := t.suite.shard; s != nil {
		return s.Seed(t.suite.opts.Seed)
	}
	return t.suite.opts.Seed
}

func (t *exploration) search(ctx context.Context, options run.Options) (check.Result, error) {
	opts := &t.suite.opts
	earlier, err := t.savedFailures()
	if err != nil {
		return check.Result{}, &savedError{err}
	}
	earlier = slices.DeleteFunc(earlier, func(f saved.Failure) bool { return t.testMainAccepts(ctx, f) })
	config := check.Config{
		Settings: subject.Settings{Options: options}, Seed: t.seed(), Budget: opts.Budget, Deadline: t.deadline,
		Short: (opts.Short || t.brief) && opts.Budget == 0, ShrinkTime: opts.ShrinkTime, Workers: t.workers,
		Serial: t.alone, Overlap: t.workers > 1,
	}
	if cache, err := cacheDir(t.pkg.Dir); err == nil && t.suite.shard == nil {
		config.Draft = &saved.Draft{Root: cache, Test: t.test, Check: wholeTest}
	}
	limit := slowest + opts.Budget + opts.ShrinkTime
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var mu sync.Mutex
	var workers []*worker.Process
	result, err := check.Run(subject.OfTest(nil), config, earlier, func() (*worker.Process, error) {
		process, err := t.suite.startWorker(bounded, t.pkg, agent.Greeting{Test: t.test, Options: options})
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			workers = append(workers, process)
		}
		return process, err
	})
	at := slices.IndexFunc(workers, (*worker.Process).FailedInTheEnd)
	t.mainFailed = at >= 0
	if t.mainFailed {
		t.afterTests = workers[at].Output()
	}
	if bounded.Err() != nil && (err != nil || result.Always) {
		return check.Result{}, fmt.Errorf("it had not ended after %v under the scheduler; "+
			"a larger -budget waits longer", limit)
	}
	return result, err
}

// slowest is the most real time that a test gets beyond its budgets. One may wait without end for
// something that takes no steps, such as the collector or another process.
const slowest = 30 * time.Second

// A savedError says that a saved failure cannot be read, which is no reason to skip its test.
type savedError struct{ error }

// judge turns the result of a check into a verdict.
func (t *exploration) judge(ctx context.Context, result check.Result, err error) verdict {
	const fewExecutions = 100
	v := verdict{result: result}
	v.Executions = result.Executions
	switch _, unreadable := err.(*savedError); { //nolint:errorlint // search has just made it
	case unreadable:
		v.Status, v.Text = Failed, err.Error()
	case err != nil || result.Always:
		return t.compareWithPlainGo(ctx, result, err)
	case result.Failure != nil:
		v.Status = Failed
	case result.Skipped == function.NotReached:
		v.Status, v.Cause, v.Text = Skipped, NotAlone, result.Skipped
	case result.Skipped != "" && result.Unsimulated != "":
		v.Status, v.Cause, v.Text = Skipped, NotSimulated, result.Unsimulated+"\n"+result.Skipped
	case result.Skipped != "":
		v.Status, v.Cause, v.Text = Skipped, SkipsItself, result.Skipped
	case result.Contended == 0 && result.Complete > 0:
		v.Sequential = true
		notes := append([]string{"ran once: nothing in it is concurrent"}, result.Notes[1:]...)
		v.Status, v.Text = Passed, strings.Join(notes, "\n")
	default:
		explored := fmt.Sprintf("explored %s (-seed %d)", report.Count(result.Judged(), "execution"), t.suite.opts.Seed)
		v.Status, v.Text = Passed, strings.Join(append([]string{explored}, result.Notes...), "\n")
		v.partly = result.Executions < fewExecutions && result.Complete == 0 &&
			t.suite.opts.Budget == 0 && !t.suite.opts.Short
	}
	if v.Status == Passed && t.mainFailed {
		return t.judgeTestMain(ctx, v)
	}
	return v
}

// compareWithPlainGo judges a test that did not pass once under the scheduler, which may be the scheduler's fault.
func (t *exploration) compareWithPlainGo(ctx context.Context, result check.Result, cause error) verdict {
	v := verdict{partly: true}
	v.Status = Skipped
	switch {
	case errors.Is(cause, check.ErrOutOfTime):
		v.Cause, v.Text = Interrupted, cause.Error()
	case cause != nil:
		v.Cause, v.Text = BeyondControl, cause.Error()
	case result.Unsimulated != "":
		// Plain Go would reach for a server that the user may not want touched.
		v.Cause, v.Text = NotSimulated, result.Unsimulated+"\n"+headline(result.Failure)
		return v
	default:
		v.Cause = OnlyInPlainGo
		v.Text = "it passes in plain Go, and fails under every schedule: " + headline(result.Failure)
	}
	hangs := result.Failure != nil && result.Failure.Kind.Stuck()
	output, err := t.runPlainly(ctx, hangs)
	switch {
	case ctx.Err() != nil:
	case err != nil && strings.Contains(t.test, "/"):
		v.Cause = NotAlone
		v.Text = "without the other subtests it fails, in plain Go too\n\n" + output
	case err != nil && t.passesAfterOthers(ctx, hangs):
		v.Cause, v.partly = NeedsOtherTests, false
		v.Text = "it fails alone, in plain Go too, and passes after the tests before it"
	case err != nil:
		v.TestEvent = TestEvent{Status: Failed, Text: "it fails in plain Go too, so no schedule is needed\n\n" + output}
		if hangs {
			v.Text += "\n\n" + result.Failure.String()
		}
		v.partly = false
	case strings.Contains(output, "--- SKIP: "+t.test+" ("):
		v.Cause, v.Text, v.partly = SkipsItself, "the test skips itself in plain Go", false
	}
	return v
}

func headline(f *report.Failure) string { return string(f.Kind) + ": " + f.Message }
