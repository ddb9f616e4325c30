package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/fileguard"
)

// files follows what tests do to files outside the worker's temporary directory. Other workers
// may use the same ones.
type files struct {
	// temp is that directory as tests are told it, and realTemp as its links lead. Both end in a separator.
	temp, realTemp string
	marker         string
	marked         bool
	// made has those that the execution in hand has created.
	made []string
	// busy keeps it from hearing of its own changes.
	busy bool
}

const separator = string(filepath.Separator)

func watchFiles(marker string) *files {
	f := &files{temp: os.TempDir() + separator, marker: marker}
	f.realTemp = fileguard.Resolve(os.TempDir(), true) + separator
	hook.OnChange = f.change
	return f
}

func (f *files) change(operation, path string, follow bool) (skip bool) {
	if f.busy || operation == "start" || strings.HasPrefix(path, f.temp) || strings.HasPrefix(path, "/dev/") {
		return false
	}
	f.busy = true
	defer func() { f.busy = false }()
	path = fileguard.Resolve(path, follow) // os.RemoveAll names each file by the descriptor of its directory
	if strings.HasPrefix(path+separator, f.realTemp) {
		return false
	}
	if !f.marked && f.marker != "" {
		f.marked = os.WriteFile(f.marker, []byte(path), 0o666) == nil
	}
	if _, err := os.Lstat(path); os.IsNotExist(err) && hook.Runtime.Executing && operation != "remove" {
		f.made = append(f.made, path)
	}
	return false
}

// afterExecution removes what an execution made, if it was cut short before it could do so itself.
func (f *files) afterExecution(r *sim.Run) {
	f.busy = true
	defer func() { f.busy = false }()
	if r.Abandoned {
		for _, path := range slices.Backward(f.made) {
			_ = os.Remove(path) // the test may have got that far
		}
	}
	f.made = f.made[:0]
}
