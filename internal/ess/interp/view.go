package interp

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A reading judges one read of a view. It judges row by row: each may be shown
// as any version that the read's freshness allows.
type reading struct {
	world *World
	call  *Call
	view  *ir.View
	got   *Answer
	env   ir.Env
}

func (w *World) reading(call *Call, got *Answer) *reading {
	rd := &reading{world: w, call: call, view: call.View, got: got, env: call.env()}
	rd.env.Rows = rd
	return rd
}

// Facts returns a row that the view reads through a reference. Nothing is known
// of one that may be stale.
func (rd *reading) Facts(e *ir.Entity, identity value.Value) []value.Value {
	if r := rd.world.stores[e.Index].get(identity.Key()); r != nil && (r.maybe || !rd.call.Fresh.requires(r.by)) {
		return Unknowns(len(e.Facts))
	}
	return rd.world.Facts(e, identity)
}

// versions calls f with the facts of each version of r that the read may see,
// newest first and nil for none, until f returns true.
func (rd *reading) versions(r *row, f func(facts []value.Value) bool) bool {
	for ; r != nil; r = r.prev {
		if f(r.facts) || r.maybe && f(nil) {
			return true
		}
		if rd.call.Fresh.requires(r.by) {
			return false
		}
	}
	return f(nil)
}

func (rd *reading) shows(facts []value.Value) ir.Truth {
	if facts == nil {
		return ir.False
	}
	rd.env.Row = facts
	return rd.view.Filter.Eval(&rd.env)
}

// must reports whether every version of r is shown.
func (rd *reading) must(r *row) bool {
	return !rd.versions(r, func(facts []value.Value) bool { return rd.shows(facts) != ir.True })
}

// cell returns what a column reads of a row.
func (rd *reading) cell(col *ir.Column, facts []value.Value) value.Value {
	if col.Computed != nil {
		rd.env.Row = slices.Clone(facts)
		for i, sourced := range rd.view.Source.Sourced {
			if !sourced {
				rd.env.Row[i] = value.OfUnknown()
			}
		}
		return col.Computed.Eval(&rd.env)
	}
	v := facts[col.Fact.Index]
	switch {
	case !rd.view.Source.Sourced[col.Fact.Index]:
		return value.OfUnknown()
	case col.Hop == nil || v.IsAbsent():
		return v
	case !col.Hop.Entity.Sourced[col.Hop.Field.Index]:
		return value.OfUnknown()
	}
	if other := rd.Facts(col.Hop.Entity, v); other != nil {
		return other[col.Hop.Field.Index]
	}
	return value.Value{}
}

func (rd *reading) project(facts []value.Value) []value.Value {
	record := make([]value.Value, len(rd.view.Columns))
	for i := range record {
		record[i] = rd.cell(&rd.view.Columns[i], facts)
	}
	return record
}

// fits reports whether got may show these facts.
func (rd *reading) fits(facts, got []value.Value) bool {
	if !rd.shows(facts).May() {
		return false
	}
	if rd.got.Bare {
		return rd.view.Source.Identity().Type.Agrees(facts[0], got[0])
	}
	chosen := false
	for i, f := range rd.view.Fields {
		want := rd.cell(&rd.view.Columns[i], facts)
		if !f.Type.Agrees(want, got[i]) {
			return false
		}
		chosen = chosen || want.Kind() == value.Unknown
	}
	// What the target chose must still satisfy the invariants.
	return !chosen || rd.broken(facts, got) == nil
}

func (rd *reading) broken(facts, got []value.Value) *Fault {
	if len(rd.view.Source.Invariants) == 0 {
		return nil
	}
	facts = slices.Clone(facts)
	for i, col := range rd.view.Columns {
		if col.Direct() {
			facts[col.Fact.Index] = got[i]
		}
	}
	return breaks(rd.view.Source, facts)
}

func (rd *reading) matches(r *row, got []value.Value) bool {
	return rd.versions(r, func(facts []value.Value) bool { return rd.fits(facts, got) })
}

func (w *World) read(call *Call, got *Answer) *Fault {
	if got.Failed != "" {
		return faultf("the target failed: %s", got.Failed)
	}
	rd, v := w.reading(call, got), call.View
	if fault := rd.checkOrder(); fault != nil {
		return fault
	}
	if w.stores[v.Source.Index].open {
		return rd.checkTypes()
	}
	if v.Aggregated {
		return rd.checkAggregates()
	}
	if v.Default != nil && (got.Bare || len(got.Rows) == 0 || rd.showsDefault()) {
		return rd.checkDefault()
	}
	start, size, paged := rd.page()
	var fault *Fault
	if (v.Key >= 0 || got.Bare) && w.anonymous == 0 {
		fault = rd.checkByIdentity(!paged)
	} else {
		fault = rd.checkByMatching(!paged)
	}
	if fault == nil && v.Paging != nil && !got.Bare {
		fault = rd.checkPage(start, size)
	}
	return fault
}

// defaultRow returns what the view shows if no row has the identity asked for.
func (rd *reading) defaultRow() []value.Value {
	record := slices.Clone(rd.view.Default.Record)
	if rd.view.Key >= 0 {
		record[rd.view.Key] = rd.call.Input[rd.view.Default.Param.Index]
	}
	return record
}

