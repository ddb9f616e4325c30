// Package saved keeps failures under testdata, so that they run first next time.
package saved

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/unravel-go/unravel/internal/fileutil/atomicfile"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// Format names the layout of a file. A change to it needs a new number, and Read
// must go on reading the old.
const Format = "unravel-failure/2"

// formatOne numbers its choices by steps, which run.Plan.Numbered holds, and gives a function one call.
const formatOne = "unravel-failure/1"

// A Failure is the content of a file.
type Failure struct {
	Format string `json:"format"`
	// Check is the number, from 1, of the Check within its test.
	Check   int         `json:"check"`
	Kind    report.Kind `json:"kind"`
	Message string      `json:"message"`
	// Executions is how many it took to find, and Calls how many it had then.
	Executions int `json:"executions"`
	Calls      int `json:"callsBeforeShrinking"`
	scenario.Case

	// Path is where it is kept, from the package's directory.
	Path string `json:"-"`
}

// safeName replaces what some file system, or a module zip, would refuse.
func safeName(text string) []rune {
	name := []rune(text)
	for i, r := range name {
		atEdge := i == 0 || i == len(name)-1
		if !unicode.IsLetter(r) && !strings.ContainsRune("0123456789_=#+,.-", r) || r == '.' && atEdge {
			name[i] = '_'
		}
	}
	return name
}

func directory(test string) string {
	path := filepath.Join("testdata", "unravel")
	for part := range strings.SplitSeq(test, "/") {
		name := safeName(part)
		if name = name[:min(len(name), 60)]; string(name) != part || part == "" {
			name = append(name, []rune("-"+digest([]byte(part)))...) // keeps two names apart
		}
		path = filepath.Join(path, string(name))
	}
	return path
}

func digest(data []byte) string { return fmt.Sprintf("%.3x", sha256.Sum256(data)) }

// List reads the failures of one Check of a test, whose package is in root.
func List(root, test string, check int) ([]Failure, error) {
	entries, err := os.ReadDir(filepath.Join(root, directory(test)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var failures []Failure
	for _, entry := range entries {
		if entry.IsDir() || filepath.Ext(entry.Name()) != ".json" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		f, err := Read(root, filepath.Join(directory(test), entry.Name()))
		if err != nil {
			return nil, err
		}
		if f.Check == check {
			failures = append(failures, f)
		}
	}
	return failures, err
}

// HasSubtests reports whether a subtest of a test may have failures.
func HasSubtests(root, test string) bool {
	entries, _ := os.ReadDir(filepath.Join(root, directory(test))) // List says why it cannot be read
	for _, entry := range entries {
		if entry.IsDir() {
			return true
		}
	}
	return false
}

// Read reads one failure.
func Read(root, path string) (Failure, error) {
	file := path
	if !filepath.IsAbs(path) {
		file = filepath.Join(root, path)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return Failure{}, err
	}
	f, err := Parse(text)
	f.Path = path
	if err != nil {
		return f, fmt.Errorf("cannot read the saved failure %s: %w", path, err)
	}
	return f, nil
}

// Parse reads the content of a file, or the argument of explore.Replay.
func Parse(text []byte) (f Failure, err error) {
	f.Check = 1 // or a file without that field would belong to none, and never run
	err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &f)
	if f.Format != Format && f.Format != formatOne && (f.Format != "" || err == nil) {
		err = fmt.Errorf("its format is %q, and this release of unravel reads %q", f.Format, Format)
	}
	if err != nil {
		return f, err
	}
	if calls := f.Scenario.Calls(); len(calls) == 1 && calls[0].Method == "func" {
		f.Scenario = scenario.Scenario{}
	}
	return f, checkSize(f.Scenario)
}

// maxCalls is far above what a search draws. A file that asks for more is damaged,
// and replaying it could take hours.
const maxCalls = 100_000

// checkSize counts each call of a fill, since a few bytes can ask for any number.
func checkSize(s scenario.Scenario) error {
	room := maxCalls
	for _, call := range s.Calls() {
		if call.Times < 0 {
			return fmt.Errorf("it asks for %d calls of %s", call.Times, call.Method)
		}
		room -= max(call.Times, 1)
		if room < 0 {
			return fmt.Errorf("it asks for more than %d calls, which is the limit", maxCalls)
		}
	}
	return nil
}

// Write saves a failure of a test. Unless it has a Path, it gets one from its case.
func (f *Failure) Write(root, test string) error {
	f.Format = Format
	text, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	if f.Path == "" {
		f.Path = f.defaultPath(test)
	}
	path := f.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	return atomicfile.Write(path, append(text, '\n'))
}

func (f *Failure) defaultPath(test string) string {
	identity, _ := json.Marshal([]any{f.Check, f.Case}) // if this fails, so does writing the file
	return filepath.Join(directory(test), digest(identity)+".json")
}
