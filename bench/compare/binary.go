package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/unravel-go/unravel/bench/measure"
)

// A binary is the tests of one package, built for the scheduler and plainly.
type binary struct {
	dir, controlled, plain string
	// peak is the most memory that a process of the last search had, in KiB on Linux.
	peak int64
}

// A checkout is the source of one release of unravel, with its own benchmarks.
type checkout struct {
	root string
	// command is its unravel, and scratch is where binaries go.
	command, scratch string
	// earlier is the one to measure beside it, if any.
	earlier *checkout
}

func newCheckout(root, scratch string) (*checkout, error) {
	out, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return nil, err
	}
	c := &checkout{root: root, command: filepath.Join(out, "unravel"), scratch: out}
	return c, runIn(root, "go", "build", "-o", c.command, "./cmd/unravel")
}

func runIn(dir, name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}

// build builds the package in dir, which may be relative to the benchmarks. If module is given, it is pinned to version.
func (c *checkout) build(dir, module, version string) (*binary, error) {
	out, err := os.MkdirTemp(c.scratch, "")
	if err != nil {
		return nil, err
	}
	benchmarks := filepath.Join(c.root, "bench")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(benchmarks, dir)
	}
	flags := []string{"test", "-c", "-vet=off", "-mod=mod", "-tags=measure"}
	if module != "" {
		for _, name := range []string{"go.mod", "go.sum"} {
			text, err := os.ReadFile(filepath.Join(benchmarks, name))
			if name == "go.mod" {
				text = fmt.Appendf(text, "\nreplace %s => %[1]s %s\n", module, version)
			}
			if err := errors.Join(err, os.WriteFile(filepath.Join(out, name), text, 0o666)); err != nil {
				return nil, err
			}
		}
		flags = append(flags, "-modfile="+filepath.Join(out, "go.mod"))
	}
	b := &binary{dir: dir, controlled: filepath.Join(out, "controlled.test"), plain: filepath.Join(out, "plain.test")}
	err = runIn(dir, c.command, append(flags, "-o", b.controlled)...)
	if err == nil && *baseline {
		err = runIn(dir, "go", append(flags, "-o", b.plain)...)
	}
	return b, err
}

// search runs one test once: under the scheduler, or with repeats on real threads.
func (b *binary) search(test string, seed, repeats int, more ...string) measure.Result {
	cmd := exec.Command(b.controlled, "-test.run=^"+test+"$", fmt.Sprint("-rapid.seed=", seed))
	if repeats > 0 {
		cmd = exec.Command(b.plain, append(cmd.Args[1:], fmt.Sprint("-stress=", repeats), "-rapid.shrinktime=0")...)
	}
	cmd.Dir, cmd.Args = b.dir, append(cmd.Args, more...)
	output, cost, _ := measure.Process(cmd) // what went wrong is in the output
	b.peak = cost.Peak
	result, ok := measure.Read[measure.Result](output)
	if !ok {
		// A fatal error on real threads takes the process with it.
		result = measure.Result{Report: string(output), Search: cost.CPU}
	}
	if *verbose {
		fmt.Printf("%s, seed %d, %v:\n%s\n\n", test, seed, result.Search, result.Report)
	}
	return result
}
