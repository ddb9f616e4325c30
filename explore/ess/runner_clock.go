package ess

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/ess/value"
)

func (r *runner) clockStep(st *suite.Step) error {
	clock, err := optional[Clock](r.target)
	if err != nil {
		return err
	}
	request := ElapsedRequest{st.Instant, st.Elapsed, st.Event, r.correlation}
	switch st.Step {
	case "mark_instant":
		return clock.MarkInstant(InstantMark{st.Instant, r.correlation})
	case "expect_within":
		request.Hold = 0
	}
	seen, err := clock.ObserveElapsed(request)
	switch bound := int64(st.Elapsed) * 1000; {
	case err != nil:
		return err
	case st.Step == "expect_within" && seen.ElapsedMillis > bound, st.Step != "expect_within" &&
		seen.ElapsedMillis < bound:
		return violationf("%d ms have passed since %s, and the bound is %d s", seen.ElapsedMillis, st.Instant,
			st.Elapsed)
	case st.Step == "expect_quiet" && seen.Published > 0:
		return violationf("%s was published within %d s of %s", st.Event, st.Elapsed, st.Instant)
	}
	return nil
}

func (r *runner) expectReadingOrder(st *suite.Step) error {
	want, ok := map[string]int{"before": -1, "equal": 0, "after": 1}[st.Order]
	if !ok {
		return unimplemented(fmt.Sprintf("the order is %q", st.Order))
	}
	left, a, errLeft := r.reading(st.Left)
	right, b, errRight := r.reading(st.Right)
	switch err := errors.Join(errLeft, errRight); {
	case err != nil:
		return err
	case a.ProcessInstance != b.ProcessInstance || a.Epoch != b.Epoch:
		return fmt.Errorf("%w: the readings come from different clocks", ErrUnsupported)
	case left.Compare(right) != want:
		return violationf("%s is %v and %s is %v, but the specification gives the order %q", a.Occurrence, left,
			b.Occurrence, right, st.Order)
	}
	return nil
}

func (r *runner) reading(data []byte) (t time.Time, evidence ClockReadingEvidence, err error) {
	var ref ReadingReference
	if err := suite.Strict(data, &ref); err != nil {
		return t, evidence, unimplemented("a reading has " + err.Error())
	}
	target, err := optional[ClockReadingTarget](r.target)
	if err != nil {
		return t, evidence, err
	}
	name := fmt.Sprintf("%s#%d.%s", ref.Event, ref.Occurrence, ref.Field)
	events := slices.DeleteFunc(slices.Clone(r.seen), func(e interp.Event) bool { return e.Name != ref.Event })
	if int64(ref.Occurrence) >= int64(len(events)) {
		return t, evidence, violationf("%s has not been emitted", name)
	}
	encoding, origins := ref.Contract.Encoding, slices.Clone(ref.Contract.Origins)
	switch evidence, err = target.ObserveClockReading(ReadingObservationRequest{ref, r.correlation}); {
	case err != nil:
	case evidence.Correlation != r.correlation || evidence.Occurrence != name:
		err = violationf("the evidence is of %q in %q, not of %q", evidence.Occurrence, evidence.Correlation, name)
	case evidence.ProcessInstance == "" || evidence.Epoch == "" || evidence.Origin == "unknown":
		err = fmt.Errorf("%w: the clock of %s is not known", ErrUnsupported, name)
	case !slices.ContainsFunc(origins, func(o struct{ Role, Offset string }) bool { return o.Role == evidence.Origin }):
		err = violationf("%s comes from %q, which its contract does not allow", name, evidence.Origin)
	default:
		t, err = decodeReading(encoding, events[ref.Occurrence].Payload.Get(ref.Field), evidence.OffsetMinutes)
	}
	return t, evidence, err
}

func decodeReading(encoding string, v value.Value, offset *int16) (time.Time, error) {
	t, ok := v.Instant()
	switch encoding {
	case "unix_seconds":
		seconds, whole := v.Int()
		t, ok = time.Unix(seconds, 0), whole
	case "local_date_time_millis_literal_z":
		// The Z is only a letter: the time is local to the formatter.
		if offset == nil {
			return t, fmt.Errorf("%w: the offset of the formatter is not known", ErrUnsupported)
		}
		t, ok = t.Add(-time.Duration(*offset)*time.Minute), ok && strings.HasSuffix(v.Text(), "Z")
	case "offset_date_time_text":
	default:
		return t, unimplemented(fmt.Sprintf("a reading has the encoding %q", encoding))
	}
	if !ok {
		return t, violationf("%v is not a reading in %s", v, encoding)
	}
	return t.UTC(), nil
}
