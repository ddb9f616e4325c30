package subject

import (
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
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
	} else if f.judged {
		t.events, t.stacks = t.events[:x.history.events], t.stacks[:x.history.events]
	}
	tb := table{execution: x, trace: t, finding: f, open: map[sim.ID]int{}, columns: map[sim.ID]int{}, now: sim.Epoch}
	tb.out = &report.Failure{Kind: f.Kind, Message: f.Message, Calls: len(x.calls), Preemptions: t.preemptions}
	tb.build()
	tb.out.Details = slices.Concat(f.Details, tb.stacks(), f.Advice)
	if slices.ContainsFunc(t.events, func(e sim.Event) bool { return e.Kind == sim.Stall }) {
		tb.out.Details = append(tb.out.Details, "time passed while a goroutine was stalled, as on a loaded machine; explore.Stall sets how much may")
	}
	tb.out.Timeline = tb.timeline()
	return tb.out, nil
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
