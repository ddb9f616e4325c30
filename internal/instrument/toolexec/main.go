// Command toolexec is the build wrapper that puts a test binary under the
// scheduler's control. The go command runs it, through -toolexec, in place of
// each of its tools.
//
// A word before the tool changes what it does: see agent, identify and strip in run.
//
// It is built from source on the user's machine, so it imports the standard
// library only. Its executable lies beside that source, in a directory named
// after the source's hash.
package main

import (
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func main() {
	err := run(os.Args[1:])
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		os.Exit(max(exit.ExitCode(), 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "unravel:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	args, err := responses().expand(args)
	switch {
	case err != nil:
		return err
	case len(args) < 2:
		return errors.New("usage: go test -toolexec=toolexec")
	case args[0] == "keep":
		return keep(args[1], args[2:])
	case args[0] == "agent" && len(args) > 3:
		return wrap(args[2], args[3:], args[1])
	case args[0] == "identify" && len(args) > 2:
		return identify(args[1], args[2:])
	case args[0] == "strip" && len(args) > 2:
		return wrap(args[1], withoutDebugInfo(args[1], args[2:]), "")
	}
	return wrap(args[0], args[1:], "")
}

// identify runs a tool as it is, but in place of linking it prints the build ID and fails.
func identify(tool string, args []string) error {
	if toolName(tool) != "link" || args[0] == "-V=full" {
		return runTool(tool, args)
	}
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-buildid=") })
	if at < 0 {
		return errors.New("the linker was given no build ID")
	}
	return errors.New("unravel build ID " + strings.TrimPrefix(args[at], "-buildid="))
}

// withoutDebugInfo halves the time to link. As a flag of the go command, it would replace the user's -ldflags.
func withoutDebugInfo(tool string, args []string) []string {
	if toolName(tool) != "link" || args[0] == "-V=full" {
		return args
	}
	return slices.Insert(args, 0, "-w")
}

// responses returns the format of response files in the release that built the wrapper, and is wrapped by it.
func responses() responseFormat {
	release, _, _ := strings.Cut(runtime.Version(), " ")
	if version.Lang(release) == "go1.26" {
		return escapedLines
	}
	return quotedLines
}

// wrap runs a tool. Agent, if it is not empty, names the directory beside the wrapper that has the agent's source.
func wrap(tool string, args []string, agent string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	home := filepath.Dir(self)
	if toolName(tool) != "link" {
		agent = "" // so that compiled packages are shared with other builds
	}
	if args[0] == "-V=full" {
		return printVersion(tool, filepath.Base(home)+agent)
	}
	pkg, _, _ := strings.Cut(os.Getenv("TOOLEXEC_IMPORTPATH"), " ")
	switch toolName(tool) {
	case "compile":
		args, err = compileArgs(home, pkg, args)
	case "asm":
		err = renameAssembly(pkg, args)
	case "link":
		args = slices.Insert(args, 0, "-checklinkname=0")
		if agent != "" {
			args, err = linkAgent(home, filepath.Join(home, agent), tool, args)
		}
	}
	if err != nil {
		return err
	}
	return runTool(tool, args)
}

func toolName(tool string) string { return strings.TrimSuffix(filepath.Base(tool), ".exe") }

func runTool(tool string, args []string) error {
	args, remove, err := responses().shorten(tool, args)
	if err != nil {
		return err
	}
	defer remove()
	cmd := exec.Command(tool, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// printVersion adds the wrapper's hash to the tool's version, which the go
// command puts into the key of everything that it caches.
func printVersion(tool, hash string) error {
	version, err := exec.Command(tool, "-V=full").Output()
	if err != nil {
		return err
	}
	// A development toolchain is known by its last field alone, so add no space.
	_, err = fmt.Printf("%s+unravel-%s\n", strings.TrimSpace(string(version)), hash)
	return err
}

// workDir returns the directory of the tool's output, which the go command removes.
func workDir(args []string) string {
	return filepath.Dir(args[slices.Index(args, "-o")+1])
}
