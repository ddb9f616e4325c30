package shrink

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// The most calls of each kind that a report lists.
const (
	mostWithResults = 30
	mostWithout     = 15
)

func (r *reducer[S, I, O]) result() *Reduction[I, O] {
	out := &Reduction[I, O]{
		Calls: slices.Clone(r.apply(r.fates)), Origins: slices.Clone(r.origins), Minimal: r.minimal,
		culprit: r.culprit, anchor: r.anchor,
	}
	for k, c := range out.Calls {
		text := r.model.FormatInput(c.Input)
		switch {
		case r.fates[k] == forgotten:
			text += ", whatever came of it"
		case c.TimedOut:
			text += ", timed out"
		default:
			text = r.model.Format(c.Input, c.Output)
		}
		out.texts = append(out.texts, text)
	}
	return out
}

// String is Format with calls named by their index in the original history.
func (r *Reduction[I, O]) String() string {
	return r.Format(func(origin int) string { return fmt.Sprint("call ", origin) })
}

// Format lists the calls by their starts, each under the name that is given to
// its index in the original history. Of very many, it lists the latest.
func (r *Reduction[I, O]) Format(name func(origin int) string) string {
	var with, without []int
	for k, c := range r.Calls {
		if c.TimedOut {
			without = append(without, k)
		} else {
			with = append(with, k)
		}
	}
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	list := func(heading string, calls []int, most int) {
		fmt.Fprintln(table, heading)
		slices.SortStableFunc(calls, func(a, b int) int { return cmp.Compare(r.Calls[a].Start, r.Calls[b].Start) })
		left := 0
		for n, k := range calls {
			c, mark := &r.Calls[k], ""
			if r.Origins[k] == r.culprit {
				mark = "   <- no order explains this"
			} else if n < len(calls)-most {
				left++
				continue
			}
			span := fmt.Sprint(c.Start, "..")
			if !c.TimedOut {
				span += fmt.Sprint(c.End)
			}
			fmt.Fprintf(table, "  %s\tclient %d\t%s\t%s%s\n", name(r.Origins[k]), c.Client, span, r.texts[k], mark)
		}
		if left > 0 {
			fmt.Fprintf(table, "  and %d earlier\n", left)
		}
	}
	heading := fmt.Sprintf("these %d results cannot all be right:", len(with))
	if len(with) == 1 {
		heading = "this result cannot be right:"
	}
	list(heading, with, mostWithResults)
	if len(without) > 0 {
		list("even if each of these took effect at any time after its start, or never:", without, mostWithout)
	}
	if r.anchor != none {
		fmt.Fprintf(table, "(calls that ended before %s began are left out, since it overwrites what they did)\n",
			name(r.anchor))
	}
	if !r.Minimal {
		fmt.Fprintln(table, "(the reduction stopped early, so fewer results may be enough)")
	}
	table.Flush()
	return strings.TrimSuffix(b.String(), "\n")
}
