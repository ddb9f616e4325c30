package shard

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/unravel-go/unravel/internal/fileutil/atomicfile"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/saved"
)

// format names the layout of a report. A change to it needs a new number.
const format = "unravel-report/1"

// suffix ends the name of each report, and tells it from other files.
const suffix = ".unravel.json"

// A Report is what the checks of one test process came to.
type Report struct {
	Format  string `json:"format"`
	Package string `json:"package"`
	Shard   Shard  `json:"shard"`
	// Build is a digest of the test binary.
	Build string `json:"build"`
	// Tests is Started, Passed or Failed, for all tests of the process together. It is
	// empty if the only checks are in fuzz tests and benchmarks.
	Tests  Status  `json:"tests,omitempty"`
	Checks []Check `json:"checks"`
}

// A Status says how a check ended.
type Status string

// The statuses of a check.
const (
	Started Status = "started" // and never ended: its process died
	Passed  Status = "passed"
	Failed  Status = "failed"
	Found   Status = "found"   // by Find, whose test was content with it
	Skipped Status = "skipped" // a test that unravel explore did not explore
	Broken  Status = "error"   // it could not search, or its test failed otherwise
)

// A Check is one call of Check or Find.
type Check struct {
	Test string `json:"test"`
	// Number counts the checks of the test, from 1.
	Number int    `json:"check"`
	Status Status `json:"status"`

	Seed       uint64   `json:"seed,omitempty"`
	Scenarios  int      `json:"scenarios"`
	Executions int      `json:"executions"`
	Notes      []string `json:"notes,omitempty"`
	Error      string   `json:"error,omitempty"`
	// Failure describes what was found, and Saved replays it.
	Failure *report.Failure `json:"failure,omitempty"`
	Saved   *saved.Failure  `json:"saved,omitempty"`
}

// A Writer keeps the report of this process up to date, so that it is whole
// whenever the process ends.
type Writer struct {
	mu     sync.Mutex
	path   string
	report Report
}

// NewWriter returns a writer of a new file in dir. No run overwrites another's.
func NewWriter(dir, pkg string, s Shard) (*Writer, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding the test binary, for the report of this shard: %w", err)
	}
	return NewWriterFor(self, dir, pkg, s)
}

// NewWriterFor is like NewWriter, for the tests of another binary.
func NewWriterFor(binary, dir, pkg string, s Shard) (*Writer, error) {
	build, err := digest(binary)
	if err != nil {
		return nil, fmt.Errorf("reading the test binary, for the report of this shard: %w", err)
	}
	name := fmt.Sprintf("%s-%d-%016x%s", path.Base(pkg), s.Index, rand.Uint64(), suffix)
	return &Writer{
		path:   filepath.Join(dir, strings.TrimLeft(name, ".-")),
		report: Report{Format: format, Package: pkg, Shard: s, Build: build},
	}, nil
}

func digest(path string) (string, error) {
	binary, err := os.ReadFile(path)
	return fmt.Sprintf("%.8x", sha256.Sum256(binary)), err
}

// StartTests notes, for the next write, that tests are running. With -count they do so
// more than once, and one failure stands.
func (w *Writer) StartTests() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.report.Tests != Failed {
		w.report.Tests = Started
	}
}

// EndTests records that all tests have ended.
func (w *Writer) EndTests(failed bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if failed {
		w.report.Tests = Failed
	} else if w.report.Tests != Failed {
		w.report.Tests = Passed
	}
	return w.write()
}

// Start records that a check has started, and returns its place in the report.
func (w *Writer) Start(test string, number int) (at int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report.Checks = append(w.report.Checks, Check{Test: test, Number: number, Status: Started})
	return len(w.report.Checks) - 1, w.write()
}

// End records what a check came to.
func (w *Writer) End(at int, c Check) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report.Checks[at] = c
	return w.write()
}

// TestFailed records that a test has failed, given the place of its first check. If no
// check has failed it, the cause is what Find returned, or lies elsewhere: the race
// detector, say. Either way the run has not passed.
func (w *Writer) TestFailed(first int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	blamed := &w.report.Checks[first]
	test := blamed.Test
	for i := first; i < len(w.report.Checks); i++ {
		switch c := &w.report.Checks[i]; {
		case c.Test != test && !strings.HasPrefix(c.Test, test+"/"):
		case c.Status == Failed || c.Status == Broken:
			return nil
		case c.Status == Found && c.Test == test:
			blamed = c
		}
	}
	if blamed.Status == Found {
		blamed.Status = Failed
	} else {
		blamed.Status, blamed.Error = Broken, "the test failed outside its checks: see the shard's log"
	}
	return w.write()
}

func (w *Writer) write() error {
	text, err := json.MarshalIndent(w.report, "", "  ")
	if err == nil {
		err = atomicfile.Write(w.path, append(text, '\n'))
	}
	if err != nil {
		return fmt.Errorf("writing the report of this shard: %w", err)
	}
	return nil
}

// Load reads the given files, and the reports anywhere under the given directories.
// A report that is there twice counts once.
func Load(paths []string) (reports []Report, err error) {
	seen := map[string]bool{}
	for _, root := range paths {
		if root, err = filepath.EvalSymlinks(root); err != nil {
			return nil, err
		}
		err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
			// macOS leaves a ._ file beside each one that it archives.
			if err != nil || entry.IsDir() ||
				file != root && (!strings.HasSuffix(file, suffix) || strings.HasPrefix(entry.Name(), ".")) {
				return err
			}
			r, err := read(file)
			if err != nil {
				return fmt.Errorf("cannot read the report %s: %w", file, err)
			}
			if identity, _ := json.Marshal(r); !seen[string(identity)] { // it has come through JSON
				seen[string(identity)] = true
				reports = append(reports, r)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return reports, nil
}

func read(file string) (r Report, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return r, err
	}
	r.Shard.Index = -1
	err = json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &r)
	switch {
	case r.Format != format && (r.Format != "" || err == nil):
		return r, fmt.Errorf("its format is %q, and this release of unravel reads %q", r.Format, format)
	case err != nil:
		return r, err
	case !r.Shard.valid() || r.Package == "" || len(r.Checks) == 0:
		return r, errors.New("it lacks a shard, a package or checks")
	case !slices.Contains([]Status{"", Started, Passed, Failed}, r.Tests):
		return r, fmt.Errorf("its tests have the unknown status %q", r.Tests)
	}
	for _, c := range r.Checks {
		if !c.valid() {
			return r, fmt.Errorf("check %d of %q has the status %q, which is unknown or does not go with the rest",
				c.Number, c.Test, c.Status)
		}
	}
	return r, nil
}

func (c *Check) valid() bool {
	switch c.Status {
	case Failed, Found:
		return c.Test != "" && c.Saved != nil && c.Failure != nil &&
			!slices.ContainsFunc(c.Failure.Rows, func(row report.Row) bool {
				return row.Column < 0 || row.Column >= max(len(c.Failure.Columns), 1)
			})
	case Started, Passed, Skipped, Broken:
		return c.Test != "" && c.Failure == nil
	}
	return false
}
