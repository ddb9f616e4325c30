package main

import (
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	module  = "github.com/unravel-go/unravel"
	hookPkg = module + "/internal/instrument/hook"
)

// compileArgs returns the compiler's arguments for pkg, with patched and added
// files in place.
func compileArgs(home, pkg string, args []string) ([]string, error) {
	if !slices.Contains(args, "-o") {
		return args, nil // the go command is probing for a flag
	}
	first := firstFile(args)
	if first == len(args) {
		return args, nil
	}
	flags, files := slices.Clone(args[:first]), slices.Clone(args[first:])
	if instrumented(pkg, slices.Contains(flags, "-std")) {
		// The compiler now calls the race detector's hooks, which the overlay
		// supplies, and no longer expands atomics in line.
		flags = append(flags, "-race", "-d=checkptr=0")
	}
	added, err := overlay(home, pkg)
	changes := allPatches(pkg)
	if err != nil || len(added)+len(changes) == 0 {
		return append(flags, files...), err
	}
	patched, err := patchFiles(changes, files)
	if err != nil {
		return nil, fmt.Errorf("cannot hook package %s of this Go release: %w", pkg, err)
	}
	for i, text := range append(patched, added...) {
		if text == "" {
			continue
		}
		path := filepath.Join(workDir(flags), fmt.Sprintf("unravel%d.go", i))
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			return nil, err
		}
		if i < len(patched) {
			files[i] = path
		} else {
			files = append(files, path)
		}
	}
	flags = slices.DeleteFunc(flags, func(f string) bool { return f == "-complete" })
	return append(flags, files...), nil
}

// firstFile returns where the source files start among the compiler's arguments. It looks from the end,
// since the path of a package may end in .go too.
func firstFile(args []string) int {
	isFile := func(arg string) bool { return strings.HasSuffix(arg, ".go") && !strings.HasPrefix(arg, "-") }
	first := len(args)
	for first > 0 && isFile(args[first-1]) {
		first--
	}
	return first
}

func allPatches(pkg string) []patch {
	return slices.Concat(patches(pkg), networkPatches(pkg), filePatches(pkg))
}

// instrumented reports whether the accesses of pkg are steps.
func instrumented(pkg string, std bool) bool {
	under := func(roots ...string) bool {
		return slices.ContainsFunc(roots, func(root string) bool {
			return pkg == root || strings.HasPrefix(pkg, root+"/")
		})
	}
	switch {
	case std:
		return pkg == "internal/sync" ||
			!under("runtime", "internal", "crypto/internal", "syscall", "testing", "unique", "weak")
	case under(module+"/examples", module+"/bench", module+"/internal/testutil/subjects"):
		return true
	case under(module):
		// Our own tests declare their subjects in external test packages.
		return strings.HasSuffix(pkg, "_test")
	}
	return !under("pgregory.net/rapid", "github.com/anishathalye/porcupine", "go.uber.org/goleak")
}

// overlay returns the files to add to pkg.
func overlay(home, pkg string) ([]string, error) {
	root := filepath.Join(home, "_overlay")
	if pkg == hookPkg {
		text, err := os.ReadFile(filepath.Join(root, "hook", "link.go"))
		return []string{"//line unravel/link.go:1\n" + string(text)}, err
	}
	if len(allPatches(pkg)) == 0 || pkg == xsysPkg {
		return nil, nil
	}
	entries, _ := os.ReadDir(filepath.Join(root, pkg)) // some need only the common files
	var paths []string
	for _, e := range entries {
		// As in any package, a file's name or build constraint may limit it to some platforms.
		matches, err := build.Default.MatchFile(filepath.Join(root, pkg), e.Name())
		if err != nil {
			return nil, err
		}
		if matches {
			paths = append(paths, filepath.Join(root, pkg, e.Name()))
		}
	}
	if pkg != "runtime" {
		paths = append(paths, filepath.Join(root, "common.go"), filepath.Join(root, "access.go"))
	}
	shared := []string{filepath.Join(home, "hook", "hook.go"), filepath.Join(home, "hook", "network.go")}
	var texts []string
	for _, path := range append(paths, shared...) {
		f, err := parse(path)
		if err != nil {
			return nil, err
		}
		f.replace(f.tree.Name, filepath.Base(pkg))
		if slices.Contains(shared, path) {
			f.prefixTopLevel("unravel")
		}
		texts = append(texts, f.text("unravel/"+pkg+"/"+filepath.Base(path)))
	}
	return texts, nil
}
