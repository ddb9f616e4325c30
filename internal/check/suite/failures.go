package suite

// This file keeps a test's failure: its saved case, its page, and its entry in the report of a shard.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/check/shard"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/page"
	"github.com/unravel-go/unravel/internal/report/saved"
)

// wholeTest is the number of a saved failure of a test itself. Those of its checks count from 1.
const wholeTest = 0

// cacheDir returns where the failures and pages of a package are kept, so that nothing in its module
// changes. It is laid out as the package's own directory would be.
func cacheDir(packageDir string) (string, error) {
	cache, err := os.UserCacheDir()
	name := fmt.Sprintf("%s-%.6x", filepath.Base(packageDir), sha256.Sum256([]byte(packageDir)))
	return filepath.Join(cache, "unravel", "explore", name), err
}

// failureRoots returns the package's directory, and then its place in the cache.
func (p *pkg) failureRoots() []string {
	roots := []string{p.Dir}
	if cache, err := cacheDir(p.Dir); err == nil {
		roots = append(roots, cache)
	}
	return roots
}

// subtestsThatFailed returns those that have a saved failure, which shows only when they run alone.
func (t *exploration) subtestsThatFailed(ctx context.Context) []string {
	if !slices.ContainsFunc(t.pkg.failureRoots(), func(root string) bool { return saved.HasSubtests(root, t.test) }) {
		return nil
	}
	return slices.DeleteFunc(t.subtests(ctx), func(name string) bool {
		failures, err := (&exploration{pkg: t.pkg, test: name}).savedFailures()
		return len(failures) == 0 && err == nil
	})
}

// savedFailures returns those under the package's testdata, and then those in the cache.
func (t *exploration) savedFailures() ([]saved.Failure, error) {
	var all []saved.Failure
	for _, root := range t.pkg.failureRoots() {
		failures, err := saved.List(root, t.test, wholeTest)
		if err != nil {
			return nil, err
		}
		for _, f := range failures {
			f.Path = filepath.Join(root, f.Path)
			all = append(all, f)
		}
	}
	return all, nil
}

// describe saves a failure, writes its page, and returns its report.
func (t *exploration) describe(v verdict) string {
	failure, record := v.result.Failure, v.result.Record
	lines := []string{
		failure.String(),
		fmt.Sprintf("found in %s, with %s", report.Count(record.Executions, "execution"),
			report.Count(failure.Preemptions, "preemption")),
	}
	cache, err := cacheDir(t.pkg.Dir)
	root := cache
	if t.suite.opts.Save {
		root, err = t.pkg.Dir, nil
		if !strings.HasPrefix(record.Path, filepath.Join(root, "testdata")) {
			record.Path = ""
		}
	}
	// What one shard saved would run first in those that share its machine, in place of their own work.
	if t.suite.shard == nil {
		record.Check = wholeTest
		if err == nil && (record.Path == "" || v.result.Changed) {
			err = record.Write(root, t.test)
		}
		if err != nil {
			lines = append(lines, "not saved: "+err.Error())
		} else {
			lines = append(lines, "saved to "+absolute(root, record.Path)+"; it runs first from now on")
		}
	}
	text := strings.Join(append(lines, "replay: "+t.replayCommand()), "\n")
	path := filepath.Join(cache, fmt.Sprintf("%.6x.html", sha256.Sum256([]byte(t.test))))
	if err := (page.Page{Title: t.test, Failure: failure, Text: text, Dir: t.pkg.Dir}).WriteFile(path); err != nil {
		return text + "\nno page: " + err.Error()
	}
	return text + "\npage: " + path
}

func absolute(root, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(root, path)
}

func (t *exploration) replayCommand() string {
	words := slices.Concat(
		[]string{"unravel", "explore", "-run", report.TestPattern(t.test), "-seed", fmt.Sprint(t.seed())},
		t.suite.opts.ReplayFlags, []string{t.pkg.pattern()})
	if args := t.suite.opts.Args; len(args) > 0 {
		words = slices.Concat(words, []string{"-args"}, args)
	}
	for i, word := range words {
		words[i] = report.ShellWord(word)
	}
	return strings.Join(words, " ")
}

// record adds the test to the report of this shard, if there is one.
func (t *exploration) record(v verdict) {
	w := t.pkg.reports
	if w == nil {
		return
	}
	c := shard.Check{
		Test: t.test, Status: shard.Passed, Seed: t.seed(),
		Scenarios: v.result.Scenarios, Executions: v.Executions,
	}
	switch {
	case v.Status == Skipped:
		c.Status, c.Executions, c.Notes = shard.Skipped, 0, []string{string(v.Cause)}
	case v.Status == Failed && v.result.Failure == nil:
		c.Status, c.Error = shard.Broken, v.Text
	case v.Status == Failed:
		failure, record := *v.result.Failure, v.result.Record
		failure.Timeline = nil // it is large, and only for a page
		record.Format, record.Check = saved.Format, wholeTest
		c.Status, c.Failure, c.Saved = shard.Failed, &failure, &record
	}
	// If a write fails, so does the last one, which ends the package.
	at, _ := w.Start(t.test, wholeTest)
	_ = w.End(at, c)
}
