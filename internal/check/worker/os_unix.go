//go:build unix

package worker

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// CPUTime returns the CPU time that this process has used.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// detach keeps Ctrl-C from a worker, which then sees that its parent has gone and removes its files.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.ExtraFiles = []*os.File{os.Stderr} // go test waits for all that hold the test's output
}

// endChildren ends the processes that a worker started and left, which Ctrl-C would not reach.
func endChildren(worker *os.Process) { _ = syscall.Kill(-worker.Pid, syscall.SIGKILL) } // mostly there are none

// outliveParent keeps a write to standard output from ending the worker once the parent has gone.
func outliveParent() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// openReplies copies standard output, which the test may redirect.
func openReplies() *os.File {
	fd, err := syscall.Dup(syscall.Stdout)
	if err != nil {
		panic(err) // a process that has just started has descriptors to spare
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "replies")
}

// takeInput reads a byte of standard input if one is waiting, and reports whether it did.
func takeInput() bool {
	if syscall.SetNonblock(syscall.Stdin, true) != nil {
		return false
	}
	n, _ := syscall.Read(syscall.Stdin, make([]byte, 1)) // mostly it fails for want of one
	_ = syscall.SetNonblock(syscall.Stdin, false)        // it has just worked
	return n == 1
}

// endReads makes reads of a pipe fail once it is empty, even if its other end stays open.
func endReads(pipe *os.File) { _ = pipe.SetReadDeadline(time.Now().Add(lastWords)) } // it may be closed
