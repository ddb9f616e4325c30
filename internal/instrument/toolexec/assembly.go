package main

import (
	"os"
	"path/filepath"
	"strings"
)

// assemblyRenames has, for each package, how the functions in its assembly are declared that the
// overlay takes the place of, and how they are to be instead.
var assemblyRenames = map[string]struct{ from, to string }{
	"sync/atomic": {"TEXT ·", "TEXT ·unravelReal"},
	"runtime":     {"TEXT time·now", "TEXT ·unravelRealtime_now"},
}

// renameAssembly puts renamed copies of the assembly files of pkg into args.
func renameAssembly(pkg string, args []string) error {
	rename, wanted := assemblyRenames[pkg]
	for i, path := range args {
		if !wanted || !strings.HasSuffix(path, ".s") {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		renamed := strings.ReplaceAll(string(text), rename.from, rename.to)
		if renamed == string(text) {
			continue
		}
		args[i] = filepath.Join(workDir(args), "unravel_"+filepath.Base(path))
		if err := os.WriteFile(args[i], []byte(renamed), 0o666); err != nil {
			return err
		}
	}
	return nil
}
