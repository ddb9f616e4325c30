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

// A ClockReadingTarget says which clock a time in an event was read from, so
// that a scenario can compare two such times.
type ClockReadingTarget interface {
	ObserveClockReading(request ReadingObservationRequest) (ClockReadingEvidence, error)
}

// A ReadingObservationRequest asks for the evidence of one reading.
type ReadingObservationRequest struct {
	Reading     ReadingReference
	Correlation string
}

// A ReadingReference names a field of an occurrence of an event, counted from 0,
// and what the specification declares of it.
type ReadingReference struct {
	Event        string
	Occurrence   uint32
	Field        string
	DeclaredType string `json:"declared_type"`
	Contract     struct {
		Encoding string
		Origins  []struct{ Role, Offset string }
	}
}

// ClockReadingEvidence is what a target observed of a reading.
type ClockReadingEvidence struct {
	// Correlation is the request's, and Occurrence is "Event#Occurrence.Field".
	Correlation, Occurrence string
	// Two readings can be compared only if these two are the same.
	ProcessInstance, Epoch string
	// Origin is one of the contract's roles.
	Origin, Formatter string
	// OffsetMinutes is that of the formatter, where the text does not say.
	OffsetMinutes *int16
}

func (r *runner) expectReadingOrder(st *suite.Step) error {
	want, ok := map[string]int{"before": -1, "equal": 0, "after": 1}[st.Order]
	if !ok {
		return unknown(fmt.Sprintf("the order is %q", st.Order))
	}
	left, a, errLeft := r.reading(st.Left)
	right, b, errRight := r.reading(st.Right)
	switch err := errors.Join(errLeft, errRight); {
	case err != nil:
		return err
	case a.ProcessInstance != b.ProcessInstance || a.Epoch != b.Epoch:
		return fmt.Errorf("%w: the readings come from different clocks", ErrUnsupported)
	case left.Compare(right) != want:
		return violationf("%s is %v and %s is %v, but the specification gives the order %q", a.Occurrence, left, b.Occurrence, right, st.Order)
	}
	return nil
}

func (r *runner) reading(data []byte) (t time.Time, evidence ClockReadingEvidence, err error) {
	var ref ReadingReference
	if err := suite.Strict(data, &ref); err != nil {
		return t, evidence, unknown("a reading has " + err.Error())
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
		return t, unknown(fmt.Sprintf("a reading has the encoding %q", encoding))
	}
	if !ok {
		return t, violationf("%v is not a reading in %s", v, encoding)
	}
	return t.UTC(), nil
}
