package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unravel-go/unravel/internal/check/filecheck"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/linearize/historyfile"
	"github.com/unravel-go/unravel/model/spec"
)

// The exit codes of unravel check.
const (
	checkIllegal  = 1
	checkBadInput = 2
	checkUnknown  = 3
)

type checkFlags struct {
	model, initial, spec string
	settle               int
	timeout              time.Duration
	memoryMiB            uint32
	json                 bool
	html                 pages
}

func newCheck() *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check [--model NAME] [--initial V] [--spec DIR] [FILE...]",
		Short: "Check recorded histories for linearizability",
		Long: `Check recorded histories for linearizability.

A file may be Jepsen's EDN or JSON, a Jepsen log, unravel-history/1 (JSON Lines)
or, with --spec, ess-history/1. With no file, or with -, read standard input.
Without --model, the model is the one that the operations in each file call for.

The exit code is 0 if each history is linearizable, 1 if one is not, 2 for bad
input, and 3 if a check ran out of time or memory. Of several, 2 comes before 1,
and 1 before 3.`,
		Example: `  unravel check store/latest/jepsen.log
  unravel check --model cas-register --initial 0 history.edn
  unravel check --spec testdata/tasks history.json`,
		RunE: f.run,
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return exitError{checkBadInput, err} })
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "",
		"the model (default: by the operations): "+strings.Join(filecheck.Models(), ", "))
	flags.StringVar(&f.initial, "initial", "",
		"the model's first value, in JSON or EDN (default nil, or 0 for a counter)")
	flags.StringVar(&f.spec, "spec", "", "the ESS specification that is the model")
	flags.IntVar(&f.settle, "settle", spec.DefaultSettle,
		"with --spec, the reads after the last write by which an eventual view converges")
	flags.DurationVar(&f.timeout, "timeout", time.Minute, "the time for each file's verdict, or 0 for no limit")
	flags.Uint32Var(&f.memoryMiB, "memory", 1024, "the MiB for each file's search, or 0 for no limit")
	flags.BoolVar(&f.json, "json", false, "write one line of JSON for each file")
	flags.StringVar(&f.html.path, "html", "",
		"write a page for each failure into this directory, or for one history to this .html file")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, files []string) error {
	checker, err := f.checker(cmd.Flags().Changed("initial"))
	if err != nil {
		return exitError{checkBadInput, err}
	}
	if len(files) == 0 {
		if in, ok := cmd.InOrStdin().(*os.File); ok && isTerminal(in) {
			return exitError{checkBadInput, errors.New("name a history file, or pipe one in")}
		}
		files = []string{"-"}
	}
	if i := slices.Index(files, "-"); i >= 0 && slices.Contains(files[i+1:], "-") {
		return exitError{checkBadInput, errors.New("standard input can be read only once")}
	}
	if err := f.html.validate(files); err != nil {
		return exitError{checkBadInput, err}
	}

	seen := make(map[filecheck.Verdict]bool)
	for _, name := range files {
		report := f.check(cmd, checker, name)
		if report == nil {
			seen[filecheck.Unknown] = true
			fmt.Fprintln(cmd.ErrOrStderr(), "unravel: interrupted")
			break
		}
		seen[report.Verdict] = true
		switch {
		case f.json:
			err = json.NewEncoder(cmd.OutOrStdout()).Encode(report)
		case report.Verdict == filecheck.BadInput:
			_, err = fmt.Fprintln(cmd.ErrOrStderr(), report)
		default:
			_, err = fmt.Fprintln(cmd.OutOrStdout(), report)
		}
		if err := errors.Join(err, f.html.write(cmd, report)); err != nil {
			return exitError{checkBadInput, err}
		}
	}
	switch {
	case seen[filecheck.BadInput]:
		return exitError{code: checkBadInput}
	case seen[filecheck.NotLinearizable]:
		return exitError{code: checkIllegal}
	case seen[filecheck.Unknown]:
		return exitError{code: checkUnknown}
	}
	return nil
}

func (f *checkFlags) checker(hasInitial bool) (*filecheck.Checker, error) {
	switch {
	case f.timeout < 0 || f.settle < 0:
		return nil, errors.New("--timeout and --settle cannot be negative")
	case f.model != "" && f.spec != "":
		return nil, errors.New("give either --spec or --model, and not both")
	case f.spec != "" && hasInitial:
		return nil, errors.New("--initial does not go with --spec")
	case f.spec != "":
		s, err := spec.Load(f.spec)
		return filecheck.ForSpec(s, f.settle), err
	}
	var initial historyfile.Value
	if hasInitial {
		var err error
		initial, err = filecheck.ParseInitial(f.initial)
		if err != nil {
			return nil, fmt.Errorf("--initial: %w", err)
		}
	}
	return filecheck.ForModel(f.model, initial)
}

// check returns the report on one file, or nil if the command is interrupted
// before it has been read.
func (f *checkFlags) check(cmd *cobra.Command, checker *filecheck.Checker, name string) *filecheck.Report {
	ctx, in := cmd.Context(), cmd.InOrStdin()
	if name == "-" {
		name = "standard input"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return filecheck.Refusal(name, errors.Unwrap(err))
		}
		defer file.Close()
		in = file
	}

	opts := []linearize.Option{linearize.Timeout(f.timeout), linearize.Memory(int64(f.memoryMiB) << 20)}
	if progress := cmd.ErrOrStderr(); isTerminal(progress) {
		const erase = "\r\x1b[K"
		opts = append(opts, linearize.Progress(func(done, total int) {
			fmt.Fprintf(progress, erase+"checking: %d of %d calls explained", done, total)
		}))
		defer fmt.Fprint(progress, erase)
	}

	if !isRegular(in) { // a read from it may never end, so leave that behind
		pipe, feed := io.Pipe()
		go func(from io.Reader) {
			_, err := io.Copy(feed, from)
			feed.CloseWithError(err)
		}(in)
		defer pipe.Close()
		defer context.AfterFunc(ctx, func() { pipe.Close() })()
		in = pipe
	}
	report := checker.Check(ctx, name, in, opts...)
	if ctx.Err() != nil && report.Verdict == filecheck.BadInput {
		return nil
	}
	return report
}

func isRegular(in io.Reader) bool {
	file, ok := in.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
