package suite

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
)

// hangTimeout is how long a test may take in plain Go if the scheduler has seen it hang, when the run
// is only to confirm that.
const hangTimeout = 30 * time.Second

// runPlainly runs the test once without the scheduler, and returns its output. The error is nil if it passes.
func (t *exploration) runPlainly(ctx context.Context, hangs bool) (string, error) {
	output, err := t.runPlainBinary(ctx, t.plainPattern(), hangs)
	if err != nil {
		return strings.Join(worker.LastLines(output), "\n"), err
	}
	return output, nil
}

// judgeTestMain settles a test that passed, and whose TestMain then failed. That may be for no more than
// the number of executions, or for the other tests not having run, so plain Go decides.
func (t *exploration) judgeTestMain(ctx context.Context, v verdict) verdict {
	if v.result.Unsimulated == "" {
		output, err := t.runPlainly(ctx, false)
		if err != nil && t.passesWithNoTests(ctx) {
			const text = "it or its TestMain fails in plain Go, so no schedule is needed\n\n"
			return verdict{TestEvent: TestEvent{Status: Failed, Text: text + output}}
		}
	}
	v.Text += "\nTestMain failed after the executions, which plain Go has not confirmed" + worker.Tail(t.afterTests)
	return v
}

func (t *exploration) passesWithNoTests(ctx context.Context) bool {
	_, err := t.runPlainBinary(ctx, "^$", false)
	return err == nil
}

// passesAfterOthers reports whether the test passes in plain Go when those before it have run. It may
// rely on what they set up, and go test then shows its authors no failure.
func (t *exploration) passesAfterOthers(ctx context.Context, hangs bool) bool {
	at := slices.Index(t.pkg.tests, t.test)
	if at < 1 {
		return false
	}
	pattern := "^(" + strings.Join(t.pkg.tests[:at+1], "|") + ")$"
	output, _ := t.runPlainBinary(ctx, pattern, hangs) // another may fail
	return strings.Contains(output, "--- PASS: "+t.test+" (")
}

// runPlainBinary runs the tests that match a pattern without the scheduler.
func (t *exploration) runPlainBinary(ctx context.Context, pattern string, hangs bool) (string, error) {
	binary, err := t.pkg.plain()
	if err != nil {
		return err.Error(), err
	}
	timeout := cmp.Or(t.suite.opts.Timeout, run.TestTimeout)
	if hangs {
		timeout = min(timeout, hangTimeout)
	}
	flags := []string{"-test.v", "-test.paniconexit0", "-test.timeout=" + timeout.String(), "-test.run=" + pattern}
	cmd := exec.CommandContext(ctx, binary, slices.Concat(t.suite.opts.TestFlags, flags, t.suite.opts.Args)...)
	cmd.Dir, cmd.WaitDelay = t.pkg.Dir, time.Second
	cmd.Env = t.suite.testEnv(cmd)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// plainPattern selects the test, and of its subtests those that the user has.
func (t *exploration) plainPattern() string {
	pattern := report.TestPattern(t.test)
	for _, flag := range t.suite.opts.TestFlags {
		given, isRun := strings.CutPrefix(flag, "-test.run=")
		if _, subtests, ok := strings.Cut(given, "/"); isRun && ok && !strings.Contains(t.test, "/") {
			pattern += "/" + subtests
		}
	}
	return pattern
}
