package golden

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// maxDiffLines is how many changed lines a diff shows. Every changed query is
// named, however many there are.
const maxDiffLines = 60

// Diff compares two captures, and returns "" if they are the same. Otherwise it
// names each query that differs, says whether its plan, its rows or only their
// order changed, and lists the lines: "-" for baseline, "+" for current.
//
// It ignores what checkouts and editors do to a file: CRLF, a byte-order mark,
// blank lines and space at the end of a line. None of these is part of a value.
// It ignores the same around and between the lines of a statement.
func Diff(baseline, current string) string {
	if baseline == current {
		return ""
	}
	was, now := parse(baseline), parse(current)
	var r report
	if !slices.Equal(was.format, now.format) {
		// The other lines may mean something else, so they are not compared.
		r.change("the format of the baseline differs: update it, or use the release of unravel that wrote it",
			was.format, now.format)
		return r.String()
	}
	if !slices.Equal(was.header, now.header) {
		r.change("the name, seed or tables changed", was.header, now.header)
	}

	// A query may occur twice. Its occurrences pair up in order.
	unpaired := map[string][]int{}
	for i, s := range was.stanzas {
		unpaired[s.query] = append(unpaired[s.query], i)
	}
	paired := make([]bool, len(was.stanzas))
	var order []int
	for _, s := range now.stanzas {
		at := unpaired[s.query]
		if len(at) == 0 {
			r.change("new query: "+s.query, nil, s.lines)
			continue
		}
		unpaired[s.query], paired[at[0]], order = at[1:], true, append(order, at[0])
		if old := was.stanzas[at[0]]; !slices.Equal(old.lines, s.lines) {
			r.change(classify(old, s)+": "+s.query, old.lines, s.lines)
		}
	}
	for i, s := range was.stanzas {
		if !paired[i] {
			r.change("query removed: "+s.query, s.lines, nil)
		}
	}
	if !slices.IsSorted(order) {
		r.change("the order of the queries changed", was.queries(), now.queries())
	}
	return r.String()
}

// classify says how two stanzas of one query differ. Changed rows are usually
// a bug, while a changed plan alone is often intended.
func classify(was, now stanza) string {
	oldPlan, oldRows := was.split()
	newPlan, newRows := now.split()
	samePlan, sameRows := slices.Equal(oldPlan, newPlan), slices.Equal(oldRows, newRows)
	reordered := len(oldRows) == len(newRows) &&
		slices.Equal(slices.Sorted(slices.Values(oldRows)), slices.Sorted(slices.Values(newRows)))
	switch {
	case sameRows:
		return "plan changed, same rows"
	case reordered && samePlan:
		return "only the order of the rows changed"
	case reordered:
		return "plan and the order of the rows changed"
	case samePlan:
		return "rows changed, same plan"
	}
	return "plan and rows changed"
}

// A document is a capture cut into its parts. Any text is one, and parsing
// drops no line that holds something, so a damaged baseline shows as a change.
type document struct {
	format  []string // one line, in a whole capture
	header  []string
	stanzas []stanza
}

type stanza struct {
	query string
	lines []string // the plan, the heading of the rows, the rows
}

func parse(text string) document {
	var d document
	part := &d.header
	endsLine := func(r rune) bool { return r == '\n' || r == '\r' }
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), endsLine) {
		line = strings.TrimRight(line, " \t")
		switch {
		case strings.HasPrefix(line, queryPrefix):
			d.stanzas = append(d.stanzas, stanza{query: portableLine(line[len(queryPrefix):])})
			part = &d.stanzas[len(d.stanzas)-1].lines
		case strings.HasPrefix(line, formatPrefix):
			d.format = append(d.format, line)
		case strings.HasPrefix(line, tablePrefix):
			*part = append(*part, strings.TrimRight(tablePrefix+portableLine(line[len(tablePrefix):]), " "))
		case strings.HasPrefix(line, rowsPrefix):
			*part = append(*part, quotedName.ReplaceAllStringFunc(line, portableColumn))
		case line != "":
			*part = append(*part, line)
		}
	}
	return d
}

// portableLine returns the line of a statement as a capture writes it. A baseline
// may hold the statement as its file had it.
func portableLine(line string) string {
	if statement, err := strconv.Unquote(line); err == nil && line[0] == '"' {
		line = statement
	}
	return oneLine(lineEnd.ReplaceAllString(portable(line), "\n"))
}

// lineEnd matches the end of a line, with the space that an editor may trim. If that
// is part of a string, the rows show it.
var lineEnd = regexp.MustCompile(`[ \t\r]+\n`)

var quotedName = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// portableColumn does the same for the name of a column, which in SQLite may be the
// text of its expression.
func portableColumn(quoted string) string {
	name, err := strconv.Unquote(quoted)
	if err != nil {
		return quoted
	}
	return strconv.Quote(lineEnd.ReplaceAllString(name, "\n"))
}

func (d document) queries() []string {
	var queries []string
	for _, s := range d.stanzas {
		queries = append(queries, queryPrefix+s.query)
	}
	return queries
}

func (s stanza) split() (plan, rows []string) {
	n := 0
	for n < len(s.lines) && strings.HasPrefix(s.lines[n], planPrefix) {
		n++
	}
	return s.lines[:n], s.lines[n:]
}

// A report is a diff being written.
type report struct {
	strings.Builder
	shown int
}

func (r *report) change(title string, was, now []string) {
	fmt.Fprintln(r, title)
	omitted := 0
	list := func(sign string, lines []string) {
		n := min(len(lines), maxDiffLines-r.shown)
		for _, line := range lines[:n] {
			fmt.Fprintln(r, sign, oneLine(line))
		}
		r.shown += n
		omitted += len(lines) - n
	}
	for _, d := range lcs.DiffLines(was, now) {
		removed, added := was[d.Start:d.End], now[d.ReplStart:d.ReplEnd]
		// Of a block too long to show, both sides get their share.
		room := maxDiffLines - r.shown
		n := min(len(removed), max(room/2, room-len(added)))
		omitted += len(removed) - n
		list("-", removed[:n])
		list("+", added)
	}
	if omitted > 0 {
		fmt.Fprintf(r, "  (changed lines left out: %d)\n", omitted)
	}
}
