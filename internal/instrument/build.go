package instrument

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// WorkerVariable makes a process a worker, if it is set in its environment. The
// instrumented runtime reads it too.
const WorkerVariable = "UNRAVEL_WORKER"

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
func TestBinary() (_ string, err error) {
	if hook.Runtime != nil {
		return os.Executable()
	}
	built.Lock()
	defer built.Unlock()
	if built.path == "" {
		built.path, err = build()
	}
	return built.path, err
}

func build() (string, error) {
	tc, err := Prepare()
	if err != nil {
		return "", err
	}
	cover, err := coverFlags()
	if err != nil {
		return "", fmt.Errorf("listing the packages that this test covers: %w", err)
	}
	keeper := exec.Command(tc.Wrapper, slices.Concat([]string{"keep", tc.Go, tc.Flag()}, buildFlags(), cover, []string{Package()})...)
	keeper.Dir, keeper.Env = Dir, environ
	// go test waits for all that hold the test's output, and so for the keeper.
	keeper.Stderr = os.Stderr
	if built.lifeline, err = keeper.StdinPipe(); err != nil {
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
	if info, ok := debug.ReadBuildInfo(); ok && info.Path != "" && !strings.HasPrefix(info.Path, "command-line-arguments") {
		return strings.TrimSuffix(info.Path, ".test")
	}
	return "."
}

// buildFlags returns the flags that this test was built with, less the
// sanitizers, whose hooks the scheduler takes over.
func buildFlags() []string {
	flags := []string{"-vet=off", "-race=false", "-msan=false", "-asan=false"}
	ldflags := "-w" // debug information would double the time to link
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			switch s.Key {
			case "-tags", "-gcflags", "-asmflags", "-trimpath":
				flags = append(flags, s.Key+"="+s.Value)
			case "-ldflags":
				if strings.HasPrefix(s.Value, "-") {
					ldflags += " " + s.Value
				} else {
					ldflags = s.Value // it starts with a package pattern
				}
			}
		}
	}
	return append(flags, "-ldflags="+ldflags)
}

// coverFlags returns the flags that cover the packages that this test covers. The
// counters of two binaries merge only if those are the same.
func coverFlags() ([]string, error) {
	counters := flag.Lookup("test.gocoverdir")
	if testing.CoverMode() == "" || counters == nil || counters.Value.String() == "" {
		return nil, nil
	}
	// Nothing records -coverpkg, but an empty profile lists its files.
	profile := filepath.Join(counters.Value.String(), "unravel.profile")
	defer os.Remove(profile)
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	list := exec.Command(self, "-test.run=^$", "-test.coverprofile="+profile)
	list.Dir, list.Env = Dir, append(os.Environ(), WorkerVariable+"=1")
	if _, err := output(list); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(profile)
	packages := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		if file, _, ok := strings.Cut(line, ".go:"); ok {
			packages[path.Dir(file)] = true
		}
	}
	return []string{"-covermode=" + testing.CoverMode(), "-coverpkg=" + strings.Join(slices.Sorted(maps.Keys(packages)), ",")}, err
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
