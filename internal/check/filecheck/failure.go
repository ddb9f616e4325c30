package filecheck

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/order"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// mostEvidence is the most results that are worth pointing out. A reduction that
// leaves more has run out of time.
const mostEvidence = 500

// Failure describes a history that is not linearizable, with every call in it. It
// is nil for any other verdict.
func (r *Report) Failure(ctx context.Context) *report.Failure {
	if r.Verdict != NotLinearizable {
		return nil
	}
	f := &report.Failure{
		Kind: report.NotLinearizable, Message: "no order of these calls explains their results",
		Details: r.Notes, Timeline: r.timeline(ctx), Calls: r.Completed + r.TimedOut,
	}
	if v := r.Violation; v != nil {
		f.Message = fmt.Sprintf("no order explains %s (%v)", v.Text, v.Place)
		if v.AllowedPartial && len(v.Allowed) > 0 {
			f.Details = append(slices.Clip(f.Details), "the model may allow more results than are listed")
		}
	}
	return f
}

// timelineOf puts off the work of a timeline until one is wanted. The violation
// may be nil.
func timelineOf[S, I, O any](
	r *Report, m model.Model[S, I, O], h linearize.History[I, O], v *linearize.Violation[O], place func(int) Place,
) func(context.Context) *report.Timeline {
	return func(ctx context.Context) *report.Timeline {
		t := &report.Timeline{Calls: make([]report.Call, len(h))}
		lanes := map[int]int{}
		for i := range h {
			lanes[h[i].Client] = 0
		}
		for lane, client := range slices.Sorted(maps.Keys(lanes)) {
			lanes[client], t.Lanes = lane, append(t.Lanes, fmt.Sprint("client ", client))
		}
		type identity struct {
			Place
			client     int
			start, end int64
		}
		evidence, supports := map[identity]bool{}, map[identity]bool{}
		if v != nil {
			for _, c := range r.Violation.Reduced {
				if c.End != nil {
					evidence[identity{c.Place, c.Client, c.Start, *c.End}] = true
				} else {
					supports[identity{Place: c.Place, client: c.Client, start: c.Start}] = true
				}
			}
		}
		if len(evidence) > mostEvidence {
			clear(evidence)
		}
		for i, c := range h {
			call := report.Call{
				Lane: lanes[c.Client], Start: c.Start, End: c.Start, Open: c.TimedOut, Origin: place(i).String(),
			}
			if c.TimedOut {
				call.Text = m.FormatInput(c.Input)
			} else {
				call.Text, call.End = m.Format(c.Input, c.Output), c.End
				call.Evidence = evidence[identity{place(i), c.Client, c.Start, c.End}]
			}
			call.Supports = len(evidence) > 0 && supports[identity{Place: place(i), client: c.Client, start: c.Start}]
			t.Calls[i] = call
		}
		if v != nil {
			t.Calls[v.Call].Mark, t.Account = "no order explains this", order.Account(ctx, m, h, v)
		}
		return t
	}
}
