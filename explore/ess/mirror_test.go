package ess_test

import (
	"cmp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore/ess"
	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/internal/testutil/esstest"
	"github.com/unravel-go/unravel/model/spec"
)

// A mirror implements any specification with the interpreter itself. It says
// nothing about whether the interpreter is right, which the plain targets do. It
// shows that suites, generators and drivers work for every construct.
type mirror struct {
	base
	host
	spec        *ir.Spec
	world       *interp.World
	walk        *gen.Walk
	forced      map[string][]string
	retained    map[string]ess.CommandResult
	invocations map[string][]ess.Invocation
	// context is that of the last delivery, and now the instant that is held.
	context, now value.Value
}

func mirrorOf(s *spec.Spec, fault string) func() ess.Target {
	compiled := (*ir.Handle)(s).Spec()
	g := gen.New(compiled)
	return func() ess.Target {
		return &mirror{
			base: base{fault: fault}, host: host{fault: fault}, spec: compiled, world: interp.NewWorld(compiled),
			walk:   g.Walk(gen.Seeded(1)),
			forced: map[string][]string{}, retained: map[string]ess.CommandResult{},
			invocations: map[string][]ess.Invocation{},
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// choose fills in what the model leaves to the target.
func (m *mirror) choose(fields ir.Fields, record []value.Value) object {
	chosen := object{}
	for i, f := range fields {
		v := record[i]
		if v.Contains(value.Value.Open) {
			v, _ = m.walk.Value(f.Type)
		}
		chosen[f.Name] = v.Go()
	}
	return chosen
}

func (m *mirror) ExecuteCommand(r ess.CommandRequest) (ess.CommandResult, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	cmd := ir.Find(m.spec.Commands, r.Command)
	call := &interp.Call{Command: cmd, Actor: ir.Find(m.spec.Actors, r.Actor), Caller: must(value.From(r.Caller)),
		NoInput: r.Input == nil}
	input := must(value.From(r.Input))
	call.Input = cmd.Input.Record(input)
	if !call.Granted() && !m.has("checks no grant") {
		return ess.CommandResult{NotGranted: true, NotGrantedActor: r.Actor}, nil
	}
	if err := cmd.Input.Check(input); err != nil && !call.NoInput {
		return ess.CommandResult{}, err
	}
	request := r.Correlation + r.Command + input.String()
	result, retry := m.retained[request]
	if !retry || m.has("retains nothing") {
		result = m.run(call)
	}
	if i := slices.IndexFunc(cmd.Outcomes, func(o *ir.Outcome) bool {
		return o.Replays != nil && o.Replays.Name == result.Outcome
	}); i >= 0 {
		m.retained[request] = ess.CommandResult{Outcome: cmd.Outcomes[i].Name, Response: result.Response}
	}
	result.Consistency = m.token()
	return result, nil
}

func (m *mirror) ExecuteCommandWithoutInput(r ess.AbsentInputRequest) (ess.CommandResult, error) {
	return m.ExecuteCommand(ess.CommandRequest{Command: r.Command, Actor: r.Actor, Caller: r.Caller,
		Correlation: r.Correlation})
}

func (m *mirror) run(call *interp.Call) ess.CommandResult {
	cmd := call.Command
	call.Now = cmp.Or(m.now, value.OfTime(time.Now()))
	call.Until = call.Now
	allowed := m.world.Allowed(call)
	outcomes := allowed.Unforced(cmd).Of(cmd)
	if forced := m.forced[cmd.Name]; len(forced) > 0 && allowed.Has(cmd.Outcome(forced[0])) {
		outcomes, m.forced[cmd.Name] = []*ir.Outcome{cmd.Outcome(forced[0])}, forced[1:]
	}
	if len(outcomes) == 0 {
		return ess.CommandResult{Outcome: "undeclared"}
	}
	o, identity := outcomes[0], value.OfText(m.mint())
	_, answer, _ := m.world.Predict(call, o, identity)
	m.world, _ = m.world.Advance(call, o, identity)
	result := ess.CommandResult{Outcome: o.Name, Error: answer.Error, ErrorPayload: answer.ErrorPayload.Map()}
	if !o.Refuses() {
		result.Response = m.choose(cmd.Response, interp.Unknowns(len(cmd.Response)))
	}
	for _, f := range o.OneTime {
		result.Response[f.Name] = "secret " + m.mint()
	}
	for _, event := range answer.Events {
		e := o.EmissionOf(event.Name)
		payload := m.choose(e.Fields, e.Fields.Record(event.Payload))
		for j, src := range e.Sources {
			if src != nil && src.Kind == ir.Response {
				result.Response[src.Name] = payload[e.Fields[j].Name]
			}
		}
		result.DirectEvents = append(result.DirectEvents, ess.ObservedEvent{Event: e.Name, Payload: payload})
	}
	for _, e := range result.DirectEvents {
		m.log = append(m.log, e)
		m.deliver(e, value.Value{})
	}
	return result
}

func (m *mirror) DeliverEvent(r ess.EventDeliveryRequest) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.context.IsAbsent() || !m.has("keeps the first context") {
		m.context = must(value.From(r.Context))
	}
	e := ess.ObservedEvent{Event: r.Event, Payload: r.Payload}
	m.log = append(m.log, e)
	m.deliver(e, m.context)
	return nil
}

func (m *mirror) FixtureValues(_ ess.ScenarioContext, contract ess.FixtureContract) (map[string]ess.Node, error) {
	values := object{}
	for _, f := range contract.Fields {
		values[f.Name] = "provided " + f.Name
	}
	return values, nil
}

func (m *mirror) HoldNow(hold ess.NowHold) error {
	m.now = value.OfText(hold.Instant)
	return nil
}

func (m *mirror) deliver(e ess.ObservedEvent, context value.Value) {
	for _, b := range ir.Find(m.spec.Events, e.Event).Bindings {
		call, holds := interp.Invocation(b, must(value.From(e.Payload)), context)
		if holds != ir.True && !m.has("ignores the condition") || m.has("delivers nothing") {
			continue
		}
		input := m.choose(b.Command.Input, call.Input)
		for attempt := 1; ; attempt++ {
			m.invocations[b.Name] = append(m.invocations[b.Name], ess.Invocation{Command: b.Command.Name, Input: input})
			o := b.Command.Outcome(m.run(&call).Outcome)
			if o == nil || !o.Refuses() {
				break
			}
			policy := b.PolicyFor(o)
			if policy.Escalation != nil {
				m.log = append(m.log, ess.ObservedEvent{Event: policy.Escalation.Name, Payload: input})
			}
			const forEver = 100
			if policy.Action != ir.Retry || slices.Contains(policy.Final, o) || attempt == forEver ||
				attempt == policy.Attempts && !m.has("retries for ever") {
				break
			}
		}
	}
}

func (m *mirror) RedeliverEvent(r ess.RedeliveryRequest) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range slices.Backward(m.log) {
		if e.Event == r.Event {
			m.deliver(e, m.context)
			break
		}
	}
	return nil
}

func (m *mirror) ObserveInvocations(r ess.InvocationObservationRequest) ([]ess.Invocation, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.invocations[r.Binding]), nil
}

