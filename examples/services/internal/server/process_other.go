//go:build !linux

package server

import "os/exec"

// Only Linux can tie a process's life to its parent's, and only in Linux
// containers do tests commonly run as root.

func dieWithParent(*exec.Cmd) {}

func dropRoot(*exec.Cmd, ...string) error { return nil }
