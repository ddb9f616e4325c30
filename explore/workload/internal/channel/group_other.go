//go:build !unix

package channel

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

func isolate(cmd *exec.Cmd) { cmd.Err = errors.New("channels need a Unix system") }

func signalGroup(*os.Process, syscall.Signal) error { return errors.ErrUnsupported }
