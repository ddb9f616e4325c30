package fileguard

import (
	"os"
	"path/filepath"
	"testing"
)

// newTree makes a guard whose temporary directory is temp, beside the user's files, in the working directory.
func newTree(t *testing.T) *guard {
	t.Chdir(t.TempDir())
	for _, dir := range []string{"temp/inner", "temporary", "user/deep", "allowed"} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	links := map[string]string{
		"temp/out": "../user/deep", "temp/dangling": "../user/new", "temp/loop": "loop", "user/in": "../temp",
	}
	for link, target := range links {
		if err := os.Symlink(target, link); err != nil {
			t.Skip("there are no symbolic links here:", err)
		}
	}
	return &guard{temp: Resolve("temp", true)}
}

func refuses(g *guard, allowed, operation, path string, follow bool) (refused bool) {
	defer func() { refused = recover() != nil }()
	g.rules.Store(&Rules{Refuse: func(r Refusal) { panic(r) }, Allowed: []string{Resolve(allowed, true)}})
	g.change(operation, filepath.FromSlash(path), follow)
	return false
}

func TestGeneratedCalls(t *testing.T) {
	g := newTree(t)
	for _, c := range []struct {
		operation, path string
		follow, refused bool
	}{
		{"write", "temp/a", true, false},
		{"create", "temp//inner/./a/b", false, false},
		{"write", "allowed/a", true, false},
		{"write", "user/in/a", true, false},
		{"remove", "temp/out", false, false},
		{"write", "temp/loop", true, false},
		{"write", os.DevNull, true, false},
		{"remove", os.DevNull, false, true},
		{"write", "a", true, true},
		{"remove", "", false, true},
		{"write", "temporary/a", true, true},
		{"write", "temp/../user/a", true, true},
		{"write", "temp/out/a", true, true},
		{"write", "temp/out/../a", true, true},
		{"remove", "temp/out/", false, true},
		{"change", "temp/out", true, true},
		{"write", "temp/dangling", true, true},
		{"remove", "user/in", false, true},
		{"start", "temp/program", true, true},
		{"start", "allowed/program", true, true},
	} {
		if got := refuses(g, "allowed", c.operation, c.path, c.follow); got != c.refused {
			t.Errorf("%s %q: refused is %v", c.operation, c.path, got)
		}
	}
	if refuses(g, separator, "start", "program", true) || refuses(g, separator, "remove", "user", false) {
		t.Error("the root must allow everything")
	}
}

func TestWhatTheConstructorMakesIsTheWorkersOwn(t *testing.T) {
	g := newTree(t)
	g.constructing.Store(true)
	if refuses(g, "allowed", "create", "fresh", false) || refuses(g, "allowed", "create", "user", false) {
		t.Error("the constructor was refused")
	}
	g.constructing.Store(false)
	if refuses(g, "allowed", "write", "fresh/a", true) {
		t.Error("a call may not write to a directory that its constructor made")
	}
	if !refuses(g, "allowed", "write", "user/a", true) {
		t.Error("a directory that was there already has become the worker's")
	}
}

func TestSetUpSparesWhatIsNotItsOwn(t *testing.T) {
	g := newTree(t)
	for _, c := range []struct {
		operation, path string
		skipped         bool
	}{
		{"create", "user", false},
		{"remove", "user", true},
		{"create", "user", true},
		{"create", "user/deep", true},
		{"create", "user/mine", false},
		{"remove", "user/mine", false},
		{"remove", "temp/inner", false},
		{"remove", "missing", false},
	} {
		if got := g.change(c.operation, c.path, false); got != c.skipped {
			t.Errorf("%s %q: skipped is %v", c.operation, c.path, got)
		}
	}
}
