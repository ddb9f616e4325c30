// Package fileguard keeps a worker from harming files. It hears of each change before that
// happens, and has two rules.
//
// While calls are generated, they may change only the worker's temporary directory, what the
// worker has made itself, and the directories that the user allows.
//
// Before and after its executions, a worker runs set-up and clean-up that its parent runs too.
// There it removes nothing but its own files, since the parent still needs the others.
package fileguard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// A Refusal is a change that a generated call must not make.
type Refusal struct {
	// Operation is one of those of [hook.OnChange].
	Operation string
	// Path is absolute, and has no symbolic links.
	Path string
}

func (r Refusal) String() string {
	if r.Operation == "start" {
		return "start the program " + r.Path
	}
	return fmt.Sprintf("%s %s", r.Operation, r.Path)
}

// Rules say what executions may change.
type Rules struct {
	// Refuse, if it is set, is called in place of a change that is not allowed, and must not
	// return. Without it, executions may change anything.
	Refuse func(Refusal)
	// Allowed lists directories. A program can change anything, so starting one needs the root.
	Allowed []string
}

type guard struct {
	temp         string
	rules        atomic.Pointer[Rules] // nil outside executions
	constructing atomic.Bool
	// Made has what this process has created outside temp, and spared what it was
	// kept from removing.
	made, spared pathSet
}

var theGuard guard

// Start switches the guard on, in a worker whose own temporary directory is temp.
func Start(temp string) {
	theGuard.temp = Resolve(temp, true)
	hook.OnChange = theGuard.change
}

// Execute applies rules until the caller, having run its executions, calls end.
func Execute(rules Rules) (end func()) {
	rules.Allowed = slices.Clone(rules.Allowed)
	for i, dir := range rules.Allowed {
		rules.Allowed[i] = Resolve(dir, true)
	}
	theGuard.rules.Store(&rules)
	return func() { theGuard.rules.Store(nil) }
}

// Constructing says whether the subject's constructor is running. That is the user's own code,
// with no generated arguments, and nothing is refused to it.
func Constructing(on bool) { theGuard.constructing.Store(on) }

// harmless lists the files that anything may write to.
var harmless = []string{os.DevNull, "/dev/stdout", "/dev/stderr"}

func (g *guard) change(operation, path string, follow bool) (skip bool) {
	if operation == "write" && follow && slices.Contains(harmless, path) {
		return false
	}
	sim.ChangingFile(operation, path)
	path = Resolve(path, follow)
	own := operation != "start" && (within(path, g.temp) || g.made.covers(path))
	rules := g.rules.Load()
	switch {
	case own:
		return false
	case rules == nil && operation == "remove" && exists(path):
		g.spared.add(path)
		return true
	case rules == nil && operation == "create" && g.spared.covers(path) && exists(path):
		return true // the set-up believes that it has removed this
	case rules != nil && rules.Refuse != nil && !g.constructing.Load() && !rules.allow(operation, path):
		rules.Refuse(Refusal{operation, path})
	}
	if (operation == "create" || operation == "write") && !exists(path) {
		g.made.add(path)
	}
	return false
}

func (r *Rules) allow(operation, path string) bool {
	return slices.ContainsFunc(r.Allowed, func(dir string) bool {
		return dir == filepath.Dir(dir) || operation != "start" && within(path, dir)
	})
}

// within reports whether path is dir, or below it.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]))
}

// A pathSet holds files and directories, by their resolved paths.
type pathSet struct{ paths sync.Map }

func (s *pathSet) add(path string) { s.paths.Store(path, true) }

// covers reports whether the set has path, or a directory above it.
func (s *pathSet) covers(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, ok := s.paths.Load(path); ok {
			return true
		}
	}
	return false
}
