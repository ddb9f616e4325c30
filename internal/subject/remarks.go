package subject

import (
	"maps"
	"slices"
	"strings"
)

// Remarks are lines for the report of a pass that a program comes by only as it runs.
// Each is a heading with a set of items, such as the names of methods.
type Remarks map[string][]string

// Add puts an item under a heading, unless it is there.
func (r *Remarks) Add(heading, item string) {
	if *r == nil {
		*r = Remarks{}
	}
	items := (*r)[heading]
	if at, found := slices.BinarySearch(items, item); !found {
		(*r)[heading] = slices.Insert(items, at, item)
	}
}

// Merge adds all that other has.
func (r *Remarks) Merge(other Remarks) {
	for heading, items := range other {
		for _, item := range items {
			r.Add(heading, item)
		}
	}
}

// Lines returns a line for each heading, in order.
func (r Remarks) Lines() []string {
	var lines []string
	for _, heading := range slices.Sorted(maps.Keys(r)) {
		lines = append(lines, heading+": "+strings.Join(r[heading], ", "))
	}
	return lines
}
