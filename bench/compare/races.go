package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/unravel-go/unravel/bench/measure"
)

// findRaces searches the tests of Go's race detector. By its name, each has a data race or has none.
func findRaces(here *checkout, wanted *regexp.Regexp) error {
	runtimeDir, err := runtimeSource()
	if err != nil {
		return err
	}
	dir := filepath.Join(here.scratch, "races")
	names, err := generateRaces(filepath.Join(runtimeDir, "race", "testdata"), dir)
	if err != nil {
		return err
	}
	b, err := here.build(dir, "", "")
	if err != nil {
		return err
	}
	measure.Header("Test", "Verdict")
	var racy, reported, raceFree, falseRaces int
	for _, name := range names {
		if !wanted.MatchString(name) {
			continue
		}
		verdict, _, _ := strings.Cut(b.search("Test"+name, *first, 0).Report, "\n")
		isRace := strings.HasPrefix(verdict, "data race")
		hasRace := strings.HasPrefix(name, "Race")
		if hasRace {
			racy++
		} else {
			raceFree++
		}
		switch {
		case hasRace && isRace:
			reported++
			continue
		case isRace:
			falseRaces++
		case !hasRace && verdict == "":
			continue
		}
		measure.Row(name, cmp.Or(verdict, "passed"))
	}
	fmt.Printf("\nA data race was reported in %d of %d racy tests, and in %d of %d others. "+
		"The table has each racy test with no such report, and each other that failed.\n",
		reported, racy, falseRaces, raceFree)
	if falseRaces > 0 {
		return fmt.Errorf("%d false races", falseRaces)
	}
	return nil
}

var (
	raceTest = regexp.MustCompile(`(?m)^func Test((?:No)?Race\w*)\(`)
	// These files need cgo, the collector's own timing, real I/O or a real *testing.T.
	leftOut = regexp.MustCompile(`^(cgo|finalizer|io|synctest|main)_test`)
	// The race detector's own functions exist only in a binary that is linked with it.
	asFunctions = strings.NewReplacer("*testing.T", "suiteT", "func Test", "func suite", "runtime.RaceDisable()", "")
)

// raceHarness runs a test of the suite as a function. Its names say nothing of leaks.
const raceHarness = `package race_test

import (
	"runtime"
	"testing"

	"github.com/unravel-go/unravel/bench/measure"
	"github.com/unravel-go/unravel/explore"
)

type suiteT struct {
	*explore.T
	dir string
}

func (t suiteT) TempDir() string { return t.dir }
func (suiteT) Skip(...any)       { runtime.Goexit() }

func searchSuite(t *testing.T, test func(suiteT)) {
	dir := t.TempDir()
	subject := explore.Func(func(t *explore.T) { test(suiteT{t, dir}) })
	measure.Search(t, subject, explore.Scenarios(4), explore.Ignore(explore.Leak))
}
`

// generateRaces writes a module with a search for each test of the suite, and returns their names.
func generateRaces(from, dir string) (names []string, err error) {
	paths, err := filepath.Glob(filepath.Join(from, "*_test.go"))
	if err != nil {
		return nil, err
	}
	files := map[string]string{"harness_test.go": raceHarness}
	for _, path := range paths {
		if leftOut.MatchString(filepath.Base(path)) {
			continue
		}
		original, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		text := asFunctions.Replace(string(original))
		for _, match := range raceTest.FindAllStringSubmatch(string(original), -1) {
			names = append(names, match[1])
			text += fmt.Sprintf("func Test%s(t *testing.T) { searchSuite(t, suite%[1]s) }\n", match[1])
		}
		files[filepath.Base(path)] = text
	}
	return names, writeModule(dir, files)
}