func (m *mirror) ConfigureExternalOutcome(c ess.ExternalOutcomeControl) error {
	return m.ConfigureExternalOutcomeRepeatedly(c, 1)
}

func (m *mirror) ConfigureExternalOutcomeRepeatedly(c ess.ExternalOutcomeControl, times int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.forced[c.Command] = slices.Repeat([]string{c.Outcome}, times)
	return nil
}

func (m *mirror) EstablishEntity(r ess.EntitySetupRequest) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := ir.Find(m.spec.Entities, r.Entity)
	facts := e.Facts.Record(must(value.From(r.Fields)))
	facts[0], facts[len(facts)-1] = must(value.From(r.Identity)), value.OfText(r.State)
	m.world = m.world.Establish(&interp.Call{Establish: e, Input: facts})
	return nil
}

func (m *mirror) AwaitOutcome(r ess.AwaitRequest) (ess.AwaitAnswer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	cmd := ir.Find(m.spec.Commands, r.Command)
	input := m.choose(cmd.Input, interp.Unknowns(len(cmd.Input)))
	input[cmd.Subject.Key.Path] = r.Instance
	call := &interp.Call{Command: cmd, Input: cmd.Input.Record(must(value.From(input)))}
	answer := ess.AwaitAnswer{ElapsedMillis: new(int64(r.Within) * 1000), Input: input}
	if m.has("is late") {
		*answer.ElapsedMillis++
	}
	answer.Reached = !m.world.Allowed(call).Has(cmd.WrongState) || m.has("sends what it must not")
	if answer.Reached {
		answer.Result = m.run(call)
		answer.Result.Consistency = m.token()
	}
	return answer, nil
}

func (m *mirror) QueryView(r ess.ViewRequest) (result ess.ViewResult, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	v := ir.Find(m.spec.Views, r.View)
	call := &interp.Call{View: v, Actor: ir.Find(m.spec.Actors, r.Actor),
		Input: v.Params.Record(must(value.From(r.Params)))}
	if !call.Granted() && !m.has("checks no grant") {
		return ess.ViewResult{NotGranted: true, NotGrantedActor: r.Actor}, nil
	}
	start, size := int64(0), int64(1<<20)
	if p := v.Paging; p != nil {
		page, _ := call.Input[p.Page.Index].Int()
		size, _ = call.Input[p.Size.Index].Int()
		start = (page - int64(p.First)) * size
		if m.has("counts pages from 0") {
			start += size
		}
		call.Input[p.Page.Index], call.Input[p.Size.Index] = value.Value{}, value.Value{}
	}
	records, _ := m.world.Show(call)
	result.Total = new(uint64(len(records)))
	for i, record := range records {
		if start <= int64(i) && int64(i) < start+size {
			result.Rows = append(result.Rows, m.choose(v.Fields, record))
		}
	}
	return result, nil
}

