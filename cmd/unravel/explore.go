package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/unravel-go/unravel/internal/check/suite"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
)

const exploreHelp = `Run the tests that you have under many schedules, on a simulated network.

The module need not import unravel, and nothing in it changes. A test in which
nothing is concurrent runs once, and another gets about a second. A failure is
shrunk and saved, and runs first next time.

The exit code is go test's: 0 if all passed or was skipped, 1 if a test or a
build failed, and 2 for bad flags.

Flags:
`

func newExplore() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explore [flags] [packages] [-args test flags]",
		Short: "Run existing tests under many schedules",
		Example: `  unravel explore ./...
  unravel explore -run TestShutdown -budget 30s -json ./server`,
		// The flags are spelled as go test's are, with one dash.
		DisableFlagParsing: true,
		RunE:               runExplore,
	}
	var flags strings.Builder
	set := new(exploreFlags).declare()
	set.SetOutput(&flags)
	set.PrintDefaults()
	cmd.Long = exploreHelp + strings.TrimRight(flags.String(), "\n")
	return cmd
}

func runExplore(cmd *cobra.Command, args []string) error {
	var f exploreFlags
	switch err := f.parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return cmd.Help()
	case err != nil:
		return exitError{2, fmt.Errorf("%w; see unravel explore -help", err)}
	}
	printer := &suite.Printer{Stdout: cmd.OutOrStdout(), Verbose: f.verbose, JSON: f.json}
	if isatty.IsTerminal(os.Stderr.Fd()) && os.Getenv("TERM") != "dumb" {
		printer.Progress = os.Stderr
	}
	f.opts.Progress = sayProgress
	summary, err := suite.Run(cmd.Context(), f.opts, printer)
	printer.ClearProgress()
	if err != nil {
		return err
	}
	// The stream of events has no place for it.
	if f.json {
		fmt.Fprintln(cmd.ErrOrStderr(), summary)
	} else {
		fmt.Fprintln(cmd.OutOrStdout(), summary)
	}
	if !summary.Passed() {
		return exitError{code: 1}
	}
	return nil
}

type exploreFlags struct {
	opts          suite.Options
	verbose, json bool
}

// The flags of go test that are handed on: to the go command, and to the test binaries.
var (
	buildFlags     = []string{"tags", "modfile", "mod", "overlay", "ldflags", "gcflags"}
	testFlags      = []string{"run", "skip", "parallel"}
	buildSwitches  = []string{"trimpath", "buildvcs"}
	notInTheReplay = []string{"run", "seed", "v", "json", "failfast", "save", "timeout", "count", "p"}
)

func (f *exploreFlags) declare() *flag.FlagSet {
	set := flag.NewFlagSet("explore", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	o := &f.opts
	o.Run = run.ExistingTestDefaults()
	set.DurationVar(&o.Budget, "budget", 0, "search each test for this long")
	set.Uint64Var(&o.Seed, "seed", 0, "repeat the run that had this seed")
	set.DurationVar(&o.Run.Stall, "stall", o.Run.Stall, "how long a goroutine may be kept off the CPU")
	set.DurationVar(&o.ShrinkTime, "shrinktime", defaultShrinkTime, "how long to shrink a failure")
	set.BoolVar(&o.Save, "save", false, "save failures under testdata, and not in the user's cache")
	set.Func("ignore", "set a `kind` of failure aside: race or leak; may be repeated", f.ignore)
	set.BoolVar(&f.verbose, "v", false, "say what was explored of each test")
	set.BoolVar(&f.json, "json", false, "write go test's stream of events")
	set.BoolVar(&o.Short, "short", false, "as for go test; it also cuts the default budget to a fifth")
	set.BoolVar(&o.FailFast, "failfast", false, "start no test after the first failure")
	set.DurationVar(&o.Timeout, "timeout", 0, "share this time among the tests of each package")
	set.IntVar(&o.Cores, "p", 0, "how many cores to use (default all)")
	set.Int("count", 1, "has no effect, since no result is cached")
	for _, name := range slices.Concat(buildFlags, testFlags) {
		set.String(name, "", "as for go test")
	}
	for _, name := range buildSwitches {
		set.Bool(name, false, "as for go test")
	}
	return set
}

const defaultShrinkTime = 30 * time.Second

func (f *exploreFlags) ignore(name string) error {
	kind, ok := map[string]report.Kind{"race": report.DataRace, "leak": report.Leak}[name]
	if !ok {
		return errors.New("it must be race or leak")
	}
	f.opts.Run.Ignore = append(f.opts.Run.Ignore, kind)
	f.opts.ReplayFlags = append(f.opts.ReplayFlags, "-ignore="+name)
	return nil
}

// parse reads flags both before and after the packages, as go test does.
func (f *exploreFlags) parse(args []string) error {
	set, o := f.declare(), &f.opts
	if at := slices.IndexFunc(args, func(arg string) bool { return arg == "-args" || arg == "--args" }); at >= 0 {
		args, o.Args = args[:at], args[at+1:]
	}
	for {
		if err := set.Parse(args); err != nil {
			return err
		}
		if set.NArg() == 0 {
			break
		}
		o.Patterns, args = append(o.Patterns, set.Arg(0)), set.Args()[1:]
	}
	var err error
	set.Visit(func(given *flag.Flag) { err = errors.Join(err, f.handOn(given)) })
	if min(o.Budget, o.Run.Stall, o.ShrinkTime, o.Timeout) < 0 || o.Cores < 0 {
		return errors.New("no time or number may be negative")
	}
	for o.Seed == 0 {
		o.Seed = uint64(rand.Uint32())
	}
	return err
}

func (f *exploreFlags) handOn(given *flag.Flag) error {
	o, word := &f.opts, given.Name+"="+given.Value.String()
	switch {
	case slices.Contains(buildFlags, given.Name), slices.Contains(buildSwitches, given.Name):
		o.BuildFlags = append(o.BuildFlags, "-"+word)
	case slices.Contains(testFlags, given.Name), given.Name == "short":
		o.TestFlags = append(o.TestFlags, "-test."+word)
	}
	if !slices.Contains(notInTheReplay, given.Name) && given.Name != "ignore" {
		o.ReplayFlags = append(o.ReplayFlags, "-"+word)
	}
	if given.Name == "run" || given.Name == "skip" {
		if _, err := regexp.Compile(given.Value.String()); err != nil {
			return fmt.Errorf("-%s: %w", given.Name, err)
		}
	}
	return nil
}
