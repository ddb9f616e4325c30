package ess

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/ess/value"
)

func (r *runner) checkEvent(st *suite.Step, payload value.Value) error {
	want := fields{}
	for name, data := range st.Payload {
		t, err := suite.Term{Kind: "literal"}, error(nil)
		if st.Step == "expect_event_values" {
			err = suite.Strict(data, &t)
		} else {
			err = json.Unmarshal(data, &t.Value)
		}
		if err != nil {
			return unimplemented("the payload has " + err.Error())
		}
		want[name], err = r.resolve(t)
		if err != nil {
			return err
		}
	}
	if err := want.differ(st.Event, payload); err != nil {
		return err
	}
	return checkShape(st.Event, st.Shape, payload)
}

// claimOccurrence requires that a claim, and each like it since the last command,
// is met by an occurrence of its own.
func (r *runner) claimOccurrence(st *suite.Step) (err error) {
	r.claims = append(r.claims, st)
	claims := slices.DeleteFunc(slices.Clone(r.claims), func(c *suite.Step) bool {
		return c.Step != st.Step || c.Event != st.Event
	})
	events := slices.DeleteFunc(slices.Clone(r.last.Events), func(e interp.Event) bool { return e.Name != st.Event })
	if len(events) < len(claims) {
		return violationf("%s emitted %s %d times, but the specification gives at least %d", r.command, st.Event,
			len(events), len(claims))
	}
	unmet := interp.Unmatched(len(claims), len(events), func(i, j int) bool {
		differs := r.checkEvent(claims[i], events[j].Payload)
		if claims[i] == st && differs != nil {
			err = differs
		}
		return differs == nil
	})
	if unmet < 0 {
		return nil
	}
	return cmp.Or(err, violationf("no occurrence of %s is left for this claim", st.Event))
}

func (r *runner) deliver(st *suite.Step) error {
	payload, errPayload := r.resolveAll(st.PayloadValues)
	context, errContext := r.resolveAll(st.ContextValues)
	if err := errors.Join(errPayload, errContext); err != nil {
		return err
	}
	for name, data := range st.Payload {
		var v value.Value
		if err := json.Unmarshal(data, &v); err != nil {
			return unimplemented("the payload has " + err.Error())
		}
		payload[name] = v
	}
	maps.Copy(context, st.Context)
	r.token, r.tokenOwed = "", false
	r.seen = append(r.seen, interp.Event{Name: st.Event, Payload: payload.object()})
	r.lines = append(r.lines, fmt.Sprintf("deliver %s %v with the context %v", st.Event, payload.object(),
		context.object()))
	return deliverEvent(r.target, EventDeliveryRequest{st.Event, st.Authority, payload.object().Map(),
		context.object().Map(), r.correlation})
}

// observe returns the occurrences of an event in the target's log.
func (r *runner) observe(event string, d Deadline) ([]interp.Event, error) {
	observed, err := r.target.ObserveEvents(EventObservationRequest{event, r.correlation, d})
	if err != nil {
		return nil, fmt.Errorf("observing %s: %w", event, err)
	}
	var c converter
	events := slices.DeleteFunc(c.events(observed), func(e interp.Event) bool { return e.Name != event })
	if len(events) > 0 && !slices.ContainsFunc(r.seen, func(e interp.Event) bool { return e.Name == event }) {
		r.seen = append(r.seen, events[0])
	}
	for _, e := range events {
		if err := r.secrets.check(event, e.Payload); err != nil {
			return nil, asViolation(err)
		}
	}
	return events, c.err
}

func (r *runner) eventuallyEvent(st *suite.Step) error {
	return eventually(func(d Deadline) error {
		events, err := r.observe(st.Event, d)
		if err != nil {
			return err
		}
		err = violationf("%s was never published", st.Event)
		for i := 0; i < len(events) && err != nil; i++ {
			err = r.checkEvent(st, events[i].Payload)
		}
		return err
	})
}

// expectCount requires that a number reaches want and never passes it.
func expectCount(what string, want int, count func(Deadline) (int, error)) error {
	return throughout(func(d Deadline) error {
		n, err := count(d)
		if err == nil && (n > want || n < want && d.Attempts == 1) {
			return violationf("%s %d times, but the specification gives %d", what, n, want)
		}
		return err
	})
}

func (r *runner) expectPublications(st *suite.Step) error {
	return expectCount(st.Event+" was published", st.Count, func(d Deadline) (int, error) {
		events, err := r.observe(st.Event, d)
		return len(events), err
	})
}

func (r *runner) expectInvocations(st *suite.Step) error {
	want, err := r.resolveAll(st.Input)
	if err != nil {
		return err
	}
	var differs error
	count := func(d Deadline) (n int, err error) {
		inputs, err := observeInvocations(r.target,
			InvocationObservationRequest{st.Binding, st.Command, r.correlation, d})
		for _, input := range inputs {
			differs = want.differ("the input of "+st.Command, input)
			if differs == nil {
				n++
			}
		}
		return n, err
	}
	if st.Count > 0 || st.Step == "expect_no_invocation" {
		return expectCount(st.Binding+" invoked "+st.Command, st.Count, count)
	}
	return eventually(func(d Deadline) error {
		if n, err := count(d); n > 0 || err != nil {
			return err
		} else if differs != nil {
			return differs
		}
		return violationf("%s did not invoke %s", st.Binding, st.Command)
	})
}

// expectEveryInvocation requires an invocation of those selected, and that all of
// them have the same input.
func (r *runner) expectEveryInvocation(st *suite.Step) error {
	selecting, errSelecting := r.resolveAll(st.Selecting)
	want, errInput := r.resolveAll(st.Input)
	if err := errors.Join(errSelecting, errInput); err != nil {
		return err
	}
	return throughout(func(d Deadline) error {
		inputs, err := observeInvocations(r.target,
			InvocationObservationRequest{st.Binding, st.Command, r.correlation, d})
		inputs = slices.DeleteFunc(inputs, func(input value.Value) bool { return !selecting.within(input) })
		for _, input := range inputs {
			err = cmp.Or(err, want.differ("the input of "+st.Command, input))
		}
		if err == nil && len(inputs) == 0 && d.Attempts == 1 {
			return violationf("%s did not invoke %s", st.Binding, st.Command)
		}
		return err
	})
}

// count notes how often each event has occurred.
func (r *runner) count(events []string) error {
	r.counted = map[string]int{}
	for _, event := range events {
		observed, err := r.observe(event, Deadline{1})
		if err != nil {
			return err
		}
		r.counted[event] = len(observed)
	}
	return nil
}

// unpublished requires that no event has occurred since it was counted.
func (r *runner) unpublished(events []string) error {
	before := r.counted
	if err := r.count(events); err != nil {
		return err
	}
	for _, event := range events {
		if r.counted[event] > before[event] {
			return violationf("%s was published, although the command must not run", event)
		}
	}
	return nil
}