// A host runs a periodic binding on a clock that jumps.
type host struct {
	fault   string
	check   ess.PeriodicCheck
	scope   ess.PeriodicScope
	period  uint64
	now     uint64
	stopped bool
	facts   []ess.PeriodicFact
}

func (*host) MarkInstant(ess.InstantMark) error { return nil }

func (h *host) ObserveElapsed(r ess.ElapsedRequest) (ess.ElapsedObservation, error) {
	if h.fault != "does not wait" {
		h.now = max(h.now, uint64(r.Hold)*1000)
	}
	return ess.ElapsedObservation{ElapsedMillis: int64(h.now)}, nil
}

func (h *host) OpenPeriodic(open ess.PeriodicOpen) (ess.PeriodicOpened, error) {
	seconds, _ := ir.ParsePeriod(open.Check.Periodic.Every)
	h.check, h.period = open.Check, uint64(seconds)*1000
	h.scope = ess.PeriodicScope{Correlation: open.Mark.Correlation, Binding: open.Check.Binding, Lifetime: "1"}
	slow := h.check.Fixture == "slow_first_read"
	for tick := uint64(1); tick <= 6; tick++ {
		due := tick * h.period
		at, done := due, due
		if slow && tick <= 3 {
			done = 3*h.period + 1
		}
		if slow && tick > 1 && tick <= 3 {
			at = done
		}
		if slow && tick == 3 && h.fault != "drops no tick" {
			continue
		}
		eligible := tick > 1 || h.check.Fixture != "initially_inactive"
		h.facts = append(h.facts, ess.PeriodicFact{Kind: "received", Ordinal: tick, DueMillis: due, AtMillis: at,
			Eligible: eligible})
		if slow && tick == 1 && h.fault != "drops no tick" {
			h.facts = append(h.facts, ess.PeriodicFact{Kind: "dropped", First: 3, Last: 3, AtMillis: 3 * h.period})
		}
		status := "status " + strconv.Itoa(int(tick))
		invoked := ess.PeriodicFact{
			Kind: "invoked", Ordinal: tick, AtMillis: done, Invocation: status, Command: h.check.Command,
			Read: object{"status": status}, Input: object{"agent": "a", "status": status},
		}
		if h.fault == "uses an old read" {
			invoked.Input["status"] = "status 1"
		}
		if tick == 1 && h.check.Fixture == "first_read_fails" {
			h.facts = append(h.facts, ess.PeriodicFact{Kind: "read_failed", Ordinal: tick, AtMillis: done})
		} else if eligible {
			h.facts = append(h.facts, invoked)
		}
		h.facts = append(h.facts, ess.PeriodicFact{Kind: "completed", Ordinal: tick, AtMillis: done})
	}
	return ess.PeriodicOpened{Scope: h.scope, Context: object{"agent": "a"}}, nil
}

func (h *host) ObservePeriodic(o ess.PeriodicObserve) (ess.PeriodicObservation, error) {
	h.now = uint64(o.Elapsed.Hold) * 1000
	seen := ess.PeriodicObservation{ElapsedMillis: h.now, CompleteThroughMillis: h.now, Cursor: o.After}
	for _, f := range h.facts[o.After:] {
		if f.AtMillis <= h.now && !h.stopped && (h.fault != "stalls" || f.Ordinal < 2) {
			seen.Records, seen.Cursor = append(seen.Records, ess.PeriodicRecord{Scope: h.scope, Fact: f}), seen.Cursor+1
		}
	}
	return seen, nil
}

func (h *host) ClosePeriodic(scope ess.PeriodicScope) (ess.PeriodicClosed, error) {
	h.stopped = h.fault != "does not stop"
	return ess.PeriodicClosed{Scope: scope, AtMillis: h.now}, nil
}

func TestEveryOutcomeOfEverySpecificationIsReached(t *testing.T) {
	for _, name := range esstest.All {
		t.Run(name, func(t *testing.T) {
			s := load(t, name)
			newTarget := mirrorOf(s, "")
			t.Run("suite", func(t *testing.T) { ess.Run(t, s, newTarget) })
			t.Run("sequences", func(t *testing.T) {
				// Nothing can make a system send a command that it would refuse.
				result := explored(t, s, newTarget, ess.ExploreOptions{Seeds: 50})
				ess.AssertExplored(t, result, ess.AssertOptions{AllowExcluded: name == "dispatch"})
				if len(result.Undetermined) > 0 {
					t.Error(result.Undetermined)
				}
			})
		})
	}
}

// This is a test of its own, since each worker runs the subtests that come before its check.
func TestEverySpecificationPassesConcurrently(t *testing.T) {
	for _, name := range esstest.All {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := load(t, name)
			passes(t, ess.Subject(s, mirrorOf(s, ""), ess.Inject()))
		})
	}
}
