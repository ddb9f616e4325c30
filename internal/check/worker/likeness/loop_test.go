package likeness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const source = `package p

func f() {
	check() // no
	for range rows {
		check(func() { // yes
			other()
		})
		run(func() {
			check() // no
			for range rows {
				check() // yes
			}
		})
	}
	for {
		check() // no
	}
}
`

func TestMayBeInRangeLoop(t *testing.T) {
	path := filepath.Join(t.TempDir(), "p.go")
	if err := os.WriteFile(path, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(source, "\n") {
		_, answer, asks := strings.Cut(line, "// ")
		if asks && MayBeInRangeLoop(path, i+1) != (answer == "yes") {
			t.Errorf("line %d: want %s", i+1, answer)
		}
	}
	if !MayBeInRangeLoop(path+".missing", 1) {
		t.Error("without its source, any line may be in a loop")
	}
}
