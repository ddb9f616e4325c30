package instrument

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// WorkerVariable makes a process a worker.
const WorkerVariable = hook.WorkerVariable

// Dir is the directory that go test started this process in: the package's.
var Dir, _ = os.Getwd()

// environ is the environment that this process started with, and so the one
// that it was built in. Tests may have changed it since.
var environ = os.Environ()

var built struct {
	sync.Mutex
	path string
	// lifeline stays open until this process ends, when the keeper cleans up.
	lifeline io.Closer
}

// TestBinary returns the path of the running test, built through the wrapper.
// The file lasts as long as this process.
func TestBinary(progress Progress) (_ string, err error) {
	if hook.Runtime != nil {
		return os.Executable()
	}
	built.Lock()
	defer built.Unlock()
	if built.path == "" {
		built.path, err = build(progress)
	}
	return built.path, err
}

func build(progress Progress) (string, error) {
	tc, err := Prepare(progress)
	if err != nil {
		return "", err
	}
	inv, err := tc.findInvocation()
	if err != nil {
		return "", err
	}
	inv = inv.alone()
	progress.say("building " + Package() + " again for the scheduler, which `unravel test` does without")
	args := slices.Concat([]string{"keep", tc.Go, tc.Flag() + " strip"}, workerFlags(inv), inv.packages)
	keeper := exec.Command(tc.Wrapper, args...)
	inv.prepare(keeper)
	// go test waits for all that hold the test's output, and so for the keeper.
	keeper.Stderr = os.Stderr
	built.lifeline, err = keeper.StdinPipe()
	if err != nil {
		return "", err
	}
	stdout, err := keeper.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := keeper.Start(); err != nil {
		return "", err
	}
	var result struct{ Binary, Errors string }
	if err := json.NewDecoder(stdout).Decode(&result); err != nil {
		return "", fmt.Errorf("building this test for the scheduler: %w", errors.Join(err, keeper.Wait()))
	}
	if result.Errors != "" {
		failed := fmt.Errorf("building this test for the scheduler, in %s:\n%s", Dir, result.Errors)
		return "", errors.Join(failed, built.lifeline.Close(), keeper.Wait())
	}
	return result.Binary, nil
}

// Package returns the import path of the package under test, or "." if go test
// was given files.
func Package() string {
	info, ok := debug.ReadBuildInfo()
	if ok && info.Path != "" && !strings.HasPrefix(info.Path, "command-line-arguments") {
		return strings.TrimSuffix(info.Path, ".test")
	}
	return "."
}

// workerFlags returns the flags of inv, less the sanitizers, whose hooks the scheduler takes over.
func workerFlags(inv invocation) []string {
	flags := append(slices.Clone(inv.flags), "-vet=off", "-race=false", "-msan=false", "-asan=false")
	if mode := testing.CoverMode(); mode != "" {
		flags = append(flags, "-covermode="+mode) // -race may have chosen it
	}
	return flags
}

// RelativePackage is like Package, but as seen from the root of the main module.
func RelativePackage() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path != "" {
		if rest, ok := strings.CutPrefix(Package()+"/", info.Main.Path+"/"); ok {
			return strings.TrimSuffix("./"+rest, "/")
		}
	}
	return Package()
}
