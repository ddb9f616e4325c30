package server

import (
	"os"
	"os/exec"
	"syscall"
)

// dieWithParent keeps cmd from outliving a test binary that crashes.
func dieWithParent(cmd *exec.Cmd) {
	attributes(cmd).Pdeathsig = syscall.SIGKILL
}

// dropRoot has cmd run as the user nobody, who is given the paths, if this
// process runs as root.
func dropRoot(cmd *exec.Cmd, paths ...string) error {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	attributes(cmd).Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	for _, path := range paths {
		if err := os.Chown(path, nobody, nobody); err != nil {
			return err
		}
	}
	return nil
}

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}
