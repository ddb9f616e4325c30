package ess

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// reads is what a runner remembers of views.
type reads struct {
	// reader is who reads since a read_as step. Empty is nobody.
	reader *string
	// tokenOwed says that the last command answered without a token.
	tokenOwed bool
	// rows are those that the view queried last returned.
	queried   string
	rows      []value.Value
	snapshots map[string]snapshot
}

// A snapshot is the rows of a view that had the subject's fields.
type snapshot struct {
	subject fields
	rows    []value.Value
}

func (r *runner) viewStep(st *suite.Step) error {
	switch st.Step {
	case "read_as":
		r.reader = &st.Actor
		return nil
	case "query_view":
		if r.tokenOwed {
			return violationf("%s answered without a Consistency token, so %s cannot be read as of that write",
				r.command, st.View)
		}
		return r.query(st, r.token, Deadline{attempts})
	case "eventually_view":
		return eventually(func(d Deadline) error {
			if err := r.query(st, "", d); err != nil {
				return err
			}
			return r.expectRows(st)
		})
	case "expect_halt":
		return r.expectHalt(st, r.token, Deadline{attempts})
	case "eventually_halt":
		return eventually(func(d Deadline) error { return r.expectHalt(st, "", d) })
	case "expect_view", "snapshot_view", "snapshot_subject", "snapshot_complete_subject", "expect_subject_absent",
		"expect_view_unchanged", "expect_subject_unchanged", "expect_complete_subject_unchanged":
		if r.queried != st.View {
			return fmt.Errorf("no query of %s comes before it", st.View)
		} else if st.Step == "expect_view" {
			return r.expectRows(st)
		}
		return r.snapshotStep(st)
	}
	return unimplemented(fmt.Sprintf("the step is %q", st.Step))
}

func (r *runner) viewRequest(st *suite.Step, token string, d Deadline) (ViewRequest, error) {
	params, err := r.resolveAll(st.Params)
	request := ViewRequest{View: st.View, Params: params.object().Map(), AtLeast: token, Correlation: r.correlation,
		Deadline: d}
	if r.reader != nil {
		request.Actor, request.Anonymous = *r.reader, *r.reader == ""
	}
	return request, err
}

func (r *runner) query(st *suite.Step, token string, d Deadline) error {
	request, err := r.viewRequest(st, token, d)
	if err != nil {
		return err
	}
	result, err := r.target.QueryView(request)
	if err != nil {
		return fmt.Errorf("%s: %w", st.View, err)
	}
	r.deniedActor = nil
	if result.NotGranted {
		r.deniedActor = &result.NotGrantedActor
	}
	if result.NotGranted && (r.next.Step != "expect_not_granted" || len(result.Rows) > 0) {
		return violationf("%s was refused as not granted, with %d rows", st.View, len(result.Rows))
	}
	var c converter
	r.queried, r.rows = st.View, nil
	for _, row := range result.Rows {
		r.rows = append(r.rows, c.value("a row", row))
	}
	return cmp.Or(c.err, asViolation(r.secrets.check("a row of "+st.View, value.OfList(r.rows))))
}

func (r *runner) expectRows(st *suite.Step) error {
	e := st.Expectation
	if e == nil {
		return errors.New("it has no expectation")
	}
	want, err := r.resolveAll(e.Fields)
	if err != nil {
		return err
	}
	shown := value.OfList(r.rows)
	switch n := len(r.rows); e.Expect {
	case "contains":
		if !slices.ContainsFunc(r.rows, want.within) {
			return violationf("%s has no row with %v; it shows %v", st.View, map[string]value.Value(want), shown)
		}
	case "excludes":
		if i := slices.IndexFunc(r.rows, want.within); i >= 0 {
			return violationf("%s shows %v, which does not belong in it", st.View, r.rows[i])
		}
	case "counts":
		if e.AtLeast == nil && e.AtMost == nil {
			return errors.New("it has no bound")
		} else if e.AtLeast != nil && n < *e.AtLeast {
			return violationf("%s has %d rows, but the specification gives at least %d: %v", st.View, n, *e.AtLeast,
				shown)
		} else if e.AtMost != nil && n > *e.AtMost {
			return violationf("%s has %d rows, but the specification gives at most %d: %v", st.View, n, *e.AtMost,
				shown)
		}
	case "satisfies":
		return r.expectSatisfied(st.View, e)
	case "ranked":
		return r.expectRanked(st.View, e.OrderBy)
	case "at":
		if e.Position == nil {
			return errors.New("it has no position")
		}
		i, ok := map[string]int{"first": 0, "last": n - 1, "nth": e.Position.Index}[e.Position.Row]
		if !ok {
			return unimplemented(fmt.Sprintf("the position is %q", e.Position.Row))
		} else if i < 0 || i >= n {
			return violationf("%s has only %d rows", st.View, n)
		}
		return errors.Join(r.expectRanked(st.View, e.OrderBy),
			want.differ(fmt.Sprintf("row %d of %s", i, st.View), r.rows[i]))
	default:
		return unimplemented(fmt.Sprintf("the expectation is %q", e.Expect))
	}
	return nil
}

