package ess

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// attempts is how often ESS asks for something that comes eventually.
const attempts = 50

// A runner runs the steps of one scenario of a suite. It needs no specification.
type runner struct {
	target      Target
	correlation string
	now         time.Time
	next        *suite.Step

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

	reads
}

func newRunner(target Target, correlation string) *runner {
	return &runner{
		target: target, correlation: correlation, now: time.Now().Truncate(time.Second), instances: map[string]value.Value{},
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
	case "establish_entity":
		return r.establish(st)
	case "await_outcome", "expect_not_issued":
		return r.await(st)
	case "expect_not_granted":
		return r.expectNotGranted(st)
	case "expect_outcome", "expect_error", "expect_no_error", "expect_event", "expect_event_values", "expect_no_event", "expect_no_events", "capture_instance":
		if r.last == nil {
			return errors.New("no command comes before it")
		}
		return r.expectOfCommand(st)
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
		if err = check(Deadline{left}); statusOf(err) != failed {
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

func (r *runner) resolve(t suite.Term) (value.Value, error) {
	switch t.Kind {
	case "literal":
		if t.Value == nil {
			return value.Value{}, nil
		}
		return *t.Value, nil
	case "instance":
		if v, ok := r.instances[t.Instance]; ok {
			return v, nil
		}
		return value.Value{}, fmt.Errorf("no step has named the instance %q", t.Instance)
	case "observed":
		if i := slices.IndexFunc(r.seen, func(e interp.Event) bool { return e.Name == t.Event }); i >= 0 {
			return at(r.seen[i].Payload, t.Field), nil
		}
		return value.Value{}, violationf("%s has not been emitted", t.Event)
	case "awaited":
		return at(r.awaited, t.Field), nil
	case "now_offset":
		if t.Seconds == nil {
			return value.OfTime(r.now), nil
		}
		return value.OfTime(r.now.Add(time.Duration(*t.Seconds) * time.Second)), nil
	case "members":
		f, err := r.resolveAll(t.Members)
		return f.object(), err
	case "list":
		items := make([]value.Value, len(t.Items))
		for i, item := range t.Items {
			var err error
			if items[i], err = r.resolve(item); err != nil {
				return value.Value{}, err
			}
		}
		return value.OfList(items), nil
	}
	return value.Value{}, unknown(fmt.Sprintf("a value has the kind %q", t.Kind))
}

func (r *runner) resolveAll(terms map[string]suite.Term) (fields, error) {
	resolved := fields{}
	for name, t := range terms {
		var err error
		if resolved[name], err = r.resolve(t); err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

// fields are values by name or dotted path. Unlike in an object, one may be absent.
type fields map[string]value.Value

func (f fields) object() value.Value {
	var members []value.Member
	for name, v := range f {
		members = append(members, value.Member{Key: name, Value: v})
	}
	return value.OfObject(members)
}

// differ says where an object lacks the fields, or returns nil.
func (f fields) differ(what string, object value.Value) error {
	for _, path := range slices.Sorted(maps.Keys(f)) {
		if got := at(object, path); !value.Same(got, f[path]) && !ir.Primitive(ir.Timestamp).Agrees(f[path], got) {
			return violationf("%s has %s = %v, but the specification gives %v", what, path, got, f[path])
		}
	}
	return nil
}

func (f fields) within(object value.Value) bool { return f.differ("", object) == nil }

func at(v value.Value, path string) value.Value {
	for part := range strings.SplitSeq(path, ".") {
		v = v.Get(part)
	}
	return v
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
	if st.Step == "execute_command" {
		result, err = r.target.ExecuteCommand(CommandRequest{st.Command, st.Actor, mapOrNil(st.Caller), input.object().Map(), r.correlation})
	} else {
		result, err = executeWithoutInput(r.target, AbsentInputRequest{st.Command, st.Actor, mapOrNil(st.Caller), r.correlation})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", st.Command, err)
	}
	return r.took(st.Command, input.object(), result)
}

func executeWithoutInput(target Target, request AbsentInputRequest) (CommandResult, error) {
	t, err := optional[AbsentInputTarget](target)
	if err != nil {
		return CommandResult{}, err
	}
	return t.ExecuteCommandWithoutInput(request)
}

// took makes result that of the last command.
func (r *runner) took(command string, input value.Value, result CommandResult) (err error) {
	if r.last, err = commandAnswer(result); err != nil {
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
	r.lines = append(r.lines, fmt.Sprintf("%s %v = %s", command, input, outcome))
	return nil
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
	request := EntitySetupRequest{st.Entity, st.Identity.Go(), fields(st.Fields).object().Map(), st.State, r.correlation}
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
			return violationf("%s was refused as not granted, but the specification gives %q", r.command, st.Outcome.Outcome)
		} else if got.Outcome != st.Outcome.Outcome {
			return violationf("%s answered %q, but the specification gives %q", r.command, got.Outcome, st.Outcome.Outcome)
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
		if st.Step != "capture_instance" {
			return r.checkEvent(st, payload)
		} else if at(payload, st.Field).IsAbsent() {
			return violationf("%s does not carry %s", st.Event, st.Field)
		}
		return r.bind(st, at(payload, st.Field))
	}
	return nil
}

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
			return unknown("the payload has " + err.Error())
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

func checkShape(what string, data json.RawMessage, object value.Value) error {
	var shape suite.Shape
	if data == nil {
		return nil
	} else if err := suite.Strict(data, &shape); err != nil {
		return unknown("the shape has " + err.Error())
	}
	for _, path := range slices.Sorted(maps.Keys(shape)) {
		held, v := shape[path], at(object, path)
		t := held.Type()
		if t == nil {
			return unknown(fmt.Sprintf("the shape holds %s %s", held.Holds, held.Kind))
		}
		if err := t.Check(v); err != nil && (!held.Optional || !v.IsAbsent()) {
			return violationf("%s has a wrong %s: %v", what, path, err)
		}
	}
	return nil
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

// awaitOutcome asks until the system has sent the command or the bound is over.
func awaitOutcome(target Target, request AwaitRequest) (answer AwaitAnswer, err error) {
	t, err := optional[AwaitTarget](target)
	for left := attempts; err == nil && left > 0; left-- {
		request.Deadline.Attempts = left
		if answer, err = t.AwaitOutcome(request); answer.Reached || request.Within > 0 {
			break
		}
	}
	return answer, err
}

func (r *runner) await(st *suite.Step) error {
	var term suite.Term
	if err := suite.Strict(st.Instance, &term); err != nil {
		return unknown("the instance has " + err.Error())
	}
	within, ok := ir.ParsePeriod(st.Within)
	if !ok && st.Within != "" {
		return fmt.Errorf("the bound %q is not written like PT5S", st.Within)
	}
	instance, errInstance := r.resolve(term)
	stated, errInput := r.resolveAll(st.Input)
	if err := errors.Join(errInstance, errInput, r.count(st.Unpublished)); err != nil {
		return err
	}
	answer, err := awaitOutcome(r.target, AwaitRequest{
		Command: st.Command, Instance: instance.Go(), Within: within, Compared: slices.Sorted(maps.Keys(stated)), Correlation: r.correlation,
	})
	owed, bound := st.Step == "await_outcome", int64(within)*1000
	switch {
	case err != nil:
		return err
	case owed && !answer.Reached:
		return violationf("the system did not send %s for %v", st.Command, instance)
	case !owed && answer.Reached:
		return violationf("the system sent %s for %v, which it must not", st.Command, instance)
	case within > 0 && answer.ElapsedMillis == nil:
		return violationf("the answer does not say how much of the bound %s passed", st.Within)
	case within > 0 && (owed && *answer.ElapsedMillis > bound || !owed && *answer.ElapsedMillis < bound):
		return violationf("the answer came after %d ms, and the bound is %s", *answer.ElapsedMillis, st.Within)
	case !owed:
		return r.unpublished(st.Unpublished)
	}
	var c converter
	if r.awaited = c.object("the input", answer.Input); st.Identity.Text() != "" {
		stated[st.Identity.Text()] = instance
	}
	what := "the input of " + st.Command
	return errors.Join(c.err, r.took(st.Command, r.awaited, answer.Result), stated.differ(what, r.awaited), checkShape(what, st.Shape, r.awaited))
}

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
	case st.Step == "expect_within" && seen.ElapsedMillis > bound, st.Step != "expect_within" && seen.ElapsedMillis < bound:
		return violationf("%d ms have passed since %s, and the bound is %d s", seen.ElapsedMillis, st.Instant, st.Elapsed)
	case st.Step == "expect_quiet" && seen.Published > 0:
		return violationf("%s was published within %d s of %s", st.Event, st.Elapsed, st.Instant)
	}
	return nil
}
