package suite

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/testutil/esstest"
	"github.com/unravel-go/unravel/internal/testutil/testdir"
)

func synthesized(t *testing.T, name string) (*Suite, []Refusal) {
	t.Helper()
	spec, err := ir.Load(esstest.Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	s := Synthesize(gen.New(spec))
	return s, s.Refusals()
}

func TestEveryIDOfESS(t *testing.T) {
	for _, name := range []string{"billing", "gatepass"} {
		data, err := os.ReadFile(testdir.Shared(t, "ess", "corpus", name, "suite.json"))
		if err != nil {
			t.Fatal(err)
		}
		theirs, err := Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		ours, _ := synthesized(t, name)
		for id := range theirs.Scenarios {
			if ours.Scenarios[id] == nil {
				t.Errorf("we lack %s", id)
			}
		}
		// Later formats than that of these files add these two kinds.
		for id := range ours.Scenarios {
			if theirs.Scenarios[id] == nil && !strings.HasSuffix(id, "/outcome/wrong-state") &&
				!strings.HasSuffix(id, "/grant/denied") {
				t.Errorf("ESS lacks %s", id)
			}
		}
	}
}

func TestWhatIsOwed(t *testing.T) {
	const unseen = "gatepass.visit.Visit/invariant/after/gatepass.visit."
	counts := map[string]int{"tasks": 6, "library": 17} // as in ESS's tutorials
	refused := map[string][]string{"gatepass": {unseen + "AdmitVisitor/admitted", unseen + "SignOutVisitor/signed-out"}}
	for _, name := range esstest.All {
		t.Run(name, func(t *testing.T) {
			s, refusals := synthesized(t, name)
			var ids []string
			for _, r := range refusals {
				ids = append(ids, r.ID)
			}
			if !slices.Equal(ids, refused[name]) {
				t.Errorf("refused %v, want %v", refusals, refused[name])
			}
			if s.Complete() != (refused[name] == nil) {
				t.Errorf("with the refusals %v, Complete is %t", refusals, s.Complete())
			}
			if want, ok := counts[name]; ok && len(s.Scenarios) != want {
				t.Errorf("got %v, want %d scenarios", slices.Sorted(maps.Keys(s.Scenarios)), want)
			}
			if again, _ := synthesized(t, name); !bytes.Equal(again.JSON(), s.JSON()) {
				t.Error("a second synthesis differs")
			}
			read, err := Parse(s.JSON())
			if err != nil {
				t.Fatal(err)
			}
			for id, sc := range read.Scenarios {
				if sc.Unreadable != nil {
					t.Errorf("%s: %v", id, sc.Unreadable)
				}
			}
		})
	}
}
