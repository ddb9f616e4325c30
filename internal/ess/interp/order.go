package interp

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// Rank compares two records by a view's order. It reports false if they differ
// first in values that have no order.
func Rank(order []ir.Ranking, a, b []value.Value) (int, bool) {
	for _, key := range order {
		x, y := a[key.Field.Index], b[key.Field.Index]
		if value.Same(x, y) && !x.Open() {
			continue
		}
		c, ok := key.Field.Type.Compare(x, y)
		if kind := key.Field.Type.Base().Kind; !ok || kind == ir.Enum || kind == ir.Duration {
			return 0, false
		}
		if key.Descending {
			c = -c
		}
		if c != 0 {
			return c, true
		}
	}
	return 0, true
}

func (rd *reading) checkOrder() *Fault {
	rows := rd.got.Rows
	for i := 1; i < len(rows) && len(rd.view.OrderBy) > 0 && !rd.got.Bare; i++ {
		if c, _ := Rank(rd.view.OrderBy, rows[i-1], rows[i]); c > 0 {
			return faultf("the view is not ordered by %v: %v comes before %v", rd.view.OrderBy, rd.object(rows[i-1]),
				rd.object(rows[i]))
		}
	}
	return nil
}

// page returns which rows the read asks for. A size of -1 is not known.
func (rd *reading) page() (start, size int64, paged bool) {
	const largest = 1 << 30
	p := rd.view.Paging
	if p == nil {
		return 0, largest, false
	}
	number, length := rd.call.Input[p.Page.Index], rd.call.Input[p.Size.Index]
	if number.IsAbsent() && length.IsAbsent() {
		return 0, largest, false
	}
	n, okN := number.Int()
	size, okSize := length.Int()
	if !okN || !okSize || n < int64(p.First) || size < 0 {
		return 0, -1, true
	}
	size = min(size, largest)
	return min(n-int64(p.First), largest) * size, size, true
}

// certain returns the rows of the view, in its order as far as that is known,
// and whether they are the only ones that the read may see.
func (rd *reading) certain() (records [][]value.Value, ok bool) {
	ok = true
	for r := range rd.world.stores[rd.view.Source.Index].all {
		t := rd.shows(r.facts)
		ok = ok && (t == ir.True || !t.May()) && !r.maybe && rd.call.Fresh.requires(r.by)
		if t == ir.True {
			records = append(records, rd.project(r.facts))
		}
	}
	slices.SortStableFunc(records, func(a, b []value.Value) int { c, _ := Rank(rd.view.OrderBy, a, b); return c })
	return records, ok
}

func (rd *reading) checkPage(start, size int64) *Fault {
	got := rd.got.Rows
	if size >= 0 && int64(len(got)) > size {
		return faultf("a page of %d has %d rows", size, len(got))
	}
	all, ok := rd.certain()
	if !ok || size < 0 {
		return nil
	}
	n := int64(len(all))
	if rd.view.Paging.Total && !value.Same(rd.got.Total, value.OfInt(n)) {
		return faultf("the total is %v, but the specification gives %d", rd.got.Total, n)
	}
	want := all[min(start, n):min(start+size, n)]
	if len(got) != len(want) {
		return faultf("the page has %d rows, but the specification gives %d", len(got), len(want))
	}
	for i := 1; i < len(all); i++ {
		if _, ordered := Rank(rd.view.OrderBy, all[i-1], all[i]); !ordered {
			return nil
		}
	}
	for i := range got {
		if c, _ := Rank(rd.view.OrderBy, want[i], got[i]); c != 0 {
			return faultf("the page has %v where the specification gives %v", rd.object(got[i]), rd.object(want[i]))
		}
	}
	return nil
}
