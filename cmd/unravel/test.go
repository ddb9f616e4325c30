package main

import (
	"fmt"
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
		Long: `Run go test with the scheduler built in, which saves a second build.

All flags and packages are those of go test. With -c, the binary needs no toolchain.`,
		Example: `  unravel test ./...
  GOOS=linux GOARCH=arm64 unravel test -c ./bank`,
		// Every flag is for go test.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && (args[0] == "-h" || args[0] == "--help") {
				return cmd.Help()
			}
			tc, err := instrument.Prepare(sayProgress)
			if err != nil {
				return err
			}
			// The race detector and the scheduler need the same hooks, so with
			// it the test makes its second build after all.
			if !slices.ContainsFunc(append(strings.Fields(os.Getenv("GOFLAGS")), args...), isSanitizer) {
				args = slices.Insert(args, afterChdir(args), tc.Flag())
			}
			return attend(exec.Command(tc.Go, slices.Insert(args, 0, "test")...))
		},
	}
}

// sayProgress explains the wait of a first build.
func sayProgress(message string) { fmt.Fprintln(os.Stderr, message) }

// afterChdir returns how many of the arguments are a flag -C, which must come first.
func afterChdir(args []string) int {
	switch {
	case len(args) > 1 && (args[0] == "-C" || args[0] == "--C"):
		return 2
	case len(args) > 0 && (strings.HasPrefix(args[0], "-C=") || strings.HasPrefix(args[0], "--C=")):
		return 1
	}
	return 0
}

func isSanitizer(arg string) bool {
	name := strings.TrimSuffix(strings.TrimPrefix(arg, "-"), "=true")
	return slices.Contains([]string{"race", "msan", "asan"}, strings.TrimPrefix(name, "-"))
}
