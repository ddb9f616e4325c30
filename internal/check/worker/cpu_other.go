//go:build !unix

package worker

import "time"

var started = time.Now()

// CPUTime returns the time since this process started, which for a busy worker is
// close to the CPU time that it has used.
func CPUTime() time.Duration { return time.Since(started) }