// showsDefault reports whether the read gave the default row, and may.
func (rd *reading) showsDefault() bool {
	r := rd.world.stores[rd.view.Source.Index].get(rd.call.Input[rd.view.Default.Param.Index].Key())
	return len(rd.got.Rows) == 1 && recordsAgree(rd.view.Fields, rd.defaultRow(), rd.got.Rows[0]) &&
		(r == nil || !rd.must(r))
}

// checkDefault checks that a view with a default row is never empty. A recorded
// history has neither the identity that was asked for nor the row's fields.
func (rd *reading) checkDefault() *Fault {
	if rd.got.Bare || len(rd.got.Rows) > 0 {
		return nil
	}
	rows, _ := rd.world.Show(rd.call)
	return faultf("the view lacks %v", rd.object(append(rows, rd.defaultRow())[0]))
}

func (rd *reading) object(record []value.Value) value.Value {
	if rd.got.Bare && len(record) == 1 {
		return record[0]
	}
	return rd.view.Fields.Object(record)
}

func (rd *reading) checkTypes() *Fault {
	for _, got := range rd.got.Rows {
		if rd.got.Bare {
			break
		}
		if err := rd.view.Fields.Check(rd.object(got)); err != nil {
			return faultf("a row has the wrong type: %v", err)
		}
	}
	return nil
}

func (rd *reading) checkByIdentity(complete bool) *Fault {
	rows, key := rd.world.stores[rd.view.Source.Index], rd.view.Key
	if rd.got.Bare {
		key = 0
	}
	seen := make(map[*row]struct{}, len(rd.got.Rows))
	for i, got := range rd.got.Rows {
		r := rows.get(got[key].Key())
		if r == nil || !rd.matches(r, got) {
			return rd.wrongRow(r, got)
		}
		seen[r] = struct{}{}
		if len(seen) <= i {
			return faultf("the view shows %v twice", got[key])
		}
	}
	if !complete {
		return nil
	}
	for r := range rows.all {
		if _, shown := seen[r]; !shown && rd.must(r) {
			return rd.missingRow(r)
		}
	}
	return nil
}

func (rd *reading) missingRow(r *row) *Fault {
	return faultf("the view lacks %v", rd.view.Fields.Object(rd.project(r.facts)))
}

func (rd *reading) wrongRow(r *row, got []value.Value) *Fault {
	if r.live() && !rd.got.Bare && rd.shows(r.facts).May() {
		for i, want := range rd.project(r.facts) {
			if f := rd.view.Fields[i]; !f.Type.Agrees(want, got[i]) {
				if want.Open() {
					return faultf("the view's %s for %v has the wrong type: %v", f.Name, r.facts[0],
						f.Type.Check(got[i]))
				}
				return faultf("the view's %s for %v is %v, but the specification gives %v", f.Name, r.facts[0], got[i],
					want)
			}
		}
		return rd.broken(r.facts, got)
	}
	return faultf("the view shows %v, which does not belong in it", rd.object(got))
}

// checkByMatching is for rows that cannot be told apart by identity. If one
// matching covers every row shown, and another every row that must be, then one
// covers both (Mendelsohn and Dulmage).
func (rd *reading) checkByMatching(complete bool) *Fault {
	rows, got := slices.Collect(rd.world.stores[rd.view.Source.Index].all), rd.got.Rows
	if i := Unmatched(len(got), len(rows), func(i, j int) bool { return rd.matches(rows[j], got[i]) }); i >= 0 {
		return rd.wrongRow(nil, got[i])
	}
	rows = slices.DeleteFunc(rows, func(r *row) bool { return !complete || !rd.must(r) })
	if i := Unmatched(len(rows), len(got), func(i, j int) bool { return rd.matches(rows[i], got[j]) }); i >= 0 {
		return rd.missingRow(rows[i])
	}
	return nil
}

// Unmatched gives each of n things its own partner among m, by augmenting paths
// (Kuhn), and returns one that is left without, or -1.
func Unmatched(n, m int, fits func(i, j int) bool) int {
	partner, visited := slices.Repeat([]int{-1}, m), make([]bool, m)
	var place func(i int) bool
	place = func(i int) bool {
		for _, free := range []bool{true, false} {
			for j := range m {
				if visited[j] || (partner[j] < 0) != free || !fits(i, j) {
					continue
				}
				visited[j] = true
				if free || place(partner[j]) {
					partner[j] = i
					return true
				}
			}
		}
		return false
	}
	for i := range n {
		clear(visited)
		if !place(i) {
			return i
		}
	}
	return -1
}

// Show returns the rows that a current read of a view must give, with unknown
// values where the target chooses, and whether it may give no others.
func (w *World) Show(call *Call) (records [][]value.Value, exact bool) {
	current := *call
	current.Fresh.Current = true
	rd := w.reading(&current, &Answer{})
	exact = !w.stores[call.View.Source.Index].open
	if call.View.Aggregated {
		var rows [][]value.Value
		for r := range w.stores[call.View.Source.Index].all {
			t := rd.shows(r.facts)
			exact = exact && (t == ir.True || !t.May()) && !r.maybe
			if t == ir.True {
				rows = append(rows, r.facts)
			}
		}
		records, known := rd.aggregate(rows)
		return records, exact && known
	}
	records, certain := rd.certain()
	if call.View.Default != nil && len(records) == 0 && certain && exact {
		records = append(records, rd.defaultRow())
	}
	if start, size, paged := rd.page(); paged && (size < 0 || start > 0 || size < int64(len(records))) {
		return nil, false // which rows a page has may depend on how ties fall
	}
	return records, exact && certain
}
