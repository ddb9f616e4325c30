package instrument

// This file finds out how the running test was built, so that workers are built from the same code.
// A binary records only some of its flags, and nothing of its source. But its build ID is a hash of
// all that went into it, so each guess can be checked by having the go command work that out again.

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// An invocation is a run of go test, as far as it decides what is built.
type invocation struct {
	dir      string
	env      []string // added to this process's
	flags    []string // each as -name or -name=value
	packages []string
}

const rebuildRemedy = "Run the test with `unravel test`, which takes the flags of go test and needs no second build, " +
	"or give flags such as -overlay, -modfile, -mod and -ldflags in GOFLAGS, with absolute paths. " +
	"A binary that is to outlive its source needs `unravel test -c`. " +
	"Another -toolexec cannot be combined with the scheduler's"

// findInvocation returns an invocation that builds the running test.
func (tc Toolchain) findInvocation() (invocation, error) {
	path, err := os.Executable()
	if err != nil {
		return invocation{}, err
	}
	self, err := os.ReadFile(path)
	if err != nil {
		return invocation{}, err
	}
	var complaint string
	for guess := range guesses() {
		if slices.ContainsFunc(guess.flags, func(f string) bool { return strings.Contains(f, "-buildid") }) {
			return guess, nil // the binary has no ID of its own to check
		}
		// A binary that go test only runs has no debug information, which is part of the ID.
		for _, keep := range [][]string{{"-count=1"}, {"-c", "-o", os.DevNull}} {
			ids, output := tc.buildIDs(guess, keep)
			if slices.ContainsFunc(ids, func(id []byte) bool { return bytes.Contains(self, id) }) {
				return guess, nil
			}
			if len(ids) == 0 && complaint == "" {
				complaint = "\nThe go command says:\n" + strings.TrimSpace(output)
			}
		}
	}
	return invocation{}, errors.New("workers would test other code than this binary has: its source has changed, " +
		"or it was built with flags that cannot be found out. " + rebuildRemedy + complaint)
}

var buildIDLine = regexp.MustCompile(`unravel build ID ([\w-]+/)`)

// buildIDs returns the start of the build ID of each test that inv builds. Its packages are in the
// build cache if the guess is right, and the wrapper fails each link, so this is quick and runs no test.
func (tc Toolchain) buildIDs(inv invocation, extra []string) (ids [][]byte, output string) {
	args := slices.Concat([]string{"test", "-vet=off", tc.Flag() + " identify"}, inv.flags, extra)
	if fuzz := flag.Lookup("test.fuzz"); fuzz != nil && fuzz.Value.String() != "" {
		args = append(args, "-fuzz="+fuzz.Value.String())
	}
	cmd := exec.Command(tc.Go, append(args, inv.packages...)...)
	inv.prepare(cmd)
	text, _ := cmd.CombinedOutput() // it always fails
	for _, match := range buildIDLine.FindAllSubmatch(text, -1) {
		ids = append(ids, match[1])
	}
	return ids, string(text)
}

func (inv invocation) prepare(cmd *exec.Cmd) {
	cmd.Dir, cmd.Env = inv.dir, slices.Concat(environ, []string{"PWD=" + inv.dir}, inv.env)
}

// guesses yields the ways in which the running test may have been built, the likeliest first.
func guesses() iter.Seq[invocation] {
	return func(yield func(invocation) bool) {
		// Some flags apply to each package on the command line, so the others may count.
		if inv, ok := runningGoTest(); ok && (!yield(inv.alone()) || !yield(inv)) {
			return
		}
		inv := recordedInvocation()
		if !yield(inv) {
			return
		}
		if patterns := coveredPatterns(); patterns != "" {
			inv.flags = append(inv.flags, "-coverpkg="+patterns)
			if !yield(inv) {
				return
			}
		}
		if root, ok := strings.CutSuffix(filepath.ToSlash(Dir), strings.TrimPrefix(RelativePackage(), ".")); ok {
			inv.dir = filepath.FromSlash(root)
			if yield(inv) && slices.ContainsFunc(inv.flags, isCompilerFlag) {
				inv.packages = []string{"./..."}
				yield(inv)
			}
		}
	}
}

func isCompilerFlag(f string) bool {
	return strings.HasPrefix(f, "-gcflags=") || strings.HasPrefix(f, "-asmflags=")
}

// alone returns inv with no package but that of the running test.
func (inv invocation) alone() invocation {
	if len(inv.packages) == 0 || !inv.isFile(inv.packages[0]) {
		inv.packages = []string{Package()}
	}
	return inv
}

