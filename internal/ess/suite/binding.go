package suite

import (
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

func (s *synthesis) binding(b *ir.Binding) {
	id := b.Name + "/binding/"
	if b.Periodic != nil {
		s.periodic(b, id)
		return
	}
	if b.Where != nil {
		var sc *script
		if t := s.trigger(b, func(t *trigger) bool { return t.holds == ir.False }); t != nil {
			sc = s.checked(t.path)
			sc.add(Step{Step: "expect_no_invocation", Binding: b.Name, Command: b.Command.Name})
		}
		s.put(id+"condition-false", sc, "`%s` does nothing when its condition is false", b.Name)
	}
	var t *trigger
	if len(b.Selections) > 0 {
		t = s.trigger(b, func(t *trigger) bool { return t.succeeds() && t.selects() })
	}
	if t == nil {
		t = s.trigger(b, (*trigger).succeeds)
	}
	s.put(id+"flow", s.fired(t).succeeds(t), "`%s` invokes `%s`", b.Event.Name, b.Command.Name)
	s.put(id+"mapping", s.mapping(t), "`%s` fills the input of `%s` as it is mapped", b.Name, b.Command.Name)
	if b.AtLeastOnce {
		sc := s.fired(t)
		if sc != nil {
			sc.add(Step{Step: "redeliver_event", Event: b.Event.Name})
		}
		s.put(id+"delivery", sc.publishes(t), "`%s` survives getting `%s` twice", b.Name, b.Event.Name)
	}
	if len(b.Policies) == 1 {
		s.onFailure(b, t, id)
		return
	}
	for _, o := range b.Command.Outcomes {
		if o.Refuses() {
			s.put(id+"refusal/"+o.Name, s.refused(b, t, o), "`%s` follows its policy for `%v`", b.Name, o)
		}
	}
}

// fired returns a script that runs a trigger, with some steps just before its last
// move. Like the methods below, it gives nil for a scenario that has no witness.
func (s *synthesis) fired(t *trigger, before ...Step) *script {
	if t == nil {
		return nil
	}
	sc, last := s.upTo(t.path)
	sc.add(before...)
	sc.act(last)
	if last.Outcome != nil {
		sc.expectEvent(t.binding.Event, nil)
	}
	return sc
}

// mapping checks the input of an invocation, and of a second one if the event
// comes with a context, which must then be its own.
func (s *synthesis) mapping(t *trigger) *script {
	sc := s.fired(t).invokes(t, 0)
	if sc == nil || t.binding.Authority == "" {
		return sc
	}
	if m, ok := s.DeliverOther(t.path, func(m *gen.Move) bool { return triggerOf(t.binding, m).holds == ir.True }); ok {
		sc.act(&m)
		sc.invokes(triggerOf(t.binding, &m), 0)
	}
	return sc
}

// onFailure adds the scenarios of a binding that has one policy for all refusals.
func (s *synthesis) onFailure(b *ir.Binding, t *trigger, id string) {
	policy := b.Policies[0]
	if policy.Action == ir.Drop {
		return
	}
	forceable := func(final bool) *ir.Outcome {
		for _, o := range b.Command.Outcomes {
			if t != nil && t.allowed.Has(o) && o.External != "" && o.Refuses() &&
				slices.Contains(policy.Final, o) == final {
				return o
			}
		}
		return nil
	}
	if o := forceable(true); o != nil {
		s.put(id+"final-failure", s.refused(b, t, o), "`%s` does not retry after a final refusal", b.Name)
	}
	switch o := forceable(false); {
	case o == nil:
		s.refuse(id+"on-failure", "no external refusal of "+b.Command.Name+" can be forced")
	case policy.Action == ir.Escalate:
		s.put(id+"on-failure", s.refused(b, t, o), "when `%s` fails, `%s` escalates with `%s`", b.Command.Name, b.Name,
			policy.Escalation.Name)
	case policy.Attempts > 0:
		s.put(id+"on-failure", s.refused(b, t, o), "`%s` gives up after %d attempts", b.Name, policy.Attempts)
	default:
		s.put(id+"on-failure", s.refused(b, t, o), "when `%s` fails, `%s` tries again", b.Command.Name, b.Name)
	}
}

// refused returns a script in which the command of a binding is refused with o, and
// that checks what the binding does then. The command of t would succeed.
func (s *synthesis) refused(b *ir.Binding, t *trigger, o *ir.Outcome) *script {
	policy := b.PolicyFor(o)
	attempts := policy.Attempts
	if policy.Action != ir.Retry || slices.Contains(policy.Final, o) {
		attempts = 1
	}
	var sc *script
	if o.External != "" && t != nil && t.allowed.Has(o) {
		force := Step{Step: "configure_external_outcome", Force: &OutcomeName{b.Command.Name, o.Name}}
		if attempts > 1 {
			force.Times = attempts
		}
		sc = s.fired(t, force)
	} else if attempts > 0 { // a refusal that never goes away would be retried for ever
		t = s.trigger(b, func(t *trigger) bool { return t.outcome() == o })
		sc = s.fired(t)
	}
	switch {
	case sc == nil:
		return nil
	case attempts == 0:
		sc.succeeds(t)
	case policy.Action == ir.Escalate:
		sc.awaitEvent(policy.Escalation, nil)
	default:
		sc.invokes(t, attempts)
	}
	for _, other := range b.Policies {
		if other != policy && other.Escalation != nil {
			sc.add(Step{Step: "expect_no_publication", Event: other.Escalation.Name})
		}
	}
	return sc
}

// publishes waits for the events of the invoked command.
func (s *script) publishes(t *trigger) *script {
	if s == nil {
		return nil
	}
	o := t.outcome()
	_, answer, _ := t.world.Predict(&t.call, o, value.OfUnknown())
	for _, event := range answer.Events {
		if e := o.EmissionOf(event.Name); !e.Each || !answer.Uncertain {
			s.awaitEvent(e.Message, s.terms(event.Payload))
		}
	}
	if len(o.Emits) == 0 && o.Effect == ir.NoEffect {
		s.add(Step{Step: "expect_invocation", Binding: t.binding.Name, Command: o.Command.Name})
	}
	return s
}

// succeeds also waits for what the invoked command writes.
func (s *script) succeeds(t *trigger) *script {
	if s.publishes(t) != nil && s.lagging {
		s.expectViews(&t.path[len(t.path)-1])
	}
	return s
}

// invokes waits for the invocation of a trigger. Unless count is 0, it must be made
// just so many times.
func (s *script) invokes(t *trigger, count int) *script {
	if s == nil {
		return nil
	}
	b := t.binding
	step := Step{Step: "expect_invocation", Binding: b.Name, Command: b.Command.Name, Count: count,
		Input: map[string]Term{}}
	for i, src := range b.Mapping {
		name := b.Command.Input[i].Name
		if src != nil && !src.Converted && src.Operand.Root == ir.Input && b.Authority == "" {
			step.Input[name] = Term{Kind: "observed", Event: b.Event.Name, Field: src.Operand.Path}
		} else if term, ok := s.term(t.call.Input[i]); ok && src != nil {
			step.Input[name] = term
		}
	}
	s.add(step)
	return s
}

func (s *synthesis) periodic(b *ir.Binding, id string) {
	type source struct {
		Kind  string `json:"kind"`
		Field string `json:"field"`
	}
	mapping := map[string]source{}
	for i, src := range b.Mapping {
		if src != nil && src.Operand.Root == ir.Variable {
			record, field, _ := strings.Cut(src.Operand.Path, ".")
			mapping[b.Command.Input[i].Name] = source{strings.TrimPrefix(record, "host_"), field}
		}
	}
	for part, fixture := range map[string]string{"flow": "ready", "mapping": "initially_inactive",
		"delivery": "slow_first_read", "on-failure": "first_read_fails"} {
		sc := s.start()
		sc.add(Step{Step: "check_periodic", Check: raw(map[string]any{
			"binding": b.Name, "command": b.Command.Name, "periodic": b.Periodic.Profile, "mapping": mapping,
			"fixture": fixture,
		})})
		s.put(id+part, sc, "`%s` keeps its period on a host that is %s", b.Name, fixture)
	}
}
