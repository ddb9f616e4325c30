package instrument

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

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
func TestBinary() (path string, err error) {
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
	args := append([]string{"keep", tc.Go, tc.Flag()}, buildFlags()...)
	keeper := exec.Command(tc.Wrapper, append(args, Package())...)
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
	return append(append(flags, "-ldflags="+ldflags), coverFlags()...)
}

func coverFlags() []string {
	mode := testing.CoverMode()
	if mode == "" {
		return nil
	}
	flags := []string{"-covermode=" + mode}
	// The go command lists the packages of -coverpkg beside the counters.
	var list struct{ ImportPaths []string }
	text, err := os.ReadFile(filepath.Join(flag.Lookup("test.gocoverdir").Value.String(), "metafiles.txt"))
	if err == nil && json.Unmarshal(text, &list) == nil && len(list.ImportPaths) > 0 {
		flags = append(flags, "-coverpkg="+strings.Join(list.ImportPaths, ","))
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
