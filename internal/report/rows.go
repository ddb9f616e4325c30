package report

// This file picks from a timeline the rows of the text.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// An execution of up to fewRows is shown whole. Of a longer one the essential rows are, and up to
// moreRows of the rest, as far as the report stays within maxLines. That leaves a few for how to replay it.
const (
	fewRows  = 24
	moreRows = 26
	maxLines = 62
	// mostRows bounds even the essential rows, of a failure that there was no time to shrink.
	mostRows = 200
)

// A step that weighs at most this much less than a conflict always has the line that called its function.
const nearly = 6

// An entry is steps that go in one row.
type entry struct {
	Step
	// function is the method of the call in which it is taken, or else what its lane is named after.
	function string
	// blocks says that the goroutine then blocks, and that no row says so.
	blocks bool
}

// Tabulate fills in the rows and their columns from the timeline. All else must have been filled in.
func (f *Failure) Tabulate() {
	t := f.Timeline
	entries := withoutPlain(t.entries())
	f.Columns, f.Rows = nil, nil
	room := maxLines - strings.Count(f.String(), "\n") - 3 // a blank line, the heading and the note at the end
	rows := Fold(t.rows(withoutUndisturbed(entries)))
	if len(rows) > min(fewRows, room) {
		rows = t.weightiest(entries, room)
	}
	f.Rows = rows
	used := map[int]int{}
	for _, row := range rows {
		if row.hasColumn() {
			used[row.Column] = 0
		}
	}
	for lane, name := range t.Lanes {
		if _, ok := used[lane]; ok {
			used[lane], f.Columns = len(f.Columns), append(f.Columns, name)
		}
	}
	for i := range rows {
		rows[i].Column = used[rows[i].Column]
	}
}

// entries merges the steps that a goroutine takes in a row, on one object within one function.
// What comes before the first call is left out, unless it is in a conflict.
func (t *Timeline) entries() (entries []entry) {
	for i, step := range t.Steps {
		startUp := len(t.Calls) > 0 && int64(i) < t.Calls[0].Start
		if startUp && step.Weight < Conflicting {
			continue
		}
		if step.Role == EndRow || step.Role == VerdictRow || step.Fault && step.Role == SwitchRow && step.Weight == 0 {
			continue
		}
		if n := len(entries); n > 0 && entries[n-1].takes(step) {
			entries[n-1].Merge(step)
			continue
		}
		e := entry{Step: step}
		if step.Call >= 0 {
			e.function, _, _ = strings.Cut(t.Calls[step.Call].Text, "(")
		} else if step.Lane >= 0 {
			e.function, _, _ = strings.Cut(t.Lanes[step.Lane], " #")
		}
		entries = append(entries, e)
	}
	return entries
}

func (e *entry) takes(step Step) bool {
	if e.Role != StepRow || step.Role != StepRow || !e.sharesFunction(step) {
		return false
	}
	if e.Plain || step.Plain { // which says more than the lock around it only if it weighs more
		return e.Plain && step.Plain && (e.Weight == 0 || step.Weight == 0) || e.Plain && e.Weight <= step.Weight ||
			step.Plain && (step.Weight <= e.Weight || strings.HasSuffix(e.Text, "Lock"))
	}
	sameUnnamed := e.Stack[0] == step.Stack[0] || strings.Contains(e.Text, "Lock")
	return e.Object == step.Object && (e.Object != "" || sameUnnamed)
}

// withoutPlain drops the plain accesses of the goroutines that also synchronize, but for those that
// change a variable in a conflict.
func withoutPlain(entries []entry) []entry {
	synchronizes := map[int]bool{}
	for _, e := range entries {
		synchronizes[e.Lane] = synchronizes[e.Lane] || e.Role == StepRow && !e.Plain
	}
	return slices.DeleteFunc(entries, func(e entry) bool {
		return e.Plain && synchronizes[e.Lane] && (e.Weight < Conflicting || e.Object == "")
	})
}

// withoutUndisturbed drops the steps of each call that nothing interrupted, but for those that are
// in a conflict and say more than the call does.
func withoutUndisturbed(entries []entry) []entry {
	disturbed := map[int]bool{-1: true}
	for _, e := range entries {
		disturbed[e.Call] = disturbed[e.Call] || e.Role == SwitchRow
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool {
		return e.Role == StepRow && !disturbed[e.Call] && (e.Weight < Conflicting || e.inCallItself())
	})
}

// inCallItself reports whether a step is taken by the very function that its call or its lane names.
func (e *entry) inCallItself() bool {
	return len(e.Stack) > 0 && e.function != "" && strings.HasSuffix("."+e.Stack[0].Name(), "."+e.function)
}

// weightiest returns the rows of the essential entries, and of as many others as there is room for.
func (t *Timeline) weightiest(entries []entry, room int) []Row {
	var order []int
	for i, e := range entries {
		if 0 < e.Weight && e.Weight < Essential {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(entries[b].Weight-entries[a].Weight, b-a) })
	for n := min(len(order), moreRows); ; n-- {
		var chosen []entry
		for i, e := range entries {
			if e.Weight < Essential && !slices.Contains(order[:n], i) {
				continue
			}
			if last := len(chosen) - 1; last >= 0 && chosen[last].takes(e.Step) {
				chosen[last].Merge(e.Step)
			} else {
				chosen = append(chosen, e)
			}
			stops := i+1 < len(entries) && e.leadsTo(&entries[i+1])
			chosen[len(chosen)-1].blocks = stops && entries[i+1].Text == "blocks"
		}
		rows := Fold(t.rows(chosen))
		if len(rows) > room && n > 0 {
			continue
		}
		if left := len(rows) - mostRows; left > 1 {
			gap := Row{Role: ClockRow, Text: Count(left, "row") + " left out"}
			rows = slices.Replace(rows, mostRows/2, mostRows/2+left, gap)
		}
		if len(chosen) < len(entries) {
			rows = append(rows, Row{Role: ClockRow, Text: "other steps are left out"})
		}
		return rows
	}
}

// leadsTo reports whether the next entry says why the goroutine stopped in the function of this step.
func (e *entry) leadsTo(next *entry) bool {
	return e.Role == StepRow && next.Role == SwitchRow && e.sharesFunction(next.Step)
}

// sharesFunction reports whether a step is of the same goroutine, function and callers.
func (e *entry) sharesFunction(step Step) bool {
	return e.Lane == step.Lane && len(e.Stack) > 0 && len(step.Stack) > 0 &&
		e.Stack[0].Function == step.Stack[0].Function && slices.Equal(e.Stack[1:], step.Stack[1:])
}

