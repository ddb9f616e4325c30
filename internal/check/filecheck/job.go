package filecheck

import (
	"context"
	"fmt"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
	"github.com/unravel-go/unravel/shrink"
)

// A job is a history with its model, whatever their types.
type job func(ctx context.Context, r *Report, opts []linearize.Option) error

func newJob[S, I, O any](m model.Model[S, I, O], h linearize.History[I, O], place func(int) Place, notes []string) job {
	describe := func(i int, c *linearize.Call[I, O]) Call {
		if c.TimedOut {
			return Call{Place: place(i), Client: c.Client, Text: m.FormatInput(c.Input), Start: c.Start}
		}
		return Call{Place: place(i), Client: c.Client, Text: m.Format(c.Input, c.Output), Start: c.Start, End: &c.End}
	}
	return func(ctx context.Context, r *Report, opts []linearize.Option) error {
		result, v, err := linearize.Explain(ctx, m, h, opts...)
		if err != nil {
			return err
		}
		r.Completed, r.TimedOut, r.Notes, r.text = result.Completed, result.TimedOut, notes, result.String()
		r.timeline = timelineOf(r, m, h, v, place)
		switch {
		case result.Verdict == linearize.Unknown:
			r.Verdict, r.Cause = Unknown, result.Cause.Error()
		case result.Verdict == linearize.Illegal:
			r.Verdict = NotLinearizable
		case result.Completed == 0:
			r.Verdict = Empty
		default:
			r.Verdict = Linearizable
		}
		if v == nil {
			if r.Verdict == NotLinearizable {
				r.Notes = append(r.Notes, fmt.Sprintf("the first call at fault was not found: %v", result.Cause))
			}
			return nil
		}

		reduction, err := shrink.History(ctx, m, h, v)
		if err != nil {
			return err
		}
		r.Violation = &Violation{Call: describe(v.Call, &h[v.Call]), Allowed: []string{}, AllowedPartial: v.Partial}
		for _, out := range v.Allowed {
			r.Violation.Allowed = append(r.Violation.Allowed, m.Format(h[v.Call].Input, out))
		}
		for k, i := range reduction.Origins {
			r.Violation.Reduced = append(r.Violation.Reduced, describe(i, &reduction.Calls[k]))
		}
		r.text += fmt.Sprintf("\n%v: %v\n%s", place(v.Call), v, reduction.Format(func(i int) string { return place(i).String() }))
		return nil
	}
}
