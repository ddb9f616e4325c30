package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// runtimeSource returns the directory of package runtime in the Go distribution.
func runtimeSource() (string, error) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	return filepath.Join(strings.TrimSpace(string(goroot)), "src", "runtime"), err
}

const generatedModule = `module %[1]s
go 1.26.0
require %[2]s/bench v0.0.0
replace %[2]s/bench => %[3]q
replace %[2]s => %[4]q
`

// writeModule makes dir a module of the given files, which may import unravel and package measure.
func writeModule(dir string, files map[string]string) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	sums, err := os.ReadFile("go.sum")
	if err != nil {
		return err
	}
	const unravel = "github.com/unravel-go/unravel"
	files["go.mod"] = fmt.Sprintf(generatedModule, filepath.Base(dir), unravel, here, filepath.Dir(here))
	files["go.sum"] = string(sums)
	err = os.Mkdir(dir, 0o777)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	return err
}
