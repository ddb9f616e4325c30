package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/unravel-go/unravel/explore/workload/eval"
)

func newEval() *cobra.Command {
	var options eval.Options
	var stdout, dryRun bool
	cmd := &cobra.Command{
		Use:   "eval",
		Short: "Generate a workload and send it to a system under test",
		Long: `Eval builds a spec from the .rngo directory, generates its inputs, sends them to
its channels and checks its signals. It records everything in .rngo/evals/last.

It exits 1 for a bad spec, a failed channel, a false or broken signal, or an
interrupt.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case cmd.Flags().Changed("limit") && options.Limit <= 0:
				return errors.New("--limit must be positive")
			case cmd.Flags().Changed("scenario") && options.Scenario == "":
				return errors.New("--scenario needs a name")
			case options.Timeout <= 0:
				return errors.New("--timeout must be positive")
			case dryRun:
				return evalError(cmd, eval.Check(options))
			case stdout:
				options.Stdout = cmd.OutOrStdout()
			}
			return runEval(cmd, options)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&stdout, "stdout", false, "start no channel, and print each input as a line of JSON")
	flags.BoolVar(&dryRun, "dry-run", false, "check the spec, and write and start nothing")
	flags.BoolVar(&options.Realtime, "realtime", false, "send each input at its timestamp")
	flags.StringVar(&options.Spec, "spec", "", "read the spec from `file` in place of .rngo")
	flags.StringVar(&options.Scenario, "scenario", "", "apply the prototypes' scenario of this `name`")
	flags.Int64Var(&options.Limit, "limit", 0, "stop after `n` inputs")
	flags.DurationVar(&options.Timeout, "timeout", eval.DefaultTimeout, "the longest wait for a channel's command")
	flags.StringVarP(&options.Dir, "dir", "C", "", "the project's `directory` (default the current one)")
	return cmd
}

func runEval(cmd *cobra.Command, options eval.Options) error {
	// A closed terminal or pipe must not kill the eval before it has stopped
	// its commands and committed its log. Under nohup, SIGHUP stays ignored.
	ctx := cmd.Context()
	if !signal.Ignored(syscall.SIGHUP) {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)

	status, report := cmd.ErrOrStderr(), cmd.OutOrStdout()
	if options.Stdout != nil {
		report = status
	}
	// Inputs printed to the terminal would run into the progress line.
	if isTerminal(status) && !isTerminal(options.Stdout) {
		options.Progress = func(p eval.Progress) {
			// Wrapping is off while the line is drawn, for narrow terminals.
			fmt.Fprintf(status, "\r\x1b[K\x1b[?7l%3.0f%%  %s  %d inputs  %d errors\x1b[?7h",
				100*p.Done, p.Time.UTC().Format(time.RFC3339), p.Inputs, p.Errors)
		}
	}
	summary, err := eval.Run(ctx, options)
	if options.Progress != nil {
		fmt.Fprint(status, "\r\x1b[K")
	}
	if summary != nil {
		fmt.Fprintln(report, summary)
	}
	return evalError(cmd, err)
}

// evalError prints err with no prefix, so that editors can follow each file:line.
func evalError(cmd *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	cmd.PrintErrln(err)
	return exitError{code: 1}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && isatty.IsTerminal(f.Fd())
}
