package worker

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// An order is a request to this binary, when it runs as a worker.
type order struct {
	// Print is written to the output first.
	Print string
	// Exit, if not zero, is the code to end with before any reply.
	Exit int
	// Linger keeps the worker busy until it is dismissed.
	Linger bool
}

type answer struct {
	Temp      string
	Dismissed bool
}

func TestMain(m *testing.M) {
	if Is() {
		obey()
		return
	}
	m.Run()
}

func obey() {
	for {
		o, err := Receive[order]()
		if err != nil {
			fmt.Print("no more orders")
			return
		}
		fmt.Print(o.Print)
		if o.Exit != 0 {
			os.Exit(o.Exit)
		}
		for o.Linger && !Dismissed() {
			time.Sleep(time.Millisecond)
		}
		_ = Reply(answer{Temp: os.TempDir(), Dismissed: Dismissed()}) // an answer can be encoded
	}
}

func startSelf(t *testing.T) *Process {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p, err := StartCommand(exec.Command(self))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func read(t *testing.T, p *Process) answer {
	t.Helper()
	a, err := Read[answer](p)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestRepliesAreToldFromOutput(t *testing.T) {
	p := startSelf(t)
	const unfinished = "a line\n" + `{"Dismissed": true}`
	Send(p, order{Print: unfinished})
	if a := read(t, p); a.Dismissed || a.Temp == "" {
		t.Errorf("the reply is %+v", a)
	}
	if p.Output() != unfinished {
		t.Errorf("the output is %q, want %q", p.Output(), unfinished)
	}
}

func TestWorkerThatEndsWithoutAReply(t *testing.T) {
	p := startSelf(t)
	Send(p, order{Print: "out of luck\n", Exit: 3})
	_, err := Read[answer](p)
	exit, ok := errors.AsType[*ExitError](err)
	if !ok || !strings.HasSuffix(exit.Status, " 3") || !strings.Contains(exit.Error(), "out of luck") {
		t.Errorf("want the status and the output, got: %v", err)
	}
}

func TestTemporaryDirectoryEndsWithItsWorker(t *testing.T) {
	p := startSelf(t)
	Send(p, order{})
	temp := read(t, p).Temp
	if _, err := os.Stat(temp); err != nil || temp == os.TempDir() {
		t.Fatalf("%s is no directory of the worker's own: %v", temp, err)
	}
	p.Close()
	if _, err := os.Stat(temp); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is left: %v", temp, err)
	}
}

func TestBusyWorkerHearsThatItIsDismissed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a worker cannot look at its input there without waiting for it")
	}
	p := startSelf(t)
	Send(p, order{Linger: true})
	p.Dismiss()
	if !read(t, p).Dismissed {
		t.Error("it replied without having been dismissed")
	}
	p.Close()
	if !strings.Contains(p.Output(), "no more orders") {
		t.Errorf("it did not get to end by itself: %q", p.Output())
	}
}

func TestOnlyABusyWorkerIsInterrupted(t *testing.T) {
	p := startSelf(t)
	p.Interrupt()
	Send(p, order{})
	read(t, p)

	Send(p, order{Linger: true})
	p.Interrupt()
	if a, err := Read[answer](p); err == nil {
		t.Errorf("it replied: %+v", a)
	}
}

func TestLastLines(t *testing.T) {
	filler := slices.Repeat([]string{"frame"}, 40)
	for _, c := range []struct {
		name   string
		output []string
		want   []string
	}{
		{"short", []string{"=== RUN   TestA", "", "said"}, []string{"said"}},
		{"long", slices.Concat([]string{"first"}, filler), filler[:30]},
		{"fatal", slices.Concat([]string{"first", "panic: no"}, filler), slices.Concat([]string{"panic: no"}, filler[:29])},
	} {
		if got := LastLines(strings.Join(c.output, "\n")); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
