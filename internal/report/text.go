package report

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	minWidth = 33
	maxWidth = 56 // a longer row runs on under the next column, which is empty there
	// Goroutines stand side by side if there are at most maxColumns, and no line is then longer
	// than maxLine. Otherwise their names go down the left.
	maxColumns = 4
	maxLine    = 120
)

// String writes the verdict, the cause, the interleaving and the details.
func (f *Failure) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", f.Kind, f.Message)
	for _, paragraph := range slices.Concat(f.causeParagraphs(), f.table(), f.Details) {
		b.WriteString("\n  " + strings.ReplaceAll(strings.TrimRight(paragraph, "\n"), "\n", "\n  ") + "\n")
	}
	return b.String()
}

func (f *Failure) causeParagraphs() (paragraphs []string) {
	for _, clause := range f.Cause {
		if last := len(paragraphs) - 1; clause.Aside && last >= 0 {
			paragraphs[last] += "\n  " + clause.Text
		} else {
			paragraphs = append(paragraphs, clause.Text+strings.ReplaceAll(listFrames(clause.Stack, 3), "\n", "\n  "))
		}
	}
	return paragraphs
}

// table returns the rows as one paragraph, or none. The time goes before them, if any passes.
func (f *Failure) table() []string {
	if len(f.Rows) == 0 {
		return nil
	}
	lines := f.sideBySide()
	tooLong := func(line string) bool { return width(line) > maxLine }
	if len(f.Columns) > maxColumns || len(f.Columns) > 1 && slices.ContainsFunc(lines, tooLong) {
		lines = f.labelled()
	}
	times, widest, last := make([]string, len(lines)), 0, time.Duration(-1)
	for i, row := range f.Rows {
		if row.hasColumn() && row.Time != last {
			at := len(lines) - len(f.Rows) + i
			times[at], last = row.Time.String(), row.Time
			widest = max(widest, width(times[at]))
		}
	}
	for i := range lines {
		if last > 0 {
			lines[i] = fmt.Sprintf("%*s  %s", widest, times[i], lines[i])
		}
	}
	return []string{strings.Join(lines, "\n")}
}

func width(text string) int { return utf8.RuneCountInString(text) }

// sideBySide returns a line for each row, after one that names the columns if there are several.
func (f *Failure) sideBySide() (lines []string) {
	widths := make([]int, max(len(f.Columns), 1))
	for i, name := range f.Columns {
		widths[i] = max(minWidth, width(name)+2)
	}
	for _, row := range f.Rows {
		row.Mark = ""
		if row.Role == CallRow || row.Role == StepRow {
			widths[row.Column] = max(widths[row.Column], min(width(row.cell())+2, maxWidth))
		}
	}
	indents := make([]int, len(widths))
	for i := 1; i < len(widths); i++ {
		indents[i] = indents[i-1] + widths[i-1]
	}
	if len(f.Columns) > 1 {
		var heading strings.Builder
		for i, name := range f.Columns {
			fmt.Fprintf(&heading, "%-*s", widths[i], name)
		}
		lines = append(lines, strings.TrimRight(heading.String(), " "))
	}
	for _, row := range f.Rows {
		switch row.Role {
		case RuleRow:
			lines = append(lines, strings.Repeat("-", indents[len(indents)-1]+12))
		case ClockRow:
			lines = append(lines, row.cell())
		default:
			lines = append(lines, strings.Repeat(" ", indents[row.Column])+row.cell())
		}
	}
	return lines
}

// labelled returns a line for each row, with the name of its goroutine where that changes.
func (f *Failure) labelled() (lines []string) {
	widest := 0
	for _, name := range f.Columns {
		widest = max(widest, width(name))
	}
	column := -1
	for _, row := range f.Rows {
		switch {
		case row.Role == RuleRow:
			lines, column = append(lines, strings.Repeat("-", widest+minWidth)), -1
		case row.Role == ClockRow:
			lines = append(lines, row.cell())
		case row.Column == column:
			lines = append(lines, fmt.Sprintf("%-*s  %s", widest, "", row.cell()))
		default:
			column = row.Column
			lines = append(lines, fmt.Sprintf("%-*s  %s", widest, f.Columns[column], row.cell()))
		}
	}
	return lines
}

func (r *Row) cell() string {
	text := r.Text
	switch r.Role {
	case StepRow:
		text = "  " + text
		if r.Place.File != "" {
			text += "   " + r.Place.String()
		}
	case SwitchRow:
		text = "  -- " + text + " --"
	case ClockRow:
		text = "~~ " + text + " ~~"
	}
	text += r.Note
	if r.Mark != "" {
		text += "   <- " + r.Mark
	}
	return text
}

// Count writes a number and a noun, which is given in the singular.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins items as in a sentence, with a word such as "or" before the last.
func List(items []string, word string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + word + " " + items[last]
	}
	return strings.Join(items, "")
}
