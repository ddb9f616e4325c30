package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/scaffold"
	"github.com/unravel-go/unravel/internal/ess/suite"
)

func newSynthesize() *cobra.Command {
	var path, out, target string
	cmd := &cobra.Command{
		Use:   "synthesize --path SPEC --out DIR",
		Short: "Write a Go package that tests an ESS specification",
		Long: `Synthesize writes DIR/essconform: the suite that the specification owes, with any
scenarios that ess-inputs.yaml lists, its model, a README and a Go package that runs
both, with typed inputs, outcomes and rows and an interface to implement. It
replaces only files that it wrote.

The package imports unravel, so "go mod tidy" adds a requirement to your go.mod.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if target != "go" {
				return fmt.Errorf("--target is %q, and unravel writes only go", target)
			}
			spec, err := ir.Load(path)
			if err != nil {
				return fmt.Errorf("cannot load the specification:\n%w", err)
			}
			owed := suite.Synthesize(gen.New(spec))
			refusals := owed.Refusals()
			for _, r := range refusals {
				cmd.PrintErrf("no scenario for %v\n", r)
			}
			if len(owed.Scenarios) == 0 {
				return fmt.Errorf("%s gives no scenario, so nothing was written", path)
			}
			dir := filepath.Join(out, "essconform")
			files, err := scaffold.Files(spec, owed)
			if err == nil {
				err = scaffold.Write(dir, files)
			}
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d scenario(s), %d refusal(s), %d file(s) written to %s\n",
				len(owed.Scenarios), len(refusals), len(files), dir)
			return err
		},
	}
	cmd.Flags().StringVar(&path, "path", ".", "the specification: a directory, a YAML file or an ir.json")
	cmd.Flags().StringVar(&out, "out", "", "the directory in which to put the package essconform")
	cmd.Flags().StringVar(&target, "target", "go", "the language to write, which can only be go")
	_ = cmd.MarkFlagRequired("out") // the flag exists
	return cmd
}
