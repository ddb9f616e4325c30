package measure

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"syscall"
	"testing"
	"time"
)

// Size is the size of the input that a test of command features must use.
var Size = flag.Int("size", 1, "the size of the input")

// A Cost is what some work took.
type Cost struct {
	// CPU is that of all its processes.
	Wall, CPU time.Duration
	// Peak is the most resident memory that any one of them had, in KiB on Linux.
	Peak int64
}

// Process runs cmd to its end, and returns its output and cost.
func Process(cmd *exec.Cmd) ([]byte, Cost, error) {
	start := time.Now()
	output, err := cmd.CombinedOutput()
	cost := Cost{Wall: time.Since(start)}
	if s := cmd.ProcessState; s != nil {
		cost.CPU, cost.Peak = s.UserTime()+s.SystemTime(), s.SysUsage().(*syscall.Rusage).Maxrss
	}
	return output, cost, err
}

// Func gives the cost of f as that of the test, which leaves out the making of
// its input. An input that is held in memory still counts towards the peak.
func Func(f func()) {
	forgetPeak()
	start, before := time.Now(), cpuTime()
	f()
	tell(Cost{time.Since(start), cpuTime() - before, usage(syscall.RUSAGE_SELF).Maxrss})
}

// Command gives the cost of cmd as that of the test. It must exit with that code,
// and write something that matches the regular expression want.
func Command(t *testing.T, cmd *exec.Cmd, code int, want string) {
	t.Helper()
	forgetPeak() // a child starts from its parent's
	output, cost, err := Process(cmd)
	if cmd.ProcessState.ExitCode() != code || !regexp.MustCompile(want).Match(output) {
		const most = 2000
		t.Fatalf("%s: %v, want exit status %d and output that matches %#q:\n%s", cmd, err, code, want, bytes.TrimSpace(output[:min(len(output), most)]))
	}
	tell(cost)
}

// forgetPeak lowers this process's peak of memory to what it needs now.
func forgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // only Linux can
}

// cpuTime is that of this process, and of those that it has waited for.
func cpuTime() time.Duration {
	self, children := usage(syscall.RUSAGE_SELF), usage(syscall.RUSAGE_CHILDREN)
	return time.Duration(self.Utime.Nano() + self.Stime.Nano() + children.Utime.Nano() + children.Stime.Nano())
}

func usage(who int) (u syscall.Rusage) {
	_ = syscall.Getrusage(who, &u) // it fails only for bad arguments
	return u
}
