//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

// ownGroup returns a function that kills cmd together with all that it starts.
func ownGroup(cmd *exec.Cmd) (kill func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // it may have exited
}
