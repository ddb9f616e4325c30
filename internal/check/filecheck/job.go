package filecheck

import (
	"context"
	"errors"
	"fmt"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
	"github.com/unravel-go/unravel/shrink"
)

// A job is a history with its model, whatever their types. It fills in the
// result of a report, and all that there is to say of a violation.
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
		if errors.Is(err, linearize.ErrDisputed) { // which is no fault of the file
			result.Cause, err = err, nil
		}
		if err != nil {
			return err
		}
		r.result, r.Notes = result, append(r.Notes, notes...)
		r.timeline = timelineOf(r, m, h, v, place)
		if v == nil {
			if result.Verdict == linearize.Illegal {
				r.Notes = append(r.Notes, fmt.Sprintf("the first call at fault was not found: %v", result.Cause))
			}
			return nil
		}

		reduction, err := shrink.History(ctx, m, h, v)
		if err != nil {
			return err
		}
		r.Violation = &Violation{
			Call: describe(v.Call, &h[v.Call]), Allowed: []string{}, AllowedPartial: v.Partial, Confirmed: v.Confirmed,
		}
		for _, out := range v.Allowed {
			r.Violation.Allowed = append(r.Violation.Allowed, m.Format(h[v.Call].Input, out))
		}
		for k, i := range reduction.Origins {
			r.Violation.Reduced = append(r.Violation.Reduced, describe(i, &reduction.Calls[k]))
		}
		if !v.Confirmed {
			r.Notes = append(r.Notes, "this violation was too hard for porcupine to confirm")
		}
		listing := reduction.Format(func(i int) string { return place(i).String() })
		r.text = fmt.Sprintf("\n%v: %v\n%s", place(v.Call), v, listing)
		return nil
	}
}

// countCalls has the result of r count the calls of h, where it came of a part or another form of h.
func countCalls[I, O any](r *Report, h linearize.History[I, O]) {
	r.result.Completed, r.result.TimedOut = len(h), 0
	for i := range h {
		if h[i].TimedOut {
			r.result.Completed--
			r.result.TimedOut++
		}
	}
}
