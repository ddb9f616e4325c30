package e2e_test

import (
	"bufio"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestNothingOutlivesTheTest(t *testing.T) {
	m := newModule(t, `
func TestLong(t *testing.T) { explore.Check(t, explore.Methods(NewRepairedAccount), explore.Budget(time.Hour)) }

func TestStuck(t *testing.T) {
	if explore.InWorker() {
		time.Sleep(time.Hour)
	}
	explore.Check(t, explore.Methods(NewRepairedAccount))
}
`)
	m.fails("go test -timeout=5s -run TestStuck .", "test timed out")
	m.nothingLeft()

	// await waits until there is a process with this text in its command, or none at all.
	await := func(text string) {
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			all := m.processes()
			if text == "" && len(all) == 0 ||
				text != "" && slices.ContainsFunc(all, func(c string) bool { return strings.Contains(c, text) }) {
				return
			}
		}
		t.Fatalf("waited in vain for %q among %q", text, m.processes())
	}
	m.passes("go test -c -o long.test")
	for _, test := range []struct {
		command, during string
		signal          syscall.Signal
		group           bool
	}{
		{"go test -run TestLong .", "-test.v=true", syscall.SIGINT, true},
		{"go test -run TestLong .", "\x00keep\x00", syscall.SIGINT, true},
		{"./long.test -test.run TestLong", "-test.v=true", syscall.SIGKILL, false},
	} {
		cmd := m.command(test.command)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		m.check(cmd.Start())
		await(test.during)
		pid := cmd.Process.Pid
		if test.group { // as Ctrl-C does
			pid = -pid
		}
		m.check(syscall.Kill(pid, test.signal))
		if cmd.Wait() == nil {
			t.Errorf("%s passed", test.command)
		}
		await("")
		m.nothingLeft()
	}
}

func TestInterruptedExploreKeepsWhatItFound(t *testing.T) {
	m, unravel := newExisting(t, flakyTest+`
func TestLong(*testing.T) {
	var n atomic.Int32
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() { n.Add(1) })
	}
	wg.Wait()
}
`)
	cmd := m.command(unravel + " explore -v -p 1 -budget 1h")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := cmd.StdoutPipe()
	m.check(err)
	m.check(cmd.Start())
	var output strings.Builder
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		output.WriteString(lines.Text() + "\n")
		if lines.Text() == "=== RUN   TestLong" {
			m.check(syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
		}
	}
	if cmd.Wait() == nil {
		t.Error("an interrupted run passed")
	}
	for _, want := range []string{"lost an update", "saved to", "1 failed", "the run was interrupted"} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &output)
		}
	}
	m.nothingLeft()
}
