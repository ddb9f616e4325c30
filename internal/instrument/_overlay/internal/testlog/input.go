package testlog

import _ "unsafe"

//go:linkname unravelOnInput github.com/unravel-go/unravel/internal/instrument/hook.OnInput
var unravelOnInput func(operation, name string)

// An unravelLogger stands in for the logger of package testing, whose lock and buffer
// would add steps that depend on what has been logged before.
type unravelLogger struct{}

func (unravelLogger) Getenv(key string) { unravelLog("getenv", key) }
func (unravelLogger) Stat(file string)  { unravelLog("stat", file) }
func (unravelLogger) Open(file string)  { unravelLog("open", file) }
func (unravelLogger) Chdir(dir string)  { unravelLog("chdir", dir) }

func unravelLog(operation, name string) {
	unravelMute(1)
	unravelOnInput(operation, name)
	unravelMute(-1)
}

// unravelLogs is not inlined, since its read would be a step in package os.
//
//go:noinline
func unravelLogs() bool { return unravelOnInput != nil }
