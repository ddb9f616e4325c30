package layout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// events adds rows for the events before end.
func (tb *table) events(end int) {
	events := tb.trace.events
	for ; tb.next < end; tb.next++ {
		from := tb.next
		for tb.next < end && events[tb.next].Kind < sim.Preempt && events[tb.next].G == events[from].G {
			tb.next++
		}
		if tb.shown(events[from].G) {
			tb.steps(from, tb.next)
		}
		if tb.next == end {
			return
		}
		if e := &events[tb.next]; e.Kind >= sim.Preempt {
			tb.turn(e, tb.trace.stacks[tb.next])
		} else {
			tb.next--
		}
	}
}

// shown reports whether the steps of a goroutine have rows: those of the subject's
// own, and of a call that was interrupted.
func (tb *table) shown(g sim.ID) bool {
	_, inCall := tb.open[g]
	return g != sim.Root && (inCall || tb.cleaning && g == tb.x.Cleanup.G || !slices.ContainsFunc(tb.x.Calls, func(c Call) bool { return c.G == g }))
}

func (tb *table) asleep(g sim.ID) bool {
	call, inCall := tb.open[g]
	return inCall && tb.x.Calls[call].Sleep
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

func (tb *table) turn(e *sim.Event, pcs sim.Stack) {
	if e.Kind == sim.Gap {
		tb.add(report.Row{Role: report.ClockRow, Text: report.Count(int(e.Arg), "step") + " left out"})
		return
	}
	if e.Kind == sim.Advance {
		passed := time.Duration(e.Arg - tb.now)
		tb.now = e.Arg
		tb.add(report.Row{Role: report.ClockRow, Text: fmt.Sprintf("%v passes", passed)})
		return
	}
	stack := tb.trace.resolve(pcs)
	row := report.Row{Role: report.SwitchRow, Place: stack.Top()}
	switch {
	case e.Kind == sim.Preempt && len(stack.User) == 0:
		row.Text = "preempted before its next call"
	case e.Kind == sim.Preempt:
		row.Text = "preempted before " + where(stack)
	case e.Kind == sim.Stall && len(stack.User) == 0:
		row.Text = "stalled before its next call"
	case e.Kind == sim.Stall:
		row.Text = "stalled before " + where(stack)
	case len(stack.User) == 0 || stack.Library && tb.trace.user || !tb.shown(e.G) || tb.asleep(e.G):
		return
	case e.Kind == sim.Pass:
		row.Text = "yields at " + where(stack)
	default:
		row.Text = "blocks at " + where(stack)
	}
	row.Column = tb.columnOf(e.G, pcs)
	tb.add(row)
}

// columnOf returns the column of a goroutine, adding one for a goroutine of the
// subject. That is named after the outermost function in its stacks.
func (tb *table) columnOf(g sim.ID, stacks ...sim.Stack) int {
	if column, ok := tb.columns[g]; ok {
		return column
	}
	name := "background"
	for _, pcs := range stacks {
		if stack := tb.trace.resolve(pcs); len(stack.User) > 0 && !stack.Library {
			_, name, _ = strings.Cut(stack.User[len(stack.User)-1].ShortFunction(), ".")
			break
		}
	}
	if tb.x.Function {
		name = fmt.Sprintf("goroutine %d", len(tb.out.Columns)+1)
	}
	tb.columns[g] = len(tb.out.Columns)
	tb.out.Columns = append(tb.out.Columns, name)
	return tb.columns[g]
}
