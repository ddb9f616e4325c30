package ir

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Position is a place in a file. Line and Column count from 1, and are 0 if
// the whole file or line is meant.
type Position struct {
	File         string
	Line, Column int
}

// An Error is one fault in a specification.
type Error struct {
	Position
	Message string
}

func (e Error) Error() string {
	switch {
	case e.Line == 0:
		return e.File + ": " + e.Message
	case e.Column == 0:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

// Errors is every fault in a specification, in the order of their positions.
type Errors []Error

func (list Errors) Error() string {
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

const maxErrors = 200

type diagnostics struct{ errors Errors }

func (d *diagnostics) full() bool { return len(d.errors) >= maxErrors }

func (d *diagnostics) at(pos Position, format string, args ...any) {
	if d.full() {
		return
	}
	if e := (Error{pos, fmt.Sprintf(format, args...)}); !slices.Contains(d.errors, e) {
		d.errors = append(d.errors, e)
	}
}

func (d *diagnostics) errorf(n *node, format string, args ...any) { d.at(n.pos, format, args...) }

// unknown reports that name is not among the valid ones.
func (d *diagnostics) unknown(n *node, what, name string, valid []string) {
	if !d.full() {
		d.errorf(n, "%v", Unknown(what, name, valid))
	}
}

func (d *diagnostics) err() error {
	if len(d.errors) == 0 {
		return nil
	}
	slices.SortStableFunc(d.errors, func(a, b Error) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	if d.full() {
		return append(d.errors, Error{Position{File: d.errors[maxErrors-1].File}, "too many errors"})
	}
	return d.errors
}

// Unknown returns an error for a name that is not valid, with the nearest one
// that is.
func Unknown(what, name string, valid []string) error {
	const longest = 200
	if len(name) > longest {
		name = name[:longest] + "..."
	}
	if len(valid) == 0 {
		return fmt.Errorf("unknown %s %q; there is none here", what, name)
	}
	best, least := "", -1
	for _, v := range valid {
		// A name is often written without its domain.
		d := min(distance(name, v), distance(name, v[strings.LastIndexByte(v, '.')+1:])+1)
		if least < 0 || d < least {
			best, least = v, d
		}
	}
	if least > max(2, len(name)/2) {
		return fmt.Errorf("unknown %s %q; the nearest is %q", what, name, best)
	}
	return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, best)
}

// distance is the Levenshtein distance, ignoring case.
func distance(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
