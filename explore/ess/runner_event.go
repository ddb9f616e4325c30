package ess

import (
	"encoding/json"
	"errors"
	"fmt"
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
		if want[name], err = r.resolve(t); err != nil {
			return err
		}
	}
	if err := want.differ(st.Event, payload); err != nil {
		return err
	}
	return checkShape(st.Event, st.Shape, payload)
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
		invocations, err := r.target.ObserveInvocations(InvocationObservationRequest{st.Binding, st.Command, r.correlation, d})
		var c converter
		for _, inv := range invocations {
			if inv.Command != st.Command {
				continue
			}
			if differs = want.differ("the input of "+st.Command, c.object("an input", inv.Input)); differs == nil {
				n++
			}
		}
		return n, errors.Join(err, c.err)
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
