package engine

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/scenario"
	"github.com/unravel-go/unravel/internal/sched"
)

// Limits that keep a report short enough to read.
const (
	maxStepRows = 5
	maxRows     = 70
	maxStacks   = 6
)

// failure describes a finding. The trace is nil on real threads.
func (x *execution) failure(f *Finding, t *trace) (*report.Failure, error) {
	if x.made.Load() {
		if err := x.script.Explain(f, &x.history, x.inst); err != nil {
			return nil, err
		}
	}
	if t == nil {
		t = new(trace)
	}
	tb := table{execution: x, trace: t, finding: f, open: map[sched.ID]int{}, columns: map[sched.ID]int{}, now: sched.Epoch}
	tb.out = &report.Failure{Kind: f.Kind, Message: f.Message, Calls: len(x.calls), Preemptions: t.preemptions}
	tb.build()
	tb.out.Details = append(slices.Clone(f.Details), tb.stacks()...)
	if slices.ContainsFunc(t.events, func(e sched.Event) bool { return e.Kind == sched.Stall }) {
		tb.out.Details = append(tb.out.Details, "time passed while a goroutine was stalled, as on a loaded machine; explore.Stall sets how much may")
	}
	tb.out.Timeline = tb.timeline()
	return tb.out, nil
}

// A table lays out the interleaving of an execution.
type table struct {
	*execution
	trace   *trace
	finding *Finding
	out     *report.Failure

	laneColumns []int
	columns     map[sched.ID]int
	open        map[sched.ID]int // the call that a goroutine is in, if it is shown step by step
	next        int              // the first event that has not been looked at
	cleaning    bool             // the rows have come to the clean-up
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
	for lane := 1; lane < max(tb.suffix(), 2); lane++ {
		tb.out.Columns = append(tb.out.Columns, fmt.Sprintf("goroutine %d", lane))
	}
	tb.laneColumns = make([]int, tb.suffix()+1)
	for lane := 1; lane < tb.suffix(); lane++ {
		tb.laneColumns[lane] = lane - 1
	}
	// The prefix and the suffix go in the first column, unless a call is blocked
	// across the edge.
	for _, lane := range []int{tb.suffix(), 0} {
		if tb.crosses(lane) && (tb.suffix() > 1 || lane > 0) {
			tb.laneColumns[lane] = len(tb.out.Columns)
			tb.out.Columns = append(tb.out.Columns, fmt.Sprintf("goroutine %d", len(tb.out.Columns)+1))
		}
	}
	var edges []edge
	for n, c := range tb.history.Calls {
		if c.Start != 0 {
			edges = append(edges, edge{c.Start, c.startEvent, n, true})
			tb.columns[c.g] = tb.column(n)
		}
		if c.End != 0 {
			edges = append(edges, edge{c.End, c.endEvent, n, false})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.stamp, b.stamp) })
	end := len(tb.trace.events)
	if tb.finding.Kind == report.DataRace {
		end = tb.trace.race.At
		edges = slices.DeleteFunc(edges, func(e edge) bool { return e.event > end })
	}
	for i := 0; i < len(edges); i++ {
		e := edges[i]
		tb.events(e.event)
		if e.start && i+1 < len(edges) && edges[i+1].call == e.call && tb.undisturbed(e, edges[i+1]) {
			tb.enter(e.call)
			tb.callRow(e.call, "", true)
			if i++; tb.calls[e.call].Method != scenario.Sleep {
				tb.next = edges[i].event
			}
			continue
		}
		g := tb.history.Calls[e.call].g
		if e.start {
			tb.enter(e.call)
			tb.callRow(e.call, "", false)
			tb.open[g] = e.call
		} else {
			tb.callRow(e.call, "... ", true)
			delete(tb.open, g)
		}
	}
	if tb.finding.Kind != report.NotLinearizable {
		if tb.cleaner != sched.Root && tb.cleanupEvent < end && tb.traits.Cleanup && !tb.traits.Whole {
			tb.events(tb.cleanupEvent)
			tb.cleaning = true
			if _, known := tb.columns[tb.cleaner]; !known {
				tb.columns[tb.cleaner] = 0
			}
			tb.add(report.Row{Role: report.CallRow, Column: tb.columns[tb.cleaner], Text: theCleanup})
		}
		tb.events(end)
	}
	if tb.finding.Kind == report.DataRace {
		second := tb.trace.race.Accesses[1]
		tb.add(report.Row{Role: report.SwitchRow, Column: tb.columnOf(second.G, second.Stack), Text: "races at " + where(report.Resolve(second.Stack))})
	}
	if p := tb.trace.panic; p != nil && tb.finding.Kind == report.Panic {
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
	if tb.traits.Whole {
		return false
	}
	return tb.calls[start.call].Method == scenario.Sleep || tb.calls[start.call].Times > 0 ||
		!slices.ContainsFunc(tb.trace.events[start.event:end.event], func(e sched.Event) bool { return e.ChangesTurn() || e.Kind == sched.Stall })
}

