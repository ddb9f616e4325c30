//go:build !unix && !windows

package worker

// The scheduler does not work on these systems, so they never have a worker.

import (
	"os"
	"os/exec"
	"time"
)

var started = time.Now()

// CPUTime returns the time since this process started.
func CPUTime() time.Duration { return time.Since(started) }

func detach(*exec.Cmd)        {}
func endChildren(*os.Process) {}
func outliveParent()          {}
func openReplies() *os.File   { return os.Stdout }
func endReads(*os.File)       {}

// takeInput would have to wait for standard input here, so it reads none.
func takeInput() bool { return false }
