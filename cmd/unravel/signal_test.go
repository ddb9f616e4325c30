//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

// TestSignalProcess is a subcommand that never returns, when TestSignals runs
// the test binary.
func TestSignalProcess(t *testing.T) {
	name := os.Getenv("UNRAVEL_TEST_SIGNAL")
	wrap := map[string]func(*cobra.Command) *cobra.Command{"graceful": graceful, "interactive": interactive}[name]
	if wrap == nil {
		return
	}
	cmd := wrap(&cobra.Command{RunE: func(cmd *cobra.Command, _ []string) error {
		fmt.Println("running")
		context.AfterFunc(cmd.Context(), func() { fmt.Println("cancelled") })
		time.Sleep(time.Minute)
		return nil
	}})
	cmd.SetArgs([]string{})
	t.Fatal(cmd.Execute())
}

func TestSignals(t *testing.T) {
	for _, test := range []struct {
		wrapper    string
		first, end syscall.Signal
	}{
		{"graceful", syscall.SIGINT, syscall.SIGTERM},
		{"graceful", syscall.SIGTERM, syscall.SIGTERM},
		{"interactive", syscall.SIGINT, syscall.SIGTERM},
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSignalProcess$")
		cmd.Env = append(os.Environ(), "UNRAVEL_TEST_SIGNAL="+test.wrapper)
		stdout, err := cmd.StdoutPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewScanner(stdout)
		lines.Scan()
		if err := cmd.Process.Signal(test.first); err != nil {
			t.Fatal(err)
		}
		if test.wrapper == "graceful" && (!lines.Scan() || lines.Text() != "cancelled") {
			t.Errorf("%+v: the first signal did not cancel the context", test)
		}
		go func() {
			for time.Sleep(50 * time.Millisecond); cmd.Process.Signal(test.end) == nil; {
				time.Sleep(50 * time.Millisecond)
			}
		}()
		if err := cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != test.end {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}
