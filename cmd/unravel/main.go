// Command unravel is the command line of the unravel library.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func main() {
	err := newRoot().Execute()
	if err == nil {
		return
	}
	exit := exitError{code: 1, cause: err}
	errors.As(err, &exit)
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "unravel:", exit.cause)
	}
	os.Exit(exit.code)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "unravel",
		Short:         "Find concurrency bugs in Go code",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(graceful(newExplore()))
	root.AddCommand(graceful(newTest()))
	root.AddCommand(interactive(newDebug()))
	root.AddCommand(graceful(newEval()))
	root.AddCommand(graceful(newCheck()))
	root.AddCommand(newSynthesize())
	root.AddCommand(newReport())
	addVersion(root)
	return root
}

// An exitError ends the program with its code. A nil cause prints nothing.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }
