package ess

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A runner runs the steps of one scenario of a suite. It needs no specification.
type runner struct {
	target      Target
	correlation string
	now         time.Time
	next        *suite.Step
	// setsOfEvents says that each claim of an event needs an occurrence of its own.
	setsOfEvents bool

	fixtures  fixtures
	secrets   secrets
	instances map[string]value.Value
	// seen holds the events of the whole scenario, and counted how often some
	// had occurred before a command that must not add to them.
	seen    []interp.Event
	counted map[string]int
	lines   []string

	// These are of the last command.
	command     string
	last        *interp.Answer
	token       string
	deniedActor *string
	awaited     value.Value
	// oneTime names the fields in which it may issue a one-time value.
	oneTime []string
	// claims are the steps that have claimed one of its events.
	claims []*suite.Step
	// earlier is the first response to the same command and input, if this is not it.
	// responses holds all those.
	earlier   value.Value
	responses map[string]value.Value

	reads
}

func newRunner(target Target, correlation string) *runner {
	return &runner{
		target: target, correlation: correlation, now: time.Now().Truncate(time.Second),
		instances: map[string]value.Value{}, responses: map[string]value.Value{},
		reads: reads{snapshots: map[string]snapshot{}},
	}
}

func (r *runner) trace() string {
	if len(r.lines) == 0 {
		return ""
	}
	return "\nafter:\n  " + strings.Join(r.lines, "\n  ")
}

func (r *runner) step(st *suite.Step) error {
	switch st.Step {
	case "execute_command", "execute_command_without_input":
		return r.execute(st)
	case "configure_external_outcome":
		return r.configure(st)
	case "redeliver_event":
		return r.target.RedeliverEvent(RedeliveryRequest{st.Event, r.correlation})
	case "deliver_event":
		return r.deliver(st)
	case "resolve_fixtures":
		return r.fixtures.err
	case "establish_entity":
		return r.establish(st)
	case "await_outcome", "expect_not_issued":
		return r.await(st)
	case "expect_not_granted":
		return r.expectNotGranted(st)
	case "expect_outcome", "expect_error", "expect_no_error", "expect_event", "expect_event_values", "expect_no_event",
		"expect_no_events", "capture_instance":
		if r.last == nil {
			return errors.New("no command comes before it")
		}
		return r.expectOfCommand(st)
	case "expect_direct_response", "expect_response_payload", "expect_same_response":
		if r.last == nil {
			return errors.New("no command comes before it")
		}
		return r.expectOfResponse(st)
	case "expect_undisclosed":
		return r.expectUndisclosed(st.Unpublished)
	case "expect_every_invocation":
		return r.expectEveryInvocation(st)
	case "eventually_event":
		return r.eventuallyEvent(st)
	case "expect_no_publication", "expect_publication_count":
		return r.expectPublications(st)
	case "expect_invocation", "expect_no_invocation":
		return r.expectInvocations(st)
	case "check_periodic":
		return r.checkPeriodic(st)
	case "expect_reading_order":
		return r.expectReadingOrder(st)
	case "mark_instant", "expect_not_before", "expect_within", "expect_quiet":
		return r.clockStep(st)
	}
	return r.viewStep(st)
}

// eventually asks until check returns nil or something other than a violation.
func eventually(check func(Deadline) error) (err error) {
	for left := attempts; left > 0; left-- {
		err = check(Deadline{left})
		if statusOf(err) != failed {
			break
		}
		runtime.Gosched()
	}
	return err
}

// throughout asks as often as eventually may, or until check returns an error.
func throughout(check func(Deadline) error) (err error) {
	for left := attempts; left > 0 && err == nil; left-- {
		err = check(Deadline{left})
		runtime.Gosched()
	}
	return err
}

func (r *runner) execute(st *suite.Step) error {
	input, err := r.resolveAll(st.Input)
	if err == nil && r.next.Step == "expect_not_granted" {
		err = r.count(r.next.Unpublished)
	}
	if err != nil {
		return err
	}
	var result CommandResult
	r.oneTime = st.OneTime
	if st.Step == "execute_command" {
		result, err = r.target.ExecuteCommand(CommandRequest{st.Command, st.Actor, mapOrNil(st.Caller),
			input.object().Map(), r.correlation})
	} else {
		result, err = executeWithoutInput(r.target,
			AbsentInputRequest{st.Command, st.Actor, mapOrNil(st.Caller), r.correlation})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", st.Command, err)
	}
	return r.took(st.Command, input.object(), result)
}

// took makes result that of the last command.
func (r *runner) took(command string, input value.Value, result CommandResult) (err error) {
	r.last, err = commandAnswer(result)
	if err != nil {
		return violation(err.Error())
	}
	r.command, r.deniedActor, r.seen = command, nil, append(r.seen, r.last.Events...)
	outcome := result.Outcome
	if result.NotGranted {
		r.deniedActor, outcome = &result.NotGrantedActor, "not granted"
	}
	// Nothing ran if there was no grant, so the token from before still serves.
	if !result.NotGranted || result.Consistency != "" {
		r.token, r.tokenOwed = result.Consistency, result.Consistency == ""
	}
	request := fmt.Sprintf("%s %v", command, input)
	r.lines, r.claims, r.earlier = append(r.lines, request+" = "+outcome), nil, r.responses[request]
	if r.earlier.IsAbsent() {
		r.responses[request] = r.last.Response
	}
	r.secrets.send(input)
	return asViolation(r.secrets.checkAnswer(r.last, r.oneTime))
}

func (r *runner) configure(st *suite.Step) error {
	if st.Force == nil {
		return errors.New("it names no outcome")
	}
	control := ExternalOutcomeControl{st.Force.Command, st.Force.Outcome, r.correlation}
	if st.Times == 0 {
		return r.target.ConfigureExternalOutcome(control)
	}
	t, err := optional[RepeatedOutcomeTarget](r.target)
	if err != nil {
		return err
	}
	return t.ConfigureExternalOutcomeRepeatedly(control, st.Times)
}

func (r *runner) bind(st *suite.Step, v value.Value) error {
	var name string
	err := json.Unmarshal(st.Instance, &name)
	r.instances[name] = v
	return err
}

func (r *runner) establish(st *suite.Step) error {
	t, err := optional[EntitySetupTarget](r.target)
	if err != nil {
		return err
	}
	r.token, r.tokenOwed, r.queried = "", false, ""
	request := EntitySetupRequest{st.Entity, st.Identity.Go(), fields(st.Fields).object().Map(), st.State,
		r.correlation}
	return errors.Join(t.EstablishEntity(request), r.bind(st, st.Identity))
}

func (r *runner) expectOfCommand(st *suite.Step) error {
	got := r.last
	i := slices.IndexFunc(got.Events, func(e interp.Event) bool { return e.Name == st.Event })
	switch st.Step {
	case "expect_outcome":
		if st.Outcome == nil {
			return errors.New("it names no outcome")
		} else if got.NotGranted {
			return violationf("%s was refused as not granted, but the specification gives %q", r.command,
				st.Outcome.Outcome)
		} else if got.Outcome != st.Outcome.Outcome {
			return violationf("%s answered %q, but the specification gives %q", r.command, got.Outcome,
				st.Outcome.Outcome)
		}
	case "expect_error", "expect_no_error":
		if got.Error != st.Error {
			return violationf("%s has the error %q, but the specification gives %q", r.command, got.Error, st.Error)
		}
		return fields(st.Fields).differ(st.Error, got.ErrorPayload)
	case "expect_no_event", "expect_no_events":
		if i >= 0 || st.Step == "expect_no_events" && len(got.Events) > 0 {
			return violationf("%s emitted %s, which this outcome does not", r.command, got.Events[max(i, 0)].Name)
		}
	default:
		if i < 0 {
			return violationf("%s did not emit %s", r.command, st.Event)
		}
		payload := got.Events[i].Payload
		if st.Step != "capture_instance" && r.setsOfEvents {
			return r.claimOccurrence(st)
		} else if st.Step != "capture_instance" {
			return r.checkEvent(st, payload)
		} else if at(payload, st.Field).IsAbsent() {
			return violationf("%s does not carry %s", st.Event, st.Field)
		}
		return r.bind(st, at(payload, st.Field))
	}
	return nil
}

func (r *runner) expectNotGranted(st *suite.Step) error {
	switch {
	case r.deniedActor == nil:
		return violationf("%q has no grant, and was not refused", st.Actor)
	case *r.deniedActor != st.Actor:
		return violationf("the refusal names %q, but the actor was %q", *r.deniedActor, st.Actor)
	case r.last != nil && r.last.NotGranted && (len(r.last.Events) > 0 || r.last.Outcome != ""):
		return violationf("%s was refused as not granted, and yet has an outcome or events", r.command)
	}
	return r.unpublished(st.Unpublished)
}
