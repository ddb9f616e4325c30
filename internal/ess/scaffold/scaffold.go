// Package scaffold writes the Go package that runs a specification's suite.
package scaffold

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/format"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"text/template"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/fileutil/atomicfile"
)

//go:embed *.tmpl
var sources embed.FS

var templates = template.Must(template.ParseFS(sources, "*.tmpl"))

// Files returns the contents of the package, by file name.
func Files(spec *ir.Spec, s *suite.Suite) (map[string][]byte, error) {
	files := map[string][]byte{"suite.json": s.JSON(), "ir.json": spec.JSON()}
	facts := map[string]any{
		"Name": spec.System + "/" + spec.Version, "Scenarios": len(s.Scenarios),
		"Interfaces": interfaces(s), "Refusals": s.Refusals(),
	}
	var err error
	for _, name := range []string{"README.md", "essconform.go"} {
		files[name], err = render(name, facts)
		if err != nil {
			return nil, err
		}
	}
	// The types must be in the order that the package will read from ir.json.
	embedded, err := ir.ParseIR(files["ir.json"])
	if err != nil {
		return nil, err
	}
	files["service.go"], err = render("service.go", newService(embedded, files["essconform.go"]))
	return files, err
}

func render(name string, data any) ([]byte, error) {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, name+".tmpl", data); err != nil {
		return nil, err
	}
	if filepath.Ext(name) == ".go" {
		return format.Source(text.Bytes())
	}
	return text.Bytes(), nil
}

// interfaces returns the optional interfaces that a suite needs.
func interfaces(s *suite.Suite) (names []string) {
	needs := map[string][]string{
		"establish_entity": {"EntitySetupTarget"}, "execute_command_without_input": {"AbsentInputTarget"},
		"await_outcome": {"AwaitTarget"}, "expect_not_issued": {"AwaitTarget"}, "check_periodic": {"PeriodicTarget",
			"Clock"},
		"mark_instant": {"Clock"}, "expect_halt": {"OrderedReader"}, "eventually_halt": {"OrderedReader"},
		"resolve_fixtures": {"FixtureProvider"}, "deliver_event": {"EventDeliveryTarget"},
	}
	for _, sc := range s.Scenarios {
		for _, step := range sc.Steps {
			names = append(names, needs[step.Step]...)
			if step.Times > 0 {
				names = append(names, "RepeatedOutcomeTarget")
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

const (
	ledgerName   = ".unravel.json"
	ledgerFormat = "unravel-output/1"
)

// A ledger records the files that were written, with a digest of each.
type ledger struct {
	Format string            `json:"format"`
	Files  map[string]string `json:"files"`
}

// digest ignores line endings, which a checkout may change.
func digest(data []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))))
}

// Write puts files in dir. If that would replace anything but what an earlier
// Write left there, it writes nothing.
func Write(dir string, files map[string][]byte) error {
	before, after := ledger{Format: ledgerFormat}, ledger{ledgerFormat, map[string]string{}}
	ledgerPath := filepath.Join(dir, ledgerName)
	if data, err := os.ReadFile(ledgerPath); err == nil {
		if err := json.Unmarshal(data, &before); err != nil || before.Format != ledgerFormat {
			return fmt.Errorf("%s is not a file of format %s; delete the directory to start again", ledgerPath,
				ledgerFormat)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	names := slices.Sorted(maps.Keys(files))
	var conflicts []error
	for _, name := range names {
		path := filepath.Join(dir, name)
		after.Files[name] = digest(files[name])
		switch old, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			conflicts = append(conflicts, err)
		case digest(old) == before.Files[name] || digest(old) == after.Files[name]:
		case before.Files[name] != "":
			conflicts = append(conflicts, fmt.Errorf("%s has been edited since unravel wrote it", path))
		default:
			conflicts = append(conflicts, fmt.Errorf("%s was not written by unravel", path))
		}
	}
	if len(conflicts) > 0 {
		return fmt.Errorf("%w\nnothing was written; move or delete what is in the way", errors.Join(conflicts...))
	}
	// Half a file would look like an edit to the next Write.
	for _, name := range names {
		if err := atomicfile.Write(filepath.Join(dir, name), files[name]); err != nil {
			return err
		}
	}
	record, err := json.MarshalIndent(after, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(ledgerPath, append(record, '\n'))
}
