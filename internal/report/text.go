package report

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	minWidth = 33
	maxWidth = 56 // a longer row runs on under the next column, which is empty there
	// maxColumns is the most goroutines that stand side by side. Beyond it
	// each row is labelled instead.
	maxColumns = 4
)

// String writes the verdict, the interleaving and the details.
func (f *Failure) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n", f.Kind, f.Message)
	if len(f.Rows) > 0 {
		b.WriteString("\n")
		f.writeRows(&b)
	}
	for _, paragraph := range f.Details {
		b.WriteString("\n  " + strings.ReplaceAll(strings.TrimRight(paragraph, "\n"), "\n", "\n  ") + "\n")
	}
	return b.String()
}

func (f *Failure) writeRows(b *strings.Builder) {
	widths := make([]int, max(len(f.Columns), 1))
	for i, name := range f.Columns {
		widths[i] = max(minWidth, utf8.RuneCountInString(name)+2)
	}
	for _, row := range f.Rows {
		if row.Mark = ""; row.Role == CallRow || row.Role == StepRow {
			widths[row.Column] = max(widths[row.Column], min(utf8.RuneCountInString(row.cell())+2, maxWidth))
		}
	}
	indents := make([]int, len(widths))
	sideBySide := len(widths) <= maxColumns
	for i := 1; i < len(widths) && sideBySide; i++ {
		indents[i] = indents[i-1] + widths[i-1]
	}
	if len(f.Columns) > 1 && sideBySide {
		var header strings.Builder
		for i, name := range f.Columns {
			fmt.Fprintf(&header, "%-*s", widths[i], name)
		}
		b.WriteString("  " + strings.TrimRight(header.String(), " ") + "\n")
	}
	labelled := -1
	for _, row := range f.Rows {
		switch {
		case row.Role == RuleRow:
			b.WriteString("  " + strings.Repeat("-", indents[len(indents)-1]+12) + "\n")
		case row.Role == ClockRow:
			b.WriteString("  " + row.cell() + "\n")
		case sideBySide:
			b.WriteString("  " + strings.Repeat(" ", indents[row.Column]) + row.cell() + "\n")
		default:
			if row.Column != labelled {
				labelled = row.Column
				b.WriteString("  " + f.Columns[labelled] + ":\n")
			}
			b.WriteString("    " + row.cell() + "\n")
		}
	}
}

func (r Row) cell() string {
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
