package gen

import (
	"encoding/json"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/internal/testutil/esstest"
)

func generatorOf(t *testing.T, name string) *Generator {
	t.Helper()
	s, err := ir.Load(esstest.Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return New(s)
}

func TestScenariosAreWellFormed(t *testing.T) {
	for _, name := range esstest.All {
		t.Run(name, func(t *testing.T) {
			g := generatorOf(t, name)
			rapid.Check(t, func(t *rapid.T) {
				sc := g.Scenario(Seeded(rapid.Uint64().Draw(t, "seed")), Shape{Clients: 4, Calls: 3, Inject: true})
				labels := map[int]bool{}
				for _, st := range sc.Calls() {
					var back Step
					if data, err := json.Marshal(st); err != nil || json.Unmarshal(data, &back) != nil ||
						!value.Same(st.Input, back.Input) {
						t.Fatalf("%+v came back as %+v", st, back)
					}
					if labels[st.Label] {
						t.Fatalf("two steps have the label %d", st.Label)
					}
					labels[st.Label] = true
					if err := g.Fits(back); err != nil {
						t.Fatal(err)
					}
				}
			})
		})
	}
}

func TestEveryTypeIsDrawn(t *testing.T) {
	g := generatorOf(t, "forms")
	everything, w := ir.Find(g.Spec.Types, "forms.entry.Everything"), g.Walk(Seeded(1))
	distinct := map[string]map[string]bool{}
	for range 100 {
		v, ok := w.Value(everything)
		if err := everything.Check(v); !ok || err != nil {
			t.Fatalf("drew %v: %v", v, err)
		}
		for _, f := range everything.Fields {
			if distinct[f.Name] == nil {
				distinct[f.Name] = map[string]bool{}
			}
			distinct[f.Name][v.Get(f.Name).Key()] = true
		}
	}
	for name, values := range distinct {
		if len(values) < 2 {
			t.Errorf("%s is always the same", name)
		}
	}
}

// A counted source counts its draws.
type counted struct {
	Source
	draws int
}

func (c *counted) IntN(n int) int {
	c.draws++
	return c.Source.IntN(n)
}

func TestATypeWithoutValuesIsGivenUpAtOnce(t *testing.T) {
	s, err := ir.LoadFS(fstest.MapFS{"s.yaml": {Data: []byte(`{format: ess/27, system: s, version: v1, domain: s.d,
  types: [{name: s.d.None, kind: newtype, of: Integer, invariants: [value > 3, value < 2]}]}`)}}, "s.yaml", ".")
	if err != nil {
		t.Fatal(err)
	}
	src := &counted{Source: Seeded(1)}
	if v, ok := New(s).Walk(src).Value(s.Types[0]); ok || src.draws >= attempts {
		t.Errorf("got %v, %v after %d draws", v, ok, src.draws)
	}
}

func TestTextLengthsAtABoundaryAreDrawn(t *testing.T) {
	g, lengths := generatorOf(t, "forms"), map[int]bool{}
	for n := range uint64(20) {
		for st := range g.Sequence(n, 60, 0, epoch) {
			if st.Command == "forms.entry.SetSecret" {
				lengths[len([]rune(st.Input.Get("secret").Text()))] = true
			}
		}
	}
	if !lengths[11] || !lengths[12] {
		t.Errorf("with secret.count < 12, drew the lengths %v", lengths)
	}
}

// The same sequence must take the same outcomes, and leave the same rows, in the
// model of the YAML and in that of its ir.json.
func TestYAMLAndIRBehaveAlike(t *testing.T) {
	for _, name := range esstest.All {
		t.Run(name, func(t *testing.T) {
			g := generatorOf(t, name)
			fromIR, err := ir.ParseIR(g.Spec.JSON())
			if err != nil {
				t.Fatal(err)
			}
			other := New(fromIR)
			for n := range uint64(20) {
				a, b := g.Walk(simplest{}), other.Walk(simplest{})
				a.calendar, b.calendar = value.OfTime(epoch), value.OfTime(epoch)
				for st := range g.Sequence(n, 30, 0, epoch) {
					x, okA := a.Take(st)
					y, okB := b.Take(st)
					if !okA || !okB || x.Outcome != nil && x.Outcome.Name != y.Outcome.Name ||
						!(interp.State{x.After}).Equal(interp.State{y.After}) {
						t.Fatalf("%+v gives %v and %v", st, x.Outcome, y.Outcome)
					}
				}
			}
		})
	}
}
