package sim

import (
	"reflect"
	"runtime"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

func init() { hook.TieCleanup = TieCleanup }

// TieCleanup returns a clean-up that the caller is adding to its test. If the caller is on a node, the
// clean-up does nothing once that node has crashed or been stopped: it would find its server cut off
// midway, and wait for goroutines that are gone. Those of package testing itself, as for Setenv, always run.
func TieCleanup(cleanup func()) func() {
	if !Executing() {
		return cleanup
	}
	node, life := theRun.current.node, theRun.current.life
	if node == nil {
		return cleanup
	}
	Mute()
	defer Unmute()
	if strings.HasPrefix(runtime.FuncForPC(reflect.ValueOf(cleanup).Pointer()).Name(), "testing.") {
		return cleanup
	}
	return func() {
		if node.life == life {
			cleanup()
		}
	}
}
