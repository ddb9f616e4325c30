package main

// This file links the agent, a package of ours, into a test binary whose module may never have
// heard of it. The go command knows nothing of that, so no go.mod or vendor directory has a say.

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"go/build"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const agentPkg = module + "/internal/check/agent"

// An agentLink is one run of the linker that is to include the agent.
type agentLink struct {
	home     string // the wrapper's directory
	source   string // holds the tree of our internal directory, and the archives made from it
	compiler string
	flags    []string          // for each compilation
	config   string            // the path of the linker's importcfg
	archives map[string]string // by import path
}

// linkAgent returns the linker's arguments with the agent added, if it is linking a test.
func linkAgent(home, source, linker string, args []string) ([]string, error) {
	at := slices.Index(args, "-importcfg") + 1
	dir := filepath.Dir(args[at])
	testMain := filepath.Join(dir, "_testmain.go")
	if _, err := os.Stat(testMain); at == 0 || errors.Is(err, fs.ErrNotExist) {
		return args, nil
	}
	l := &agentLink{
		home: home, source: source, config: filepath.Join(dir, "importcfg.agent"), archives: map[string]string{},
		compiler: filepath.Join(filepath.Dir(linker), "compile"+filepath.Ext(linker)),
	}
	if slices.Contains(args, "-buildmode=pie") && build.Default.GOOS != "windows" {
		l.flags = []string{"-shared"}
	}
	if err := l.copyConfig(args[at]); err != nil {
		return nil, err
	}
	if l.archives[agentPkg] != "" {
		return args, nil
	}
	if err := l.add(agentPkg); err != nil {
		return nil, err
	}
	importer, archive := filepath.Join(dir, "_agent.go"), filepath.Join(dir, "_agent.a")
	if err := os.WriteFile(importer, fmt.Appendf(nil, "package main\n\nimport _ %q\n", agentPkg), 0o666); err != nil {
		return nil, err
	}
	args = slices.Clone(args)
	args[at], args[len(args)-1] = l.config, archive
	return args, runTool(l.compiler, l.compileArgs("main", archive, testMain, importer))
}

// copyConfig starts from the packages that the test binary has already.
func (l *agentLink) copyConfig(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var packages strings.Builder
	for line := range strings.Lines(string(text)) {
		if entry, ok := strings.CutPrefix(strings.TrimSpace(line), "packagefile "); ok {
			pkg, archive, _ := strings.Cut(entry, "=")
			l.archives[pkg] = archive
			packages.WriteString(line)
		}
	}
	// The compiler takes only the lines about packages.
	return errors.Join(os.WriteFile(l.config, text, 0o666),
		os.WriteFile(l.compilerConfig(), []byte(packages.String()), 0o666))
}

func (l *agentLink) compilerConfig() string { return l.config + ".compile" }

func (l *agentLink) compileArgs(pkg, archive string, rest ...string) []string {
	return slices.Concat([]string{"-o", archive, "-p", pkg, "-pack", "-importcfg", l.compilerConfig()}, l.flags, rest)
}

// add compiles a package and those that it imports, unless the binary has them already.
func (l *agentLink) add(pkg string) error {
	if l.archives[pkg] != "" || pkg == "unsafe" {
		return nil
	}
	rest, ours := strings.CutPrefix(pkg, module+"/internal/")
	dir := filepath.Join(l.source, "internal", rest)
	if !ours {
		// The compiler is in GOROOT/pkg/tool/GOOS_GOARCH.
		dir = filepath.Join(filepath.Dir(l.compiler), "..", "..", "..", "src", pkg)
	}
	p, err := build.ImportDir(dir, 0)
	if err != nil {
		return fmt.Errorf("the agent imports %s: %w", pkg, err)
	}
	if len(p.SFiles)+len(p.CgoFiles)+len(p.EmbedPatterns) > 0 {
		return fmt.Errorf("the agent imports %s, which needs more than the Go compiler", pkg)
	}
	// An archive depends on its source, which is fixed, and on what it imports.
	key := sha256.New()
	fmt.Fprintln(key, pkg, l.flags)
	for _, imported := range append(p.Imports, "runtime") {
		if err := l.add(imported); err != nil {
			return err
		}
		if err := l.writeIdentity(key, imported); err != nil {
			return err
		}
	}
	id := fmt.Sprintf("%.16x", key.Sum(nil))
	archive := filepath.Join(l.source, id+".a")
	if _, err := os.Stat(archive); err != nil {
		if err := l.compile(pkg, p, !ours, id, archive); err != nil {
			return err
		}
	}
	l.archives[pkg] = archive
	line := "\npackagefile " + pkg + "=" + archive + "\n"
	return errors.Join(appendFile(l.config, line), appendFile(l.compilerConfig(), line))
}

// writeIdentity writes the header of a package's archive, which has its platform and its build ID.
func (l *agentLink) writeIdentity(w io.Writer, pkg string) error {
	if pkg == "unsafe" {
		return nil
	}
	file, err := os.Open(l.archives[pkg])
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, io.LimitReader(file, 1<<10))
	return err
}

// compile makes the archive appear whole, since other links may be racing to it.
func (l *agentLink) compile(pkg string, p *build.Package, std bool, id, archive string) error {
	draft, err := os.MkdirTemp(l.source, "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	output := filepath.Join(draft, "pkg.a")
	args := l.compileArgs(pkg, output, "-buildid", id, "-trimpath", l.source+"=>"+module)
	if std {
		args = append(args, "-std")
	}
	for _, file := range p.GoFiles {
		args = append(args, filepath.Join(p.Dir, file))
	}
	args, err = compileArgs(l.home, pkg, args)
	if err != nil {
		return err
	}
	if err := runTool(l.compiler, args); err != nil {
		fmt.Fprintf(os.Stderr, "unravel: cannot compile %s into this test. If the test imports unravel, "+
			"use the command of the same release\n", pkg)
		return err
	}
	return os.Rename(output, archive)
}

func appendFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
