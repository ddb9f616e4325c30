package layout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// Limits that keep a report short enough to read.
const (
	maxStepRows = 5
	maxRows     = 70
	maxStacks   = 6
)

// A table lays out the interleaving of an execution.
type table struct {
	x     *Execution
	trace *trace
	out   *report.Failure

	laneColumns []int
	columns     map[sim.ID]int
	open        map[sim.ID]int // the call that a goroutine is in, if it is shown step by step
	next        int            // the first event that has not been looked at
	cleaning    bool           // the rows have come to the clean-up
	phase       int
	now         int64
}

// An edge is the start or the return of a call.
type edge struct {
	stamp int64
	event int
	call  int
	start bool
}

func (tb *table) build() {
	for lane := 1; lane < max(tb.x.Suffix, 2); lane++ {
		tb.out.Columns = append(tb.out.Columns, fmt.Sprintf("goroutine %d", lane))
	}
	tb.laneColumns = make([]int, tb.x.Suffix+1)
	for lane := 1; lane < tb.x.Suffix; lane++ {
		tb.laneColumns[lane] = lane - 1
	}
	// The prefix and the suffix go in the first column, unless a call is blocked
	// across the edge.
	for _, lane := range []int{tb.x.Suffix, 0} {
		if tb.crosses(lane) && (tb.x.Suffix > 1 || lane > 0) {
			tb.laneColumns[lane] = len(tb.out.Columns)
			tb.out.Columns = append(tb.out.Columns, fmt.Sprintf("goroutine %d", len(tb.out.Columns)+1))
		}
	}
	var edges []edge
	for n, c := range tb.x.Calls {
		if c.Start != 0 {
			edges = append(edges, edge{c.Start, c.StartEvent, n, true})
			tb.columns[c.G] = tb.column(n)
		}
		if c.End != 0 {
			edges = append(edges, edge{c.End, c.EndEvent, n, false})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.stamp, b.stamp) })
	end := len(tb.trace.events)
	if tb.x.Finding.Kind == report.DataRace {
		end = tb.trace.raceAt
		edges = slices.DeleteFunc(edges, func(e edge) bool { return e.event > end })
	}
	for i := 0; i < len(edges); i++ {
		e := edges[i]
		tb.events(e.event)
		if e.start && i+1 < len(edges) && edges[i+1].call == e.call && tb.undisturbed(e, edges[i+1]) {
			tb.enter(e.call)
			tb.callRow(e.call, "", true)
			i++
			if !tb.x.Calls[e.call].Sleep {
				tb.next = edges[i].event
			}
			continue
		}
		g := tb.x.Calls[e.call].G
		if e.start {
			tb.enter(e.call)
			tb.callRow(e.call, "", false)
			tb.open[g] = e.call
		} else {
			tb.callRow(e.call, "... ", true)
			delete(tb.open, g)
		}
	}
	if tb.x.Finding.Kind != report.NotLinearizable {
		if tb.x.Cleanup.G != sim.Root && (tb.x.Cleanup.Position < end || tb.x.Finding.InCleanup) {
			tb.events(tb.x.Cleanup.Position)
			tb.cleaning = true
			if _, known := tb.columns[tb.x.Cleanup.G]; !known {
				tb.columns[tb.x.Cleanup.G] = 0
			}
			tb.add(report.Row{Role: report.CallRow, Column: tb.columns[tb.x.Cleanup.G], Text: "Cleanup"})
		}
		tb.events(end)
	}
	if tb.x.Finding.Kind == report.DataRace {
		second := tb.x.Result.Race.Accesses[1]
		tb.add(report.Row{Role: report.SwitchRow, Column: tb.columnOf(second.G, second.Stack), Text: "races at " + where(report.Resolve(second.Stack))})
	}
	if p := tb.x.Result.Panic; p != nil && tb.x.Finding.Kind == report.Panic {
		tb.add(report.Row{Role: report.SwitchRow, Column: tb.columnOf(p.G, p.Stack), Text: "panics at " + where(report.Resolve(p.Stack))})
	}
	tb.out.Rows = report.Fold(tb.out.Rows)
	if rows := tb.out.Rows; len(rows) > maxRows {
		gap := report.Row{Role: report.ClockRow, Text: report.Count(len(rows)-maxRows, "row") + " left out"}
		tb.out.Rows = slices.Concat(rows[:maxRows-10], []report.Row{gap}, rows[len(rows)-10:])
	}
}

// undisturbed reports whether a call can be shown in one row.
func (tb *table) undisturbed(start, end edge) bool {
	if tb.x.Function {
		return false
	}
	return tb.x.Calls[start.call].Sleep || tb.x.Calls[start.call].Fill ||
		!slices.ContainsFunc(tb.trace.events[start.event:end.event], func(e sim.Event) bool { return e.ChangesTurn() || e.Kind == sim.Stall })
}

func (tb *table) lane(call int) int { return tb.x.Calls[call].Lane }

func (tb *table) column(call int) int { return tb.laneColumns[tb.lane(call)] }

// crosses reports whether a call of the lane overlaps one of another.
func (tb *table) crosses(lane int) bool {
	for n := range tb.x.Calls {
		for other := range tb.x.Calls {
			if tb.lane(n) == lane && tb.lane(other) != lane && tb.x.Calls[n].overlaps(&tb.x.Calls[other]) {
				return true
			}
		}
	}
	return false
}

// enter draws a rule if the call is the first of its phase.
func (tb *table) enter(call int) {
	phase := min(tb.lane(call), 1)
	if tb.lane(call) == tb.x.Suffix {
		phase = 2
	}
	if phase > tb.phase && len(tb.out.Rows) > 0 && tb.x.Suffix > 1 {
		tb.add(report.Row{Role: report.RuleRow})
	}
	tb.phase = max(tb.phase, phase)
}

func (tb *table) add(row report.Row) { tb.out.Rows = append(tb.out.Rows, row) }

func (tb *table) callRow(call int, lead string, returned bool) {
	if tb.x.Function {
		return
	}
	record := &tb.x.Calls[call]
	row := report.Row{Role: report.CallRow, Column: tb.column(call)}
	switch {
	case tb.x.Calls[call].Sleep:
		if lead != "" {
			return
		}
		row.Text = record.Text
	case returned:
		row.Text = lead + tb.x.Calls[call].Result
		// That a call without results has returned shows in what follows it.
		if lead != "" && tb.x.Result.Trace != nil && row.Text == lead+tb.x.Calls[call].Text && call != tb.x.Finding.Call {
			return
		}
	default:
		row.Text = tb.x.Calls[call].Text
	}
	if call == tb.x.Finding.Call && (returned || record.End == 0) {
		row.Mark = tb.x.Finding.Mark
	}
	tb.add(row)
}
