package suite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// showing returns calls that end in a read of v whose rows satisfy enough.
func (s *synthesis) showing(v *ir.View, enough func(m *gen.Move, rows [][]value.Value) bool) []gen.Move {
	return s.Find(gen.Goal{View: v, Met: func(m *gen.Move) bool {
		rows, exact := m.After.Show(m.Call)
		return (exact || !v.Aggregated) && enough(m, rows)
	}})
}

func (s *synthesis) shown(path []gen.Move) *script {
	if path == nil {
		return nil
	}
	sc, last := s.upTo(path)
	sc.expectRows(last.Step, last.After)
	return sc
}

func (s *synthesis) view(v *ir.View) {
	if v.Aggregated {
		// Some group should have several rows, and there should be several groups.
		path := s.showing(v, func(m *gen.Move, rows [][]value.Value) bool {
			grouped := slices.ContainsFunc(v.Columns, func(col ir.Column) bool { return col.Function == "" })
			stored := len(slices.Collect(m.After.Rows(v.Source)))
			return stored >= 3 && stored > len(rows) && (len(rows) > 1 || !grouped)
		})
		if path == nil {
			path = s.showing(v, func(_ *gen.Move, rows [][]value.Value) bool { return len(rows) > 0 })
		}
		s.put(v.Name+"/aggregate", s.shown(path), "`%s` adds up the rows that there are", v.Name)
	}
	if v.Default != nil {
		s.put(v.Name+"/absent", s.shown(s.missing(v)), "`%s` shows its default row for an identity that no row has",
			v.Name)
	}
	for _, f := range v.Fields {
		for t := f.Type; ; t = t.Of {
			if len(t.Invariants) > 0 {
				s.invariantAt(v, f, t)
			}
			if t.Kind != ir.Optional && t.Kind != ir.Newtype {
				break
			}
		}
	}
}

// missing returns calls that end in a read of v for a row that does not exist, if
// possible while another does.
func (s *synthesis) missing(v *ir.View) (path []gen.Move) {
	for others := 1; others >= 0 && path == nil; others-- {
		path = s.showing(v, func(m *gen.Move, rows [][]value.Value) bool {
			return len(rows) == 1 && m.After.Count(v.Source) >= others &&
				m.After.Facts(v.Source, m.Call.Input[v.Default.Param.Index]) == nil
		})
	}
	return path
}

func (s *synthesis) invariantAt(v *ir.View, f *ir.Field, t *ir.Type) {
	id := fmt.Sprintf("%s/invariant/at/%s/%s", t.Name, v.Name, f.Name)
	path := s.showing(v, func(_ *gen.Move, rows [][]value.Value) bool {
		return len(rows) > 0 && !slices.ContainsFunc(rows, func(record []value.Value) bool {
			return record[f.Index].IsAbsent()
		})
	})
	if path == nil {
		s.refuse(id, noWitness)
		return
	}
	sc, last := s.upTo(path)
	arranged := len(sc.steps)
	for _, p := range t.Invariants {
		explicit, ok := p.Explicit(func(path string) (string, bool) {
			if t.Kind == ir.Newtype {
				return f.Name + strings.TrimPrefix(path, "value"), true
			}
			return f.Name + "." + path, true
		})
		// An invariant that reads an absent value is neither kept nor broken.
		var holds any = explicit
		if optional := absentable(p, f, t); len(optional) > 0 {
			holds = map[string]any{"any": append(optional, explicit)}
		}
		if ok {
			sc.expect(last.Step, Expectation{Expect: "satisfies", Predicate: raw(holds)})
		}
	}
	if len(sc.steps) == arranged {
		s.refuse(id, "a suite cannot state the invariant")
		return
	}
	s.put(id, sc, "every `%s` that `%s` shows as `%s` satisfies its invariants", t.Name, v.Name, f.Name)
}

// absentable returns a test for each value that p reads and that may be absent.
func absentable(p *ir.Predicate, f *ir.Field, t *ir.Type) (tests []any) {
	if f.Type.MayBeAbsent() {
		tests = append(tests, "missing("+f.Name+")")
	}
	p.Walk(func(p *ir.Predicate) {
		for _, o := range []*ir.Operand{p.Left, p.Right} {
			if o != nil && o.Root == ir.Row && o.Type.MayBeAbsent() && t.Kind == ir.Record && p.Op != ir.Defined {
				tests = append(tests, "missing("+f.Name+"."+o.Path+")")
			}
		}
	})
	return tests
}
