package e2e_test

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"
)

const modulePath = "github.com/unravel-go/unravel/"

// supportsTests matches the packages that only tests import.
var supportsTests = regexp.MustCompile(`^examples/|internal/(testutil/.*|[\w/]+test)$`)

func TestImportsRunDownTheArchitecturePage(t *testing.T) {
	page, err := os.ReadFile("../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(string(page), -1) {
		for _, dir := range regexp.MustCompile(`[a-z/]+`).FindAllString(cell, -1) {
			rows[dir] = row
		}
	}
	listed := func(pkg string) string {
		for dir := pkg; dir != "."; dir = path.Dir(dir) {
			if _, ok := rows[dir]; ok {
				return dir
			}
		}
		t.Fatalf("%s is in no row", pkg)
		return ""
	}

	list, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../../../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(list)) {
		paths := strings.Fields(line)
		pkg := strings.TrimPrefix(paths[0], modulePath)
		for _, imported := range paths[1:] {
			imported, ours := strings.CutPrefix(imported, modulePath)
			if ours && !supportsTests.MatchString(pkg) && listed(imported) != listed(pkg) &&
				rows[listed(imported)] <= rows[listed(pkg)] {
				t.Errorf("%s imports %s, which is not below it", pkg, imported)
			}
		}
	}
}
