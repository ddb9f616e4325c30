package main

import (
	"os"
	"path/filepath"
	"strings"
)

// assemblyRenames gives new names to the functions in each package's assembly that the overlay takes the place of.
var assemblyRenames = map[string]*strings.Replacer{
	"sync/atomic": strings.NewReplacer("TEXT ·", "TEXT ·unravelReal"),
	"runtime": strings.NewReplacer(
		"TEXT time·now", "TEXT ·unravelRealtime_now",
		"·memclrNoHeapPointers", "·unravelRealmemclrNoHeapPointers",
	),
}

// renameAssembly puts renamed copies of the assembly files of pkg into args.
func renameAssembly(pkg string, args []string) error {
	renames, wanted := assemblyRenames[pkg]
	for i, path := range args {
		if !wanted || !strings.HasSuffix(path, ".s") {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		renamed := renames.Replace(string(text))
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
