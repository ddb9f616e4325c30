package e2e_test

import (
	"os"
	"strings"
	"testing"
)

const destructiveTests = `
type files struct{ dir string }

func (files) Invalidate(prefix string) {
	paths, _ := filepath.Glob("*" + prefix + "*")
	for _, path := range paths {
		os.RemoveAll(path)
	}
}

func (f files) Store(key string) bool { return os.WriteFile(filepath.Join(f.dir, key), nil, 0o666) == nil }
func (files) Litter(key string)       { os.WriteFile(key, nil, 0o666) }
func (f files) Follow()               { os.WriteFile(filepath.Join(f.dir, "link"), nil, 0o666) }
func (f files) Steal()                { os.Rename("kept/a.txt", filepath.Join(f.dir, "mine")) }
func (f files) Alias()                { os.Link("kept/a.txt", filepath.Join(f.dir, "mine")) }
func (files) Shorten()                { os.Truncate("kept/a.txt", 0) }
func (files) Spawn()                  { exec.Command("go", "version").Run() }
func (files) Later()                  { var wg sync.WaitGroup; wg.Go(func() { os.Remove("kept/a.txt") }); wg.Wait() }

func (files) Rooted() {
	root, _ := os.OpenRoot("kept")
	defer root.Close()
	root.Remove("a.txt")
}

func (files) Seal() {
	file, _ := os.Open("kept/a.txt")
	defer file.Close()
	file.Chmod(0)
}

func check(t *testing.T, parent, method string, opts ...explore.Option) {
	subject := explore.Methods(func() files {
		dir, _ := os.MkdirTemp(parent, "")
		kept, _ := filepath.Abs("kept/a.txt")
		os.Symlink(kept, filepath.Join(dir, "link"))
		return files{dir}
	}, method)
	explore.Check(t, subject, append(opts, explore.Scenarios(3), explore.Seed(1))...)
}

func TestRefused(t *testing.T) {
	for _, method := range strings.Fields("Invalidate Litter Follow Steal Alias Shorten Spawn Later Rooted Seal") {
		t.Run(method, func(t *testing.T) { check(t, "", method) })
	}
}

func TestTemporary(t *testing.T) { check(t, t.TempDir(), "Store") }

func TestAllowed(t *testing.T) {
	subject := explore.Methods(func() files { return files{"out"} }, "Store")
	explore.Check(t, subject, explore.AllowWrites("out"), explore.Scenarios(3))
}

func TestFunc(t *testing.T) {
	explore.Check(t, explore.Func(func(*explore.T) { os.WriteFile("out/func", nil, 0o666) }), explore.Scenarios(1))
}
`

func TestGeneratedCallsDestroyNothing(t *testing.T) {
	m := newModule(t, "")
	m.write("bank_test.go", importing("os/exec", "path/filepath", "strings")+destructiveTests)
	m.write("kept/a.txt", "kept")
	m.write("out/.keep", "")
	m.passes("go test -run Temporary|Allowed|Func")
	m.read("out/func")
	before := m.list()
	output := m.fails("go test -run TestRefused", "explore.AllowWrites",
		"bank.files.Invalidate was about to remove "+m.dir, "files.Litter was about to write "+m.dir,
		"files.Follow was about to write "+m.path("kept/a.txt"),
		"files.Rooted was about to remove "+m.path("kept/a.txt"),
		"files.Spawn was about to start the program")
	if n := strings.Count(output, "and was stopped"); n != 10 {
		t.Errorf("%d calls were stopped:\n%s", n, output)
	}
	if after := m.list(); after != before || m.read("kept/a.txt") != "kept" {
		t.Errorf("the user's files have changed from %s to %s", before, after)
	}
	m.nothingLeft()
}

// importing returns the header with more imports.
func importing(packages ...string) string {
	return strings.Replace(header, `"fmt"`, `"fmt"; "`+strings.Join(packages, `"; "`)+`"`, 1)
}

// list returns the names in the module's root.
func (m *module) list() string {
	entries, err := os.ReadDir(m.dir)
	m.check(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestWorkersLeaveTheParentsFiles(t *testing.T) {
	m := newModule(t, `
var inTemp = os.TempDir() + "/fixture"

func TestMain(m *testing.M) {
	for _, dir := range []string{"fixture", inTemp} {
		os.RemoveAll(dir)
		if err := os.Mkdir(dir, 0o777); err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
	}
	own, _ := os.MkdirTemp(".", "own")
	defer os.RemoveAll(own)
	m.Run()
}

func TestKeeps(t *testing.T) {
	if !explore.InWorker() {
		os.WriteFile("fixture/a", nil, 0o666)
		os.WriteFile(inTemp+"/a", nil, 0o666)
	}
	explore.Find(t, explore.Methods(NewAccount))
	for _, path := range []string{"fixture/a", inTemp + "/a"} {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}
`)
	before := m.list()
	m.passes("go test .")
	m.passes("go test -cover .")
	if after := m.list(); after != before {
		t.Errorf("the files have changed from %s to %s", before, after)
	}
	m.nothingLeft()
}
