//go:build unix

package channel

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives cmd its own session, and so its own process group. Ctrl-C then
// reaches only the eval, which lets commands finish what they were sent, and a
// prompt for a password fails instead of hanging.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func signalGroup(leader *os.Process, sig syscall.Signal) error { return syscall.Kill(-leader.Pid, sig) }
