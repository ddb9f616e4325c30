//go:build unix

package explore_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

// These tests are of executions that deal with the kernel and with other processes.

func TestSignalToOneself(t *testing.T) {
	for name, send := range map[string]func() error{
		"syscall.Kill": func() error { return syscall.Kill(os.Getpid(), syscall.SIGUSR1) },
		"Process.Signal": func() error {
			self, err := os.FindProcess(os.Getpid())
			if err != nil {
				return err
			}
			return self.Signal(syscall.SIGUSR1)
		},
	} {
		shutDown := func(t *explore.T) {
			ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGUSR1)
			defer stop()
			if err := send(); err != nil {
				t.Fatal(err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
				t.Error("the clock ran on before the signal came")
			}
		}
		t.Run(name, func(t *testing.T) { passesAndFindsAfter(t, shutDown) })
	}
}

func TestSignalThatNeverComes(t *testing.T) {
	fails(t, explore.Func(func(*explore.T) {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGUSR2)
		<-signals
	}), explore.Deadlock, says("outside_unix_test.go:"))
}

func TestPipeBetweenGoroutines(t *testing.T) {
	for name, size := range map[string]int{"short": 10, "longer than its buffer": 200_000} {
		t.Run(name, func(t *testing.T) {
			passesAndFindsAfter(t, func(t *explore.T) {
				r, w, err := os.Pipe()
				if err != nil {
					t.Fatal(err)
				}
				defer r.Close()
				both(func() {
					if got, err := io.ReadAll(r); len(got) != size || err != nil {
						t.Errorf("read %d bytes: %v", len(got), err)
					}
				}, func() {
					defer w.Close()
					time.Sleep(time.Millisecond)
					fmt.Fprint(w, strings.Repeat("x", size))
				})
			})
		})
	}
}

func TestChildProcesses(t *testing.T) {
	t.Run("output", func(t *testing.T) {
		passesAndFindsAfter(t, func(t *explore.T) {
			ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, "cat")
			cmd.Stdin = strings.NewReader("text")
			if output, err := cmd.CombinedOutput(); string(output) != "text" || err != nil {
				t.Errorf("got %q, %v", output, err)
			}
		})
	})
	t.Run("dialogue", func(t *testing.T) {
		passesAndFindsAfter(t, func(t *explore.T) {
			cmd := exec.Command("cat")
			in, _ := cmd.StdinPipe()
			out, _ := cmd.StdoutPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			fmt.Fprintln(in, "line")
			if line, err := bufio.NewReader(out).ReadString('\n'); line != "line\n" {
				t.Errorf("got %q, %v", line, err)
			}
			in.Close()
			if err := cmd.Wait(); err != nil {
				t.Error(err)
			}
		})
	})
	t.Run("killed by its timeout", func(t *testing.T) {
		passes(t, explore.Func(func(t *explore.T) {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Millisecond)
			defer cancel()
			if exec.CommandContext(ctx, "sleep", "30").Run() == nil {
				t.Error("it outlived its timeout")
			}
		}), explore.Scenarios(1))
	})
}