func (tb *table) lane(call int) int { return sort.SearchInts(tb.bounds, call+1) - 1 }

func (tb *table) column(call int) int { return tb.laneColumns[tb.lane(call)] }

// crosses reports whether a call of the lane overlaps one of another.
func (tb *table) crosses(lane int) bool {
	for n := tb.bounds[lane]; n < tb.bounds[lane+1]; n++ {
		for other := range tb.history.Calls {
			if tb.lane(other) != lane && tb.history.Calls[n].Overlaps(&tb.history.Calls[other]) {
				return true
			}
		}
	}
	return false
}

// enter draws a rule if the call is the first of its phase.
func (tb *table) enter(call int) {
	phase := min(tb.lane(call), 1)
	if tb.lane(call) == tb.suffix() {
		phase = 2
	}
	if phase > tb.phase && len(tb.out.Rows) > 0 && tb.suffix() > 1 {
		tb.add(report.Row{Role: report.RuleRow})
	}
	tb.phase = max(tb.phase, phase)
}

func (tb *table) add(row report.Row) { tb.out.Rows = append(tb.out.Rows, row) }

func (tb *table) callRow(call int, lead string, returned bool) {
	if tb.traits.Whole {
		return
	}
	record := &tb.history.Calls[call]
	row := report.Row{Role: report.CallRow, Column: tb.column(call)}
	switch {
	case tb.calls[call].Method == scenario.Sleep:
		if row.Text = fmt.Sprintf("sleep %v", time.Duration(tb.calls[call].Args[0].N)); lead != "" {
			return
		}
	case returned:
		row.Text = lead + tb.inst.Result(call)
		// That a call without results has returned shows in what follows it.
		if lead != "" && tb.run != nil && row.Text == lead+tb.script.Describe(call) && call != tb.finding.Call {
			return
		}
	default:
		row.Text = tb.script.Describe(call)
	}
	if call == tb.finding.Call && (returned || record.End == 0) {
		row.Mark = tb.finding.Mark
	}
	tb.add(row)
}

// events adds rows for the events before end.
func (tb *table) events(end int) {
	events := tb.trace.events
	for ; tb.next < end; tb.next++ {
		from := tb.next
		for tb.next < end && events[tb.next].Kind < sched.Preempt && events[tb.next].G == events[from].G {
			tb.next++
		}
		if tb.shown(events[from].G) {
			tb.steps(from, tb.next)
		}
		if tb.next == end {
			return
		}
		if e := &events[tb.next]; e.Kind >= sched.Preempt {
			tb.turn(e, tb.trace.stacks[tb.next])
		} else {
			tb.next--
		}
	}
}

// shown reports whether the steps of a goroutine have rows: those of the subject's
// own, and of a call that was interrupted.
func (tb *table) shown(g sched.ID) bool {
	_, inCall := tb.open[g]
	return g != sched.Root && (inCall || tb.cleaning && g == tb.cleaner || !slices.ContainsFunc(tb.history.Calls, func(c Record) bool { return c.g == g }))
}

