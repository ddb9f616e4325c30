package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unravel-go/unravel/internal/instrument"
)

func newTest() *cobra.Command {
	return &cobra.Command{
		Use:   "test [flags and packages of go test]",
		Short: "Run go test with the scheduler built in, which saves a second build",
		// Every flag is for go test.
		DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			tc, err := instrument.Prepare()
			if err != nil {
				return err
			}
			// The race detector and the scheduler need the same hooks, so with
			// it the test makes its second build after all.
			if !slices.ContainsFunc(append(strings.Fields(os.Getenv("GOFLAGS")), args...), isSanitizer) {
				args = slices.Insert(args, 0, tc.Flag())
			}
			return attend(exec.Command(tc.Go, slices.Insert(args, 0, "test")...))
		},
	}
}

func isSanitizer(arg string) bool {
	name := strings.TrimSuffix(strings.TrimPrefix(arg, "-"), "=true")
	return slices.Contains([]string{"race", "msan", "asan"}, strings.TrimPrefix(name, "-"))
}
