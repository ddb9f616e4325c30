package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	_ "github.com/unravel-go/unravel/explore" // so that a change to it is no cached pass
)

// A module is a user's module, outside the checkout.
type module struct {
	*testing.T
	dir, tmp string
	env      []string
}

const header = `package bank

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

var _, _, _, _ = fmt.Sprint, os.Exit, sync.OnceFunc, time.Now
`

// newModule makes one with the bank example in its root, and the given tests.
func newModule(t *testing.T, tests string) *module {
	if testing.Short() {
		t.Skip("it runs the go command")
	}
	m := &module{T: t, dir: t.TempDir(), tmp: t.TempDir()}
	m.env = append(os.Environ(), "TMPDIR="+m.tmp, "GOCACHE="+goCache(), "XDG_CACHE_HOME="+t.TempDir(), "GOWORK=off",
		"GOPROXY=off", "GOFLAGS=-buildvcs=false -mod=mod")
	root, err := filepath.Abs("../../..")
	m.check(err)
	_, requirements, _ := strings.Cut(m.read(filepath.Join(root, "go.mod")), "\n")
	m.write("go.mod", "module bank\n"+requirements+
		"\nrequire github.com/unravel-go/unravel v0.0.0\nreplace github.com/unravel-go/unravel => "+root+"\n")
	m.write("go.sum", m.read(filepath.Join(root, "go.sum")))
	m.write("bank.go", m.read(filepath.Join(root, "examples", "bank", "bank.go")))
	m.write("bank_test.go", header+tests)
	return m
}

// goCache is where the build cache is, which would otherwise move with XDG_CACHE_HOME.
var goCache = sync.OnceValue(func() string {
	dir, _ := exec.Command("go", "env", "GOCACHE").Output() // if it fails, so does each test
	return strings.TrimSpace(string(dir))
})

func (m *module) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *module) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(m.dir, name)
}

func (m *module) read(name string) string {
	text, err := os.ReadFile(m.path(name))
	m.check(err)
	return string(text)
}

func (m *module) write(name, text string) {
	m.check(os.MkdirAll(filepath.Dir(m.path(name)), 0o777))
	m.check(os.WriteFile(m.path(name), []byte(text), 0o666))
}

func (m *module) command(line string) *exec.Cmd {
	words := strings.Fields(line)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = m.dir, m.env
	return cmd
}

// run runs a command, which must pass or fail as told and print all the texts.
func (m *module) run(passes bool, line string, texts ...string) string {
	m.Helper()
	output, err := m.command(line).CombinedOutput()
	if (err == nil) != passes {
		m.Fatalf("%s: %v\n%s", line, err, output)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			m.Errorf("%s: %q is missing from:\n%s", line, text, output)
		}
	}
	return string(output)
}

func (m *module) passes(line string, texts ...string) string {
	m.Helper()
	return m.run(true, line, texts...)
}

func (m *module) fails(line string, texts ...string) string {
	m.Helper()
	return m.run(false, line, texts...)
}

// saved returns the one saved failure of a test.
func (m *module) saved(test string) string {
	m.Helper()
	paths, err := filepath.Glob(m.path("testdata/unravel/" + test + "/*.json"))
	if m.check(err); len(paths) != 1 {
		m.Fatalf("saved failures of %s: %v", test, paths)
	}
	return paths[0]
}
