package interp

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// maxCombinations bounds the search for versions of rows that add up to what an
// aggregate view showed. Beyond it only types are checked.
const maxCombinations = 4096

func (rd *reading) checkAggregates() *Fault {
	if fault := rd.checkTypes(); fault != nil || rd.got.Bare {
		return fault
	}
	// Each row counts as one of its choices, where nil is not at all.
	var choices [][][]value.Value
	combinations := 1
	for r := range rd.world.stores[rd.view.Source.Index].all {
		var options [][]value.Value
		hidden := false
		rd.versions(r, func(facts []value.Value) bool {
			t := rd.shows(facts)
			hidden = hidden || t != ir.True
			if t.May() {
				options = append(options, facts)
			}
			return false
		})
		if hidden {
			options = append(options, nil)
		}
		choices, combinations = append(choices, options), combinations*len(options)
		if combinations > maxCombinations {
			return nil
		}
	}
	var current *Fault
	for n := range combinations {
		var rows [][]value.Value
		for _, options := range choices {
			if facts := options[n%len(options)]; facts != nil {
				rows = append(rows, facts)
			}
			n /= len(options)
		}
		fault := rd.compareGroups(rows)
		if fault == nil {
			return nil
		} else if current == nil {
			current = fault
		}
	}
	return current
}

func (rd *reading) compareGroups(rows [][]value.Value) *Fault {
	want, known := rd.aggregate(rows)
	got := rd.got.Rows
	fits := func(i, j int) bool { return recordsAgree(rd.view.Fields, want[i], got[j]) }
	if !known {
		return nil
	}
	if i := Unmatched(len(want), len(got), fits); i >= 0 {
		return faultf("the view lacks %v", rd.object(want[i]))
	}
	if j := Unmatched(len(got), len(want), func(j, i int) bool { return fits(i, j) }); j >= 0 {
		return faultf("the view shows %v, which does not belong in it", rd.object(got[j]))
	}
	return nil
}

// aggregate returns the view over these rows, and whether their groups are known.
func (rd *reading) aggregate(rows [][]value.Value) (records [][]value.Value, known bool) {
	columns := rd.view.Columns
	var groups [][][]value.Value
	index := map[string]int{}
	for _, facts := range rows {
		var key []value.Value
		for i := range columns {
			if columns[i].Function == "" {
				key = append(key, canonical(columns[i].Type(), rd.cell(&columns[i], facts)))
			}
		}
		if value.OfList(key).Contains(value.Value.Open) {
			return nil, false
		}
		i, ok := index[value.OfList(key).Key()]
		if !ok {
			i, groups = len(groups), append(groups, nil)
			index[value.OfList(key).Key()] = i
		}
		groups[i] = append(groups[i], facts)
	}
	if len(groups) == 0 && !slices.ContainsFunc(columns, func(col ir.Column) bool { return col.Function == "" }) {
		groups = append(groups, nil)
	}
	for _, group := range groups {
		record := make([]value.Value, len(columns))
		for i := range columns {
			if columns[i].Function == "" {
				record[i] = rd.cell(&columns[i], group[0])
			} else {
				record[i] = rd.measure(&columns[i], group)
			}
		}
		records = append(records, record)
	}
	return records, true
}

func (rd *reading) measure(col *ir.Column, group [][]value.Value) value.Value {
	var values []value.Value
	for _, facts := range group {
		v := value.OfBool(true)
		if col.Type() != nil {
			v = rd.cell(col, facts)
		}
		rd.env.Row = facts
		switch t := col.Where.Eval(&rd.env); {
		case t == ir.False || t == ir.True && v.IsAbsent():
		case t != ir.True || v.Contains(value.Value.Open):
			return value.OfUnknown()
		default:
			values = append(values, v)
		}
	}
	switch col.Function {
	case "count":
		return value.OfInt(int64(len(values)))
	case "count_distinct":
		distinct := map[string]bool{}
		for _, v := range values {
			distinct[canonical(col.Type(), v).Key()] = true
		}
		return value.OfInt(int64(len(distinct)))
	}
	if len(values) == 0 {
		if col.Function == "sum" && !col.SkipAbsent {
			return value.OfInt(0)
		}
		return value.Value{}
	}
	result := values[0]
	for _, v := range values[1:] {
		if col.Function == "sum" || col.Function == "avg" {
			result = value.Add(result, v)
		} else if c, ok := col.Type().Compare(v, result); !ok {
			return value.OfUnknown()
		} else if (c < 0) == (col.Function == "min") {
			result = v
		}
	}
	if col.Function == "avg" {
		return value.Mean(result, len(values))
	}
	return within(col.Type(), result)
}

// canonical gives all the spellings of an instant one form.
func canonical(t *ir.Type, v value.Value) value.Value {
	if t.Base().Kind == ir.Timestamp {
		if instant, ok := v.Instant(); ok {
			return value.OfTime(instant)
		}
	}
	return v
}
