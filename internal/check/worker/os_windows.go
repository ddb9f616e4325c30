package worker

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// CPUTime returns the CPU time that this process has used.
func CPUTime() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess()                               // it is a constant
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user) // it fails only for bad arguments
	return duration(kernel) + duration(user)
}

func duration(t syscall.Filetime) time.Duration {
	return (time.Duration(t.HighDateTime)<<32 + time.Duration(t.LowDateTime)) * 100 * time.Nanosecond
}

// detach keeps Ctrl-C from a worker, which then sees that its parent has gone and removes its files.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func endChildren(*os.Process) {}

func outliveParent() {}

func openReplies() *os.File { return os.NewFile(uintptr(syscall.Stdout), "replies") }

// endReads makes reads of a pipe fail soon, even if its other end stays open. A pipe
// has no deadlines here, but closing it cancels a read.
func endReads(pipe *os.File) { time.AfterFunc(lastWords, func() { pipe.Close() }) }

// takeInput would have to wait for standard input here, so it reads none.
func takeInput() bool { return false }
