package worker

// go test caches a pass until a file or a variable changes that the test's own process has looked at.
// The subject runs only in workers, so the parent looks at whatever they do.

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/unravel-go/unravel/internal/sim"
)

// An inputLog tells the parent, once each, of the files and variables that this worker reads.
type inputLog struct {
	dir  atomic.Pointer[string] // the working directory
	told sync.Map
}

func newInputLog() *inputLog {
	dir, _ := os.Getwd() // without it, paths are relative to the parent's, which is the same
	log := new(inputLog)
	log.dir.Store(&dir)
	return log
}

func (l *inputLog) add(operation, name string) {
	if operation == "chdir" {
		l.dir.Store(&name)
		return
	}
	if name == "" || strings.Contains(name, "\n") {
		return // go test's own log leaves these out
	}
	if operation != "getenv" {
		if !filepath.IsAbs(name) {
			name = filepath.Join(*l.dir.Load(), name)
		}
		sim.UsingFile(name)
	}
	if strings.HasPrefix(name, ownTemp) {
		return
	}
	if _, told := l.told.LoadOrStore([2]string{operation, name}, true); !told {
		notify(operation, name)
	}
}

// repeatInput looks at what a worker has looked at. Package os logs that, whatever comes of it.
func repeatInput(operation, name string) {
	if operation == "getenv" {
		os.Getenv(name)
		return
	}
	info, err := os.Stat(name)
	// Opening a pipe or a device could block, or take something from its reader.
	if operation == "open" && (err != nil || info.Mode().IsRegular() || info.IsDir()) {
		if file, err := os.Open(name); err == nil {
			file.Close()
		}
	}
}
