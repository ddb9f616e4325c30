// Package instrument builds test binaries that the scheduler can control.
//
// No user source is rewritten. The go command is run with a wrapper around its
// tools (toolexec), which has the compiler call a hook before each shared memory
// access, and adds the hooks (_overlay) to the runtime and package sync.
package instrument

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// The wrapper travels as source inside the library, because a vendor directory
// holds only what is imported or embedded.
//
//go:embed toolexec/*.go hook/hook.go hook/network.go all:_overlay _selftest/*.go
var source embed.FS

// A Toolchain is a go command and the wrapper that it has built.
type Toolchain struct {
	Go      string
	Wrapper string
	// agent names the directory beside the wrapper that has the agent's source, if tests are to link that.
	agent string
}

// wrapperName is that of the wrapper's executable. The go command passes long arguments
// in a file only to a program that is named like one of its tools.
const wrapperName = "compile.exe"

// Flag returns the flag that makes the go command use the wrapper.
func (tc Toolchain) Flag() string {
	flag := `-toolexec="` + tc.Wrapper + `"`
	if tc.agent != "" {
		flag += " agent " + tc.agent
	}
	return flag
}

// WithAgent returns a toolchain that links the package internal/check/agent into every test
// binary, as if its main package had a blank import of it. Nothing in the test's module changes.
//
// Internal is the tree of this module's internal directory, or the part of it that the agent imports.
// Those packages, and any standard ones that they import and the test does not, must be plain Go:
// no assembly, cgo or embedded files. A package that the test links already is not replaced.
func (tc Toolchain) WithAgent(internal fs.FS) (Toolchain, error) {
	id, err := hash(internal, "")
	if err != nil {
		return Toolchain{}, err
	}
	tc.agent = "agent-" + id
	return tc, makeWhole(filepath.Join(filepath.Dir(tc.Wrapper), tc.agent), func(draft string) error {
		return os.CopyFS(filepath.Join(draft, "internal"), internal)
	})
}

// A Progress is told what is about to be built. It may be nil.
type Progress func(message string)

func (p Progress) say(message string) {
	if p != nil {
		p("unravel: " + message)
	}
}

// Prepare finds the go command and builds the wrapper into its build cache,
// unless it is there. It tells progress before that long wait.
func Prepare(progress Progress) (Toolchain, error) {
	// Under go test, the toolchain that built the test comes first in PATH.
	goTool, err := exec.LookPath("go")
	if err != nil {
		return Toolchain{}, fmt.Errorf("the scheduler needs the Go toolchain to build this test again: %w", err)
	}
	query := exec.Command(goTool, "env", "GOCACHE", "GOVERSION", "GOROOT", "GOOS", "GOARCH")
	query.Dir, query.Env = Dir, environ
	out, err := output(query)
	if err != nil {
		return Toolchain{}, err
	}
	env := strings.Split(out, "\n")
	cache, release, goroot, platform := env[0], env[1], env[2], env[3]+"/"+env[4]
	if !slices.Contains(platforms, platform) {
		return Toolchain{}, fmt.Errorf("the scheduler does not work on %s, only on %s",
			platform, strings.Join(platforms, ", "))
	}
	id, err := hash(source, release)
	if err != nil {
		return Toolchain{}, err
	}
	home := filepath.Join(cache, "unravel", id)
	tc := Toolchain{Go: goTool, Wrapper: filepath.Join(home, wrapperName)}
	// Outside the user's module, the go command in PATH might choose another release.
	exact := filepath.Join(goroot, "bin", "go")
	err = makeWhole(home, func(draft string) error {
		progress.say("building the scheduler and the standard library with its hooks, once for " + release)
		return buildWrapper(exact, draft)
	})
	if err != nil {
		return Toolchain{}, fmt.Errorf("building the scheduler's wrapper: %w", err)
	}
	if platform == runtime.GOOS+"/"+runtime.GOARCH {
		if err := tc.selfTest(exact); err != nil {
			return Toolchain{}, fmt.Errorf("the scheduler does not work with %s. "+
				"Update unravel, or use Go 1.26 or 1.27: %w", release, err)
		}
	}
	return tc, nil
}

// platforms are those where the compiler takes -race and keeps frame pointers.
var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "freebsd/amd64"}

// hash returns a name for a tree of files together with a text.
func hash(tree fs.FS, text string) (string, error) {
	h := sha256.New()
	fmt.Fprintln(h, text)
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		fmt.Fprintln(h, path, len(content))
		h.Write(content)
		return err
	})
	return hex.EncodeToString(h.Sum(nil)[:12]), err
}

// makeWhole makes a directory, unless it is there. It appears whole, since other tests may be racing to it.
func makeWhole(dir string, fill func(draft string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, dir); err != nil {
		if _, lost := os.Stat(dir); lost != nil {
			return err
		}
	}
	return nil
}

func buildWrapper(goTool, dir string) error {
	if err := os.CopyFS(dir, source); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module wrapper\n\ngo 1.26\n"), 0o666); err != nil {
		return err
	}
	// With no flag of its own, it finds most of the standard library compiled already for the test.
	return buildOwn(goTool, dir, dir, "-o", wrapperName, "./toolexec")
}

// buildOwn builds a program of the wrapper's module, which is in home, free of the user's settings.
func buildOwn(goTool, home, tmp string, args ...string) error {
	build := exec.Command(goTool, append([]string{"build", "-ldflags=-s"}, args...)...)
	build.Dir = home
	build.Env = append(slices.Clip(environ), "GOFLAGS=-buildvcs=false", "GOWORK=off", "GOTOOLCHAIN=local",
		"GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH, "GOTMPDIR="+tmp)
	_, err := output(build)
	return err
}

// selfTest runs a program that fails if a kind of hook does not fire, unless that has passed before.
// A place that is missing stops the build, but one that a Go release no longer reaches would not.
func (tc Toolchain) selfTest(goTool string) error {
	home := filepath.Dir(tc.Wrapper)
	return makeWhole(filepath.Join(home, "tested"), func(draft string) error {
		binary := filepath.Join(draft, "selftest.exe")
		defer os.Remove(binary)
		if err := buildOwn(goTool, home, draft, tc.Flag(), "-o", binary, "./_selftest"); err != nil {
			return err
		}
		test := exec.Command(binary)
		test.Dir, test.Env = draft, append(slices.Clip(environ), WorkerVariable+"=1", "GOMAXPROCS=1")
		_, err := output(test)
		return err
	})
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, stderr.String())
	}
	return string(out), nil
}
