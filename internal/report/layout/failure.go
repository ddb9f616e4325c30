// Package layout turns what a runner saw of an execution into the report of its failure: the rows of
// the text, and the timeline of the page.
package layout

import (
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
)

// An Execution is all that a report is made from.
type Execution struct {
	Finding *run.Finding
	Result  *run.Result
	// Function says that it is a function, which is then the only call.
	Function bool
	// Calls is indexed by number. Lane 0 is the prefix, and lane Suffix the last.
	Calls  []Call
	Suffix int
	// Cleanup is where the clean-up began, if it did and has a row.
	Cleanup sim.Mark
	// Until, if not 0, is the position after which nothing bears on the finding.
	Until int
	// Account is the model's side of a history that is not linearizable.
	Account report.Account
	// Private is as in report.Timeline.
	Private bool
}

// A Call is one call of a scenario.
type Call struct {
	Lane int
	// Text has its arguments, and Result its result too.
	Text, Result string
	// Sleep says that it only lets time pass, and Fill that it is many calls in a row.
	Sleep, Fill bool
	// Start and End are stamps, or 0 if it did not start or return.
	Start, End int64
	G          sim.ID
	// StartEvent and EndEvent are positions among the events.
	StartEvent, EndEvent int
}

func (c *Call) pending() bool { return c.Start != 0 && c.End == 0 }

func (c *Call) overlaps(other *Call) bool {
	precedes := func(a, b *Call) bool { return a.End != 0 && a.End < b.Start }
	return c.Start != 0 && other.Start != 0 && !precedes(c, other) && !precedes(other, c)
}

// Failure lays an execution out.
func Failure(x *Execution) *report.Failure {
	t := newTrace(x)
	f := x.Finding
	tb := table{x: x, trace: t, open: map[sim.ID]int{}, columns: map[sim.ID]int{}, now: t.start}
	tb.out = &report.Failure{Kind: f.Kind, Message: f.Message, Calls: len(x.Calls), Preemptions: x.Result.Preemptions}
	tb.build()
	tb.out.Details = slices.Concat(f.Details, tb.stacks(), f.Advice)
	if f.Kind != report.DataRace && slices.ContainsFunc(t.events, func(e sim.Event) bool { return e.Kind == sim.Stall }) {
		tb.out.Details = append(tb.out.Details,
			"time passed while a goroutine was stalled, as on a loaded machine; explore.Stall sets how much may")
	}
	if x.Result.Unsimulated != "" {
		tb.out.Details = append(tb.out.Details, x.Result.Unsimulated)
	}
	tb.out.Timeline = tb.timeline()
	return tb.out
}

// stacks says where each goroutine that remains is stuck.
func (tb *table) stacks() (paragraphs []string) {
	remaining := tb.x.Finding.Remaining
	for i, g := range remaining {
		if i == maxStacks {
			return append(paragraphs, fmt.Sprintf("and %d more", len(remaining)-i))
		}
		who := "a goroutine"
		if column, ok := tb.columns[g.ID]; ok {
			who = tb.out.Columns[column]
		}
		for _, c := range tb.x.Calls {
			if c.pending() && c.G == g.ID && !tb.x.Function {
				who = c.Text
			}
		}
		if origin := report.Resolve([]uintptr{g.Origin}); !g.Ours && len(origin.User) > 0 && !origin.Library {
			who += ", started at " + origin.Top().String() + ","
		}
		state := "is still running"
		if g.Reason != "" {
			state = "waits in " + g.Reason
		}
		paragraphs = append(paragraphs, who+" "+state+report.Resolve(g.Stack).String())
	}
	return paragraphs
}