// isFile tells a source file from a package, whose path may end in .go too.
func (inv invocation) isFile(name string) bool {
	if !filepath.IsAbs(name) {
		name = filepath.Join(inv.dir, name)
	}
	info, err := os.Stat(name)
	return strings.HasSuffix(name, ".go") && err == nil && !info.IsDir()
}

// recordedInvocation returns what the running binary says of its build.
func recordedInvocation() invocation {
	inv := invocation{dir: Dir, packages: []string{Package()}}
	if mode := testing.CoverMode(); mode != "" {
		inv.flags = []string{"-covermode=" + mode}
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return inv
	}
	for _, s := range info.Settings {
		switch name, isFlag := strings.CutPrefix(s.Key, "-"); {
		case name == "buildmode" && s.Value != "pie": // the default is recorded as exe, which it is not everywhere
		case isFlag && slices.Contains(buildFlags, name):
			inv.flags = append(inv.flags, s.Key+"="+s.Value)
		case strings.HasPrefix(s.Key, "GO") || strings.HasPrefix(s.Key, "CGO_"):
			inv.env = append(inv.env, s.Key+"="+s.Value)
		}
	}
	return inv
}

// coveredPatterns returns the value of -coverpkg, which nothing records but the line that a test ends with.
func coveredPatterns() string {
	self, err := os.Executable()
	if err != nil || testing.CoverMode() == "" {
		return ""
	}
	cmd := exec.Command(self, "-test.run=^$")
	cmd.Dir, cmd.Env = Dir, append(os.Environ(), WorkerVariable+"=1")
	text, _ := cmd.Output() // without the line there is no such guess
	_, patterns, _ := strings.Cut(string(text), "% of statements in ")
	patterns, _, _ = strings.Cut(patterns, "\n")
	return strings.ReplaceAll(patterns, ", ", ",")
}

// runningGoTest returns the go test that started this process, on a system that has /proc to tell.
// The program of -exec and the fuzzer's coordinator may stand in between.
func runningGoTest() (invocation, bool) {
	pid := strconv.Itoa(os.Getppid())
	for range 3 {
		read := func(name string) string {
			text, _ := os.ReadFile(filepath.Join("/proc", pid, name)) // an empty one ends the search
			return string(text)
		}
		args := strings.Split(strings.TrimSuffix(read("cmdline"), "\x00"), "\x00")
		if at := slices.Index(args, "test"); at > 0 && filepath.Base(args[0]) == "go" {
			inv := parseGoTest(args[at+1:])
			inv.dir = workingDir(pid, read("environ"))
			return inv, true
		}
		_, status, _ := strings.Cut(read("status"), "\nPPid:")
		if _, err := fmt.Sscan(status, &pid); err != nil {
			break
		}
	}
	return invocation{}, false
}

// workingDir returns the directory of a process as that spells it, since paths are part of a build ID.
func workingDir(pid, environment string) string {
	dir, _ := os.Readlink(filepath.Join("/proc", pid, "cwd")) // a guess in the wrong directory only fails
	for variable := range strings.SplitSeq(environment, "\x00") {
		if pwd, ok := strings.CutPrefix(variable, "PWD="); ok {
			if resolved, err := filepath.EvalSymlinks(pwd); err == nil && resolved == dir {
				return pwd
			}
		}
	}
	return dir
}

// buildFlags are the flags of go test that change what is built, and switches are all that take no value.
var (
	buildFlags = strings.Fields(`asan asmflags buildmode buildvcs cover covermode coverpkg gcflags installsuffix ldflags
		linkshared mod modfile msan overlay pgo race tags trimpath`)
	switches = strings.Fields(`a artifacts asan benchmem buildvcs c cover failfast fullpath json linkshared
		modcacherw msan n race short trimpath v work x`)
)

// parseGoTest picks the build flags and the packages from the arguments of go test.
func parseGoTest(args []string) invocation {
	var inv invocation
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			inv.packages = append(inv.packages, args[i])
			continue
		}
		text := strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test.")
		name, _, hasValue := strings.Cut(text, "=")
		if name == "args" {
			break
		}
		// The test's own flags may be switches too, so no other flag is taken for their value.
		known := slices.Contains(buildFlags, name)
		needsValue := !hasValue && !slices.Contains(switches, name)
		if needsValue && i+1 < len(args) && (known || !strings.HasPrefix(args[i+1], "-")) {
			i++
			text += "=" + args[i]
		}
		if known {
			inv.flags = append(inv.flags, "-"+text)
		} else if name == "coverprofile" {
			inv.flags = append(inv.flags, "-cover")
		}
	}
	return inv
}
