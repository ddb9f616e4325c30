package main

import (
	"fmt"
	"go/build"
)

// processPatches lists the places in pkg where a worker comes under the scheduler, and where
// its goroutines deal with signals, other processes, real I/O and the kernel's sleeps.
func processPatches(pkg string) []patch {
	const (
		uncontrolled = "defer unravelControl(unravelControl(false))"
		outside      = "defer unravelReturn(unravelLeave())"
		signalled    = "{ defer unravelAwaitSignal(unravelSignalsSoFar()) }"
		// A wait for a descriptor's lock passes the turn on only if it is taken for a mutex's.
		asMutex = "semacquire1($0, false, semaBlockProfile, 0, waitReasonSyncMutexLock)"
	)
	switch pkg {
	case "runtime":
		return []patch{
			prepend("doInit", "unravelTakeOver()"),
			prepend("poll_runtime_pollWait", outside),
			prepend("poll_runtime_Semacquire", "if unravelInside() { "+asMutex+"; return }"),
			prepend("sigsend", "unravelSignals.Add(1)"),
		}
	case "os/signal":
		// The goroutine that receives signals starts within Notify, and so is not controlled.
		return []patch{prepend("Notify", uncontrolled), prepend("Stop", uncontrolled), prepend("cancel", uncontrolled)}
	case "os":
		return []patch{
			prepend("StartProcess", "unravelCountChild(1)"),
			prepend("Process.Wait", "defer unravelCountChild(-1); "+outside),
			prepend("Process.Signal", "if $0.Pid == Getpid() "+signalled),
		}
	case "syscall":
		const sleep = "if d := unravelSleepOf($0, $1, $2, $3, %s); d > 0 { unravelSleep(d); return 0, 0, 0 }"
		kill := prepend("Kill", "if $0 == Getpid() "+signalled)
		switch build.Default.GOOS {
		case "windows":
			return nil
		case "linux":
			return []patch{
				kill, prepend("Syscall", fmt.Sprintf(sleep, "0, 0")), prepend("Syscall6", fmt.Sprintf(sleep, "$4, $5")),
			}
		}
		return []patch{kill}
	}
	return nil
}
