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
//go:embed toolexec/*.go hook/hook.go hook/network.go all:_overlay
var source embed.FS

// A Toolchain is a go command and the wrapper that it has built.
type Toolchain struct {
	Go      string
	Wrapper string
}

// Flag returns the flag that makes the go command use the wrapper.
func (tc Toolchain) Flag() string {
	return `-toolexec="` + tc.Wrapper + `"`
}

// Prepare finds the go command and builds the wrapper into its build cache,
// unless it is there.
func Prepare() (Toolchain, error) {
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
		return Toolchain{}, fmt.Errorf("the scheduler does not work on %s, only on %s", platform, strings.Join(platforms, ", "))
	}
	home := filepath.Join(cache, "unravel", hash(release))
	tc := Toolchain{Go: goTool, Wrapper: filepath.Join(home, "toolexec.exe")}
	if _, err := os.Stat(tc.Wrapper); err == nil {
		return tc, nil
	}
	if err := buildWrapper(filepath.Join(goroot, "bin", "go"), home); err != nil {
		return Toolchain{}, fmt.Errorf("building the scheduler's wrapper: %w", err)
	}
	return tc, nil
}

// platforms are those where the compiler takes -race and keeps frame pointers.
var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "freebsd/amd64"}

func hash(release string) string {
	h := sha256.New()
	h.Write([]byte(release))
	_ = fs.WalkDir(source, ".", func(path string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		text, _ := source.ReadFile(path)
		fmt.Fprintln(h, path, len(text))
		h.Write(text)
		return nil
	})
	return hex.EncodeToString(h.Sum(nil)[:12])
}

// buildWrapper makes home appear whole, since other tests may be racing to it.
func buildWrapper(goTool, home string) error {
	if err := os.MkdirAll(filepath.Dir(home), 0o777); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(home), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, source); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(draft, "go.mod"), []byte("module wrapper\n\ngo 1.26\n"), 0o666); err != nil {
		return err
	}
	build := exec.Command(goTool, "build", "-trimpath", "-ldflags=-s", "-o", "toolexec.exe", "./toolexec")
	build.Dir = draft
	build.Env = append(slices.Clip(environ), "GOFLAGS=-buildvcs=false", "GOWORK=off", "GOTOOLCHAIN=local",
		"GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH, "GOTMPDIR="+draft)
	if _, err := output(build); err != nil {
		return err
	}
	if err := os.Rename(draft, home); err != nil {
		if _, lost := os.Stat(filepath.Join(home, "toolexec.exe")); lost != nil {
			return err
		}
	}
	return nil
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
