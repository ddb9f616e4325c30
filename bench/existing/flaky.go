package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/unravel-go/unravel/bench/measure"
)

const stressTool = "golang.org/x/tools/cmd/stress@v0.52.0"

// budgets has the bugs that get more than the default.
var budgets = map[string]string{"raft-transfer-stall": "30s"}

func compareFlaky(scratch string, wanted *regexp.Regexp) error {
	entries, err := os.ReadDir(*flaky)
	if err != nil {
		return err
	}
	if _, err := output(scratch, "env", "GOBIN="+scratch, "go", "install", stressTool); err != nil {
		return err
	}
	measure.Header("Bug", "Found", "Time", "Fixed release", "Stress time", "Ratio")
	var ours, theirs []time.Duration
	for _, entry := range entries {
		if !entry.IsDir() || !wanted.MatchString(entry.Name()) {
			continue
		}
		dir := filepath.Join(scratch, entry.Name())
		if err := os.CopyFS(dir, os.DirFS(filepath.Join(*flaky, entry.Name()))); err != nil {
			return err
		}
		found, took, err := searchBug(scratch, dir)
		if err != nil {
			return err
		}
		fixed, err := searchFixed(scratch, dir)
		if err != nil {
			return err
		}
		cells := []string{entry.Name(), fmt.Sprintf("%d/%d", found, *seeds), measure.Short(took), fixed, "", ""}
		if *limit > 0 {
			baseline, err := stress(scratch, dir)
			if err != nil {
				return err
			}
			cells[4], cells[5] = measure.Short(baseline), measure.Ratio(baseline, took)
			if baseline == *limit {
				cells[4] = "not in " + cells[4]
			}
			theirs = append(theirs, baseline)
		}
		ours = append(ours, took)
		measure.Row(cells...)
	}
	if len(theirs) > 0 {
		measure.Row("Geometric mean", "", measure.Short(measure.Mean(ours)), "", measure.Short(measure.Mean(theirs)),
			measure.Ratio(measure.Mean(theirs), measure.Mean(ours)))
	}
	return nil
}

func exploreBug(scratch, dir string, seed int, flags ...string) (result, error) {
	words := []string{unravel, "explore", "-json", "-run=^TestBug$", "-shrinktime=0", "-seed=" + strconv.Itoa(seed)}
	if budget, ok := budgets[filepath.Base(dir)]; ok {
		words = append(words, "-budget="+budget)
	}
	all, err := results(scratch, dir, append(words, flags...)...)
	return all["TestBug"], err
}

// searchBug returns under how many seeds the bug is found, and the mean time until its report. A miss
// counts as a minute.
func searchBug(scratch, dir string) (found int, took time.Duration, err error) {
	var times []time.Duration
	for seed := 1; seed <= *seeds; seed++ {
		r, err := exploreBug(scratch, dir, seed)
		if err != nil {
			return 0, 0, err
		}
		if r.action == "fail" {
			found++
		} else {
			r.elapsed = time.Minute
		}
		times = append(times, r.elapsed)
	}
	return found, measure.Mean(times), nil
}

func searchFixed(scratch, dir string) (string, error) {
	if _, err := os.Stat(filepath.Join(dir, "fixed.mod")); err != nil {
		return "none known", nil
	}
	for seed := 1; seed <= min(*seeds, 2); seed++ {
		if r, err := exploreBug(scratch, dir, seed, "-modfile=fixed.mod"); r.action != "pass" {
			return strings.ToUpper(r.action), err
		}
	}
	return "passes", nil
}

// hangWait is how long the baseline waits before it takes a process to hang. That is not charged.
// It must be well above the longest run that passes, which is 5 s.
const hangWait = 15 * time.Second

// stress returns the baseline's time to a failure. It tries a count that keeps each process busy for a
// quarter of a second and, if that finds the bug, also a process for each run, and takes the better.
func stress(scratch, dir string) (time.Duration, error) {
	if _, err := output(dir, "go", "test", "-c", "-o", "plain.test"); err != nil {
		return 0, err
	}
	count := 1
	for ; count < 1<<20; count *= 2 {
		began := time.Now()
		_, err := output(dir, "./plain.test", "-test.run=^TestBug$", "-test.timeout="+hangWait.String(),
			fmt.Sprint("-test.count=", count))
		if err != nil { // a test that cannot run twice in a process fails for that, and not for its bug
			count = max(count/2, 1)
			break
		}
		if time.Since(began) > time.Second/8 {
			break
		}
	}
	best, err := stressFor(scratch, dir, count, *limit)
	if err != nil || count == 1 || best == *limit {
		return best, err
	}
	return stressFor(scratch, dir, 1, best)
}

// stressFor returns the time to the first failure, or the limit.
func stressFor(scratch, dir string, count int, limit time.Duration) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit+hangWait)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(scratch, "stress"), "-o", filepath.Join(dir, "stress-"),
		"./plain.test",
		"-test.run=^TestBug$", "-test.timeout="+hangWait.String(), fmt.Sprint("-test.count=", count))
	cmd.Dir = dir
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	defer func() {
		cancel()
		_ = cmd.Wait() // it has been killed
	}()
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		switch line := lines.Text(); {
		case strings.Contains(line, "test timed out"):
			return min(time.Since(began)-hangWait, limit), nil
		case strings.Contains(line, "--- FAIL"), strings.HasPrefix(line, "panic: "),
			strings.HasPrefix(line, "fatal error: "):
			return min(time.Since(began), limit), nil
		}
	}
	return limit, nil
}