func (r *runner) expectSatisfied(view string, e *suite.Expectation) error {
	p, err := ir.ParsePredicate(e.Predicate)
	if err != nil {
		return unimplemented(err.Error())
	}
	if len(r.rows) == 0 {
		return violationf("%s has no rows", view)
	}
	for _, row := range r.rows {
		if p.Eval(&ir.Env{Row: []value.Value{row}}) != ir.True {
			return violationf("%s shows %v, which does not satisfy %v", view, row, p)
		}
	}
	return nil
}

// expectRanked has no types, so it orders as instants whatever reads as one.
func (r *runner) expectRanked(view string, orderBy []string) error {
	for i := 1; i < len(r.rows); i++ {
		for _, key := range orderBy {
			name, direction, _ := strings.Cut(key, " ")
			a, b := at(r.rows[i-1], name), at(r.rows[i], name)
			order, ok := ir.Primitive(ir.Timestamp).Compare(a, b)
			if !ok {
				order, ok = value.Compare(a, b)
			}
			if direction == "desc" {
				order = -order
			}
			if order > 0 {
				return violationf("%s is not ordered by %s: %v comes before %v", view, key, a, b)
			} else if order < 0 || !ok && !value.Same(a, b) {
				break
			}
		}
	}
	return nil
}

func (r *runner) snapshotStep(st *suite.Step) error {
	key, whole := st.View, strings.Contains(st.Step, "_view")
	if !whole {
		key += " subject"
	}
	before, taken := r.snapshots[key]
	unchanged := strings.HasSuffix(st.Step, "_unchanged")
	now, err := snapshot{subject: before.subject}, error(nil)
	if !unchanged {
		now.subject, err = r.resolveAll(st.Subject)
	}
	now.rows = slices.DeleteFunc(slices.Clone(r.rows), func(row value.Value) bool { return !now.subject.within(row) })
	slices.SortFunc(now.rows, func(a, b value.Value) int { return strings.Compare(a.Key(), b.Key()) })
	switch {
	case err != nil:
		return err
	case unchanged && !taken:
		return fmt.Errorf("no snapshot of %s comes before it", st.View)
	case unchanged && !slices.EqualFunc(now.rows, before.rows, value.Same):
		return violationf("%s has changed from %v to %v", st.View, value.OfList(before.rows), value.OfList(now.rows))
	case st.Step == "expect_subject_absent":
		if len(now.rows) > 0 {
			return violationf("%s still shows %v", st.View, now.rows[0])
		}
		return nil
	case !whole && len(now.rows) != 1:
		return violationf("%s has %d rows with %v, not one", st.View, len(now.rows), now.subject.object())
	}
	r.snapshots[key] = now
	return nil
}

func (r *runner) expectHalt(st *suite.Step, token string, d Deadline) error {
	reader, errReader := optional[OrderedReader](r.target)
	q, err := r.viewRequest(st, token, d)
	if err := errors.Join(errReader, err); err != nil {
		return err
	}
	seen, err := reader.ScanView(ScanRequest{q.View, q.Params, st.After, q.AtLeast, q.Correlation, d, q.Actor,
		q.Anonymous})
	if err == nil && (!seen.Halted || seen.Produced != st.After) {
		return violationf("a reader of %s stopped after %d rows, and the source produced %d (halted: %t)", st.View,
			st.After, seen.Produced, seen.Halted)
	}
	return err
}