func (tb *table) asleep(g sched.ID) bool {
	call, inCall := tb.open[g]
	return inCall && tb.calls[call].Method == scenario.Sleep
}

func (tb *table) steps(from, to int) {
	rows := tb.trace.fold(from, to)
	for i, row := range rows {
		column := tb.columnOf(tb.trace.events[from].G, tb.trace.stacks[from:to]...)
		switch {
		case len(rows) <= maxStepRows || i == 0 || i > len(rows)-maxStepRows+1:
			tb.add(report.Row{Role: report.StepRow, Column: column, Text: strings.Join(row.names, ", "), Place: row.place})
		case i == 1:
			tb.add(report.Row{Role: report.StepRow, Column: column, Text: "..."})
		}
	}
}

func (tb *table) turn(e *sched.Event, pcs sched.Stack) {
	if e.Kind == sched.Advance {
		passed := time.Duration(e.Arg - tb.now)
		tb.now = e.Arg
		tb.add(report.Row{Role: report.ClockRow, Text: fmt.Sprintf("%v passes", passed)})
		return
	}
	stack := report.Resolve(pcs)
	row := report.Row{Role: report.SwitchRow, Place: stack.Top()}
	switch {
	case e.Kind == sched.Preempt && len(stack.User) == 0:
		row.Text = "preempted before its next call"
	case e.Kind == sched.Preempt:
		row.Text = "preempted before " + where(stack)
	case e.Kind == sched.Stall && len(stack.User) == 0:
		row.Text = "stalled before its next call"
	case e.Kind == sched.Stall:
		row.Text = "stalled before " + where(stack)
	case len(stack.User) == 0 || stack.Library && tb.trace.user || !tb.shown(e.G) || tb.asleep(e.G):
		return
	case e.Kind == sched.Pass:
		row.Text = "yields at " + where(stack)
	default:
		row.Text = "blocks at " + where(stack)
	}
	row.Column = tb.columnOf(e.G, pcs)
	tb.add(row)
}

// columnOf returns the column of a goroutine, adding one for a goroutine of the
// subject. That is named after the outermost function in its stacks.
func (tb *table) columnOf(g sched.ID, stacks ...sched.Stack) int {
	if column, ok := tb.columns[g]; ok {
		return column
	}
	name := "background"
	for _, pcs := range stacks {
		if stack := report.Resolve(pcs); len(stack.User) > 0 && !stack.Library {
			_, name, _ = strings.Cut(stack.User[len(stack.User)-1].ShortFunction(), ".")
			break
		}
	}
	if tb.traits.Whole {
		name = fmt.Sprintf("goroutine %d", len(tb.out.Columns)+1)
	}
	tb.columns[g] = len(tb.out.Columns)
	tb.out.Columns = append(tb.out.Columns, name)
	return tb.columns[g]
}

// stacks says where each goroutine that remains is stuck.
func (tb *table) stacks() (paragraphs []string) {
	if !tb.finding.Kind.Stuck() {
		return nil
	}
	for i, g := range tb.remaining {
		if i == maxStacks {
			return append(paragraphs, fmt.Sprintf("and %d more", len(tb.remaining)-i))
		}
		who := "a goroutine"
		if column, ok := tb.columns[g.ID]; ok {
			who = tb.out.Columns[column]
		}
		for n, c := range tb.history.Calls {
			if c.Pending() && c.g == g.ID && !tb.traits.Whole {
				who = tb.script.Describe(n)
			}
		}
		if origin := report.Resolve([]uintptr{g.origin}); !g.Ours && len(origin.User) > 0 && !origin.Library {
			who += ", started at " + origin.Top().String() + ","
		}
		state := "is still running"
		if g.Reason != "" {
			state = "waits in " + g.Reason
		}
		paragraphs = append(paragraphs, who+" "+state+report.Resolve(g.stack).String())
	}
	return paragraphs
}
