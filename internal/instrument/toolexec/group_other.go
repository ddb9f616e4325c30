//go:build !unix

package main

import "os/exec"

// ownGroup returns a function that kills cmd. The tools that it has started end
// by themselves.
func ownGroup(cmd *exec.Cmd) (kill func()) {
	return func() { _ = cmd.Process.Kill() } // it may have exited
}