// rows writes entries. A call that returns with nothing but its own steps before that takes one row.
func (t *Timeline) rows(entries []entry) (rows []Row) {
	objects := map[string]bool{}
	for _, e := range entries {
		if e.Object != "" {
			objects[e.Object] = true
		}
	}
	scheduled := slices.ContainsFunc(t.Steps, func(s Step) bool { return s.Lane >= 0 && len(s.Stack) > 0 })
	phase, whole, from := 0, map[int]bool{}, map[int]Place{}
	started := map[int]string{}
	for i, e := range entries {
		row := Row{Role: e.Role, Column: max(e.Lane, 0), Text: e.Text, Time: RoundTime(e.Time)}
		if len(e.Stack) > 0 {
			row.Place = e.Stack[0]
		}
		switch {
		case e.Role == CallRow && e.Call >= 0:
			call := &t.Calls[e.Call]
			if call.Phase > phase && len(rows) > 0 {
				rows = append(rows, Row{Role: RuleRow})
			}
			phase, started[e.Call], whole[e.Call] = max(phase, call.Phase), e.Text, returnsAtOnce(entries[i:])
			if whole[e.Call] || call.Open {
				row.Text, row.Mark = call.Text, call.shownMark()
			}
		case e.Role == ReturnRow:
			call := &t.Calls[e.Call]
			// That a call without results has returned shows in what follows it.
			if whole[e.Call] || scheduled && e.Text == started[e.Call] && call.Mark == "" {
				continue
			}
			row.Role, row.Text, row.Mark = CallRow, "... "+e.Text, call.shownMark()
		case e.Role == GapRow:
			row.Role = ClockRow
		case e.Role == SwitchRow && len(e.Stack) > 0:
			row.Text = e.switchText(i > 0 && entries[i-1].leadsTo(&e))
		case e.Role == StepRow && len(e.Stack) > 0:
			if len(objects) > 1 && e.Object != "" {
				row.Text = e.Object + ": " + e.Text
			}
			if e.blocks && !strings.HasPrefix(e.Text, "select ") { // that is the select after this one
				row.Text += " (blocks)"
			}
			row.Note = e.inFunction()
			caller := callerInMain(e.Stack)
			if caller.File == "" && len(e.Stack) > 1 && e.Weight >= Conflicting-nearly {
				caller = e.Stack[1]
			}
			if caller.File != "" && caller != from[e.Lane] {
				row.Note += ", from " + caller.String()
			}
			from[e.Lane] = caller
		}
		rows = append(rows, row)
	}
	return rows
}

// returnsAtOnce reports whether the call that the first entry starts returns before any other goroutine shows.
func returnsAtOnce(entries []entry) bool {
	for _, e := range entries[1:] {
		if e.Call != entries[0].Call || e.Role != StepRow {
			return e.Role == ReturnRow && e.Call == entries[0].Call
		}
	}
	return false
}

func (c *Call) shownMark() string {
	if c.Mark == Failed {
		return ""
	}
	return c.Mark
}

// switchText says why a goroutine stopped and where, briefly if the row before has said the rest.
func (e *entry) switchText(brief bool) string {
	text := e.Text + " at " + e.Stack[0].String()
	if e.Preempted {
		text = e.Text + " before " + e.Stack[0].String()
	}
	if brief {
		return text
	}
	return text + e.inFunction() + calledFrom(e.Stack)
}

// inFunction names the function of a step, to follow its place, unless its call or its lane does.
func (e *entry) inFunction() string {
	if name := e.Stack[0].Name(); name != "" && !e.inCallItself() {
		return " in " + name
	}
	return ""
}

// Fold replaces rows that only repeat those before them, as a ticker's or a spin
// loop's do, by a row that says so.
func Fold(rows []Row) []Row {
	var folded []Row
	for len(rows) > 0 {
		length, repeats := repetition(rows)
		if repeats == 0 || slices.ContainsFunc(rows[:length], func(r Row) bool { return r.Role == CallRow }) {
			folded, rows = append(folded, rows[0]), rows[1:]
			continue
		}
		again := Row{Role: ClockRow, Text: fmt.Sprintf("and the last %s %d times more", Count(length, "row"), repeats)}
		folded, rows = append(append(folded, rows[:length]...), again), rows[(repeats+1)*length:]
	}
	return folded
}

// repetition returns how many of the first rows come at least twice again, and how often, or zeros.
func repetition(rows []Row) (length, repeats int) {
	const maxLength = 16
	same := func(a, b Row) bool {
		a.Time, b.Time = 0, 0
		return a == b
	}
	for length = 1; length <= maxLength; length++ {
		repeats = 0
		for at := length; at+length <= len(rows); at += length {
			if !slices.EqualFunc(rows[:length], rows[at:at+length], same) {
				break
			}
			repeats++
		}
		if repeats >= 2 {
			return length, repeats
		}
	}
	return 0, 0
}

// RoundTime rounds a virtual time for showing.
func RoundTime(d time.Duration) time.Duration {
	if d < 10*time.Millisecond {
		return d.Round(time.Microsecond)
	}
	return d.Round(100 * time.Microsecond)
}
