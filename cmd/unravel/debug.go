package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unravel-go/unravel/internal/check/suite"
	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/run"
)

func newDebug() *cobra.Command {
	var test string
	var delve []string
	cmd := &cobra.Command{
		Use:   "debug --run TEST [PACKAGE] [-- TEST FLAGS]",
		Short: "Replay a failure in one process under Delve",
		Long: `Replay a failure in one process under Delve.

The test finds its failure as usual, in other processes, and then runs that one
execution in the process that Delve controls. Set breakpoints, and continue.
A failure that unravel explore has saved is replayed in the same way.
Build flags, such as -tags, go in GOFLAGS.`,
		Example: `  unravel debug --run '^TestAccount$' ./bank
  unravel debug --run '^TestAccount$' --dlv=--headless --dlv=--listen=127.0.0.1:2345 -- -rapid.seed=7`,
		RunE: func(cmd *cobra.Command, args []string) error {
			packages, testFlags := args, []string{"-test.run=" + test}
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				packages, testFlags = args[:dash], append(testFlags, args[dash:]...)
			}
			return debugTest(packages, delve, testFlags)
		},
	}
	cmd.Flags().StringVar(&test, "run", "", "the test, as for go test -run")
	cmd.Flags().StringArrayVar(&delve, "dlv", nil, "a flag for dlv exec; may be repeated")
	_ = cmd.MarkFlagRequired("run") // it was just declared
	return cmd
}

func debugTest(packages, delveFlags, testFlags []string) error {
	dlv, err := exec.LookPath("dlv")
	if err != nil {
		return fmt.Errorf("%w\nInstall Delve with: go install github.com/go-delve/delve/cmd/dlv@latest", err)
	}
	dir, err := packageDir(packages...)
	if err != nil {
		return err
	}
	attach := func(binary string, env []string) error {
		args := slices.Concat([]string{"exec", "--wd", dir}, delveFlags, []string{binary, "--"}, testFlags)
		session := exec.Command(dlv, args...)
		session.Env = append(os.Environ(), env...)
		return attend(session)
	}
	if suite.HasFailures(dir) {
		opts := suite.Options{Patterns: packages, TestFlags: testFlags, Run: run.ExistingTestDefaults(), Seed: 1,
			ShrinkTime: defaultShrinkTime}
		if err := suite.Debug(context.Background(), opts, attach); !errors.Is(err, suite.ErrNoFailure) {
			return err
		}
	}
	return debugCheck(packages, attach)
}

// debugCheck builds tests that call explore.Check, which find their failure themselves.
func debugCheck(packages []string, attach func(binary string, env []string) error) error {
	tc, err := instrument.Prepare(sayProgress)
	if err != nil {
		return err
	}
	tmp, err := os.MkdirTemp("", "unravel-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tmp)
	binary := filepath.Join(tmp, "debug.test.exe")
	// Only the user's own modules lose their optimizations, so the rest is in the cache.
	args := slices.Concat([]string{"test", "-c", "-o", binary, tc.Flag(), "-gcflags=work=-N -l"}, packages)
	if err := attend(exec.Command(tc.Go, args...)); err != nil {
		return err
	}
	return attach(binary, worker.DebugEnv())
}

// packageDir returns the directory of the one package that the patterns match.
func packageDir(patterns ...string) (string, error) {
	var stderr strings.Builder
	list := exec.Command("go", append([]string{"list", "-f", "{{.Dir}}", "--"}, patterns...)...)
	list.Stderr = &stderr
	out, err := list.Output()
	if err != nil {
		return "", fmt.Errorf("go list: %w\n%s", err, strings.TrimSpace(stderr.String()))
	}
	if strings.Count(string(out), "\n") != 1 {
		return "", fmt.Errorf("%s is not one package", strings.Join(patterns, " "))
	}
	return strings.TrimSpace(string(out)), nil
}

// attend runs a command on this one's terminal, and passes its exit code on.
func attend(cmd *exec.Cmd) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return exitError{code: max(exit.ExitCode(), 1)}
	}
	return err
}
