// Command toolexec is the build wrapper that puts a test binary under the
// scheduler's control. The go command runs it, through -toolexec, in place of
// each of its tools.
//
// It is built from source on the user's machine, so it imports the standard
// library only. Its executable lies beside that source, in a directory named
// after the source's hash.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	var err error
	switch {
	case len(os.Args) < 3:
		err = errors.New("usage: go test -toolexec=toolexec")
	case os.Args[1] == "keep":
		err = keep(os.Args[2], os.Args[3:])
	default:
		err = wrap(os.Args[1], os.Args[2:])
	}
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		os.Exit(max(exit.ExitCode(), 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "unravel:", err)
		os.Exit(1)
	}
}

func wrap(tool string, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	home := filepath.Dir(self)
	if args[0] == "-V=full" {
		return printVersion(tool, filepath.Base(home))
	}
	pkg, _, _ := strings.Cut(os.Getenv("TOOLEXEC_IMPORTPATH"), " ")
	switch strings.TrimSuffix(filepath.Base(tool), ".exe") {
	case "compile":
		args, err = compileArgs(home, pkg, args)
	case "asm":
		if pkg == "sync/atomic" {
			err = renameAtomicAssembly(args)
		}
	case "link":
		args = slices.Insert(args, 0, "-checklinkname=0")
	}
	if err != nil {
		return err
	}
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
