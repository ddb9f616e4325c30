// Command existing measures unravel explore on tests that were not written for it, and prints
// Markdown. Run it in the directory of its module:
//
//	go run ./existing -flaky ../../shared/flaky
//
// The first table has modules whose TestBug is flaky, beside golang.org/x/tools/cmd/stress. The second
// has the suites of real packages, beside plain Go.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/unravel-go/unravel/bench/measure"
)

var (
	parts = flag.String("parts", "flaky,suites", "which tables to make")
	flaky = flag.String("flaky", "../../shared/flaky",
		"a `directory` of modules, each with a TestBug and perhaps a fixed.mod")
	seeds = flag.Int("seeds", 10, "searches for each bug")
	limit = flag.Duration("limit", time.Minute, "when to stop the baseline, or 0 to run none")
)

func main() { measure.Main(run) }

// unravel is the command's path.
var unravel string

func run(scratch string, wanted *regexp.Regexp) error {
	unravel = filepath.Join(scratch, "unravel")
	if _, err := output("..", "go", "build", "-o", unravel, "./cmd/unravel"); err != nil {
		return err
	}
	tables := map[string]func(string, *regexp.Regexp) error{"flaky": compareFlaky, "suites": compareSuites}
	for part := range strings.SplitSeq(*parts, ",") {
		table, ok := tables[part]
		if !ok {
			return fmt.Errorf("there is no table %q", part)
		}
		if err := table(scratch, wanted); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}

func output(dir string, words ...string) (string, error) {
	cmd := exec.Command(words[0], words[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// A result is how a test ended, or with the name "" its package.
type result struct {
	action  string
	output  string
	elapsed time.Duration
}

// results runs a command that writes go test's events. Nothing that an earlier run saved is there.
func results(scratch, dir string, words ...string) (map[string]result, error) {
	cache, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return nil, err
	}
	goCache, err := output(dir, "go", "env", "GOCACHE")
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "XDG_CACHE_HOME="+cache, "GOCACHE="+goCache)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || len(out) == 0 || exit.ExitCode() != 1) {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	all := map[string]result{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var e struct {
			Action, Test, Output string
			Elapsed              float64
		}
		if err := decoder.Decode(&e); err != nil {
			return nil, err
		}
		all[e.Test] = result{e.Action, all[e.Test].output + e.Output, time.Duration(e.Elapsed * float64(time.Second))}
	}
	return all, nil
}
