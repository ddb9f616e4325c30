package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/unravel-go/unravel/internal/check/shard"
)

// The exit codes of unravel report.
const (
	reportFailed     = 1
	reportBadInput   = 2
	reportIncomplete = 3
)

type reportFlags struct {
	shards     int
	save, json bool
}

func newReport() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "report [--shards N] [--save] [FILE or DIRECTORY...]",
		Short: "Merge the reports of shards",
		Long: `Merge the reports of shards, and show each distinct failure once.

A directory is searched, at any depth, for files named *.unravel.json. The default
is the current one.

The exit code is 0 if every shard passed every check, 1 if a check failed, 2 for
bad input, and 3 if nothing failed but a shard is missing or did not finish.`,
		Example: `  UNRAVEL_SHARD=0/2 UNRAVEL_REPORTS=$PWD/reports go test -count=1 ./...
  UNRAVEL_SHARD=1/2 UNRAVEL_REPORTS=$PWD/reports go test -count=1 ./...
  unravel report reports`,
		RunE: f.run,
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return exitError{reportBadInput, err} })
	flags := cmd.Flags()
	flags.IntVar(&f.shards, "shards", 0, "how many shards the run had, if they were not told")
	flags.BoolVar(&f.save, "save", false, "save each failure under its package's testdata, where go test replays it")
	flags.BoolVar(&f.json, "json", false, "write JSON")
	return cmd
}

func (f *reportFlags) run(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	reports, err := shard.Load(paths)
	if err != nil {
		return exitError{reportBadInput, err}
	}
	summary, err := shard.Merge(reports, f.shards)
	if err != nil {
		return exitError{reportBadInput, err}
	}
	var unsaved error
	if f.save {
		unsaved = saveFailures(summary)
	}
	if f.json {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(summary)
	} else {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), summary)
	}
	switch err := errors.Join(err, unsaved); {
	case err != nil:
		return exitError{reportBadInput, err}
	case summary.Failed():
		return exitError{code: reportFailed}
	case !summary.Complete():
		return exitError{code: reportIncomplete}
	}
	return nil
}

func saveFailures(summary *shard.Summary) error {
	for _, g := range summary.Failures {
		dir, err := packageDir(g.Package)
		if err == nil {
			err = g.Saved.Write(dir, g.Test)
		}
		if err != nil {
			g.Saved.Path = ""
			return fmt.Errorf("cannot save the failure of %s; --save needs a checkout of it: %w", g.Name, err)
		}
		g.Saved.Path = filepath.Join(dir, g.Saved.Path)
	}
	return nil
}
