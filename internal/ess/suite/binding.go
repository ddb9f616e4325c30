package suite

import (
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A trigger is a move that sets off a binding.
type trigger struct {
	binding *ir.Binding
	path    []gen.Move
	// call is what the binding then invokes, and allowed what that may answer.
	call    interp.Call
	allowed interp.Outcomes
	world   *interp.World
}

func triggerOf(b *ir.Binding, m *gen.Move) (t trigger, holds ir.Truth) {
	i := m.Outcome.Emitted(b.Event)
	if i < 0 {
		return t, ir.Undefined
	}
	world, answer, _ := m.Before.Predict(m.Call, m.Outcome, value.OfRef(m.Label))
	t.call, holds = interp.Invocation(b, answer.Events[i].Payload)
	t.binding, t.world, t.allowed = b, world, world.Allowed(&t.call)
	return t, holds
}

// success returns the outcome of the invoked command, if it certainly succeeds.
func (t *trigger) success() *ir.Outcome {
	unforced := t.allowed.Unforced(t.call.Command)
	if outcomes := unforced.Of(t.call.Command); len(outcomes) == 1 && !unforced.Has(nil) && !outcomes[0].Refuses() {
		return outcomes[0]
	}
	return nil
}

// trigger finds calls that publish the binding's event with its condition as
// wanted, and if that is true, so that the invoked command succeeds.
func (s *synthesis) trigger(b *ir.Binding, want ir.Truth) *trigger {
	for _, cmd := range s.Spec.Commands {
		for _, o := range cmd.Outcomes {
			if s.Witness(o) == nil || o.Emitted(b.Event) < 0 {
				continue
			}
			path := s.Find(gen.Goal{Outcome: o, Also: b.Command, Met: func(m *gen.Move) bool {
				t, holds := triggerOf(b, m)
				return holds == want && (want != ir.True || t.success() != nil)
			}})
			// An earlier step must not have set the binding off already.
			if path != nil && !slices.ContainsFunc(path[:len(path)-1], func(m gen.Move) bool {
				return m.Outcome != nil && m.Outcome.Emitted(b.Event) >= 0
			}) {
				t, _ := triggerOf(b, &path[len(path)-1])
				t.path = path
				return &t
			}
		}
	}
	return nil
}

func (s *synthesis) binding(b *ir.Binding) {
	id := b.Name + "/binding/"
	if b.Periodic != nil {
		s.periodic(b, id)
		return
	}
	if b.Where != nil {
		var sc *script
		if t := s.trigger(b, ir.False); t != nil {
			sc = s.checked(t.path)
			sc.add(Step{Step: "expect_no_invocation", Binding: b.Name, Command: b.Command.Name})
		}
		s.put(id+"condition-false", sc, "`%s` does nothing when its condition is false", b.Name)
	}
	t := s.trigger(b, ir.True)
	fired := func(before ...Step) *script {
		if t == nil {
			return nil
		}
		sc, last := s.upTo(t.path)
		sc.add(before...)
		sc.act(last)
		sc.expectEvent(b.Event, nil)
		return sc
	}
	s.put(id+"flow", fired().succeeds(t), "`%s` invokes `%s`", b.Event.Name, b.Command.Name)
	s.put(id+"mapping", fired().invokes(b, 0), "`%s` fills the input of `%s` as it is mapped", b.Name, b.Command.Name)
	if b.AtLeastOnce {
		sc := fired()
		if sc != nil {
			sc.add(Step{Step: "redeliver_event", Event: b.Event.Name})
		}
		s.put(id+"delivery", sc.publishes(t), "`%s` survives getting `%s` twice", b.Name, b.Event.Name)
	}
	if b.OnFailure == "drop" {
		return
	}
	// fails returns the step that makes the invoked command fail.
	fails := func(final bool, times int) []Step {
		for _, o := range b.Command.Outcomes {
			if t != nil && t.allowed.Has(o) && o.External != "" && o.Refuses() && slices.Contains(b.Final, o) == final {
				return []Step{{Step: "configure_external_outcome", Force: &OutcomeName{b.Command.Name, o.Name}, Times: times}}
			}
		}
		return nil
	}
	if force := fails(true, 0); force != nil {
		s.put(id+"final-failure", fired(force...).invokes(b, 1), "`%s` does not retry after a final refusal", b.Name)
	}
	switch force := fails(false, b.Attempts); {
	case force == nil:
		s.refuse(id+"on-failure", "no external refusal of "+b.Command.Name+" can be forced")
	case b.Escalation != nil:
		sc := fired(force...)
		sc.awaitEvent(b.Escalation, nil)
		s.put(id+"on-failure", sc, "when `%s` fails, `%s` escalates with `%s`", b.Command.Name, b.Name, b.Escalation.Name)
	case b.Attempts > 0:
		s.put(id+"on-failure", fired(force...).invokes(b, b.Attempts), "`%s` gives up after %d attempts", b.Name, b.Attempts)
	default:
		s.put(id+"on-failure", fired(force...).succeeds(t), "when `%s` fails, `%s` tries again", b.Command.Name, b.Name)
	}
}

// publishes waits for the events of the invoked command. Like the methods below,
// it accepts the nil script of a scenario that has no witness.
func (s *script) publishes(t *trigger) *script {
	if s == nil {
		return nil
	}
	o := t.success()
	_, answer, _ := t.world.Predict(&t.call, o, value.OfUnknown())
	for i, e := range o.Emits {
		s.awaitEvent(e.Message, s.terms(answer.Events[i].Payload))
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

func (s *script) invokes(b *ir.Binding, count int) *script {
	if s == nil {
		return nil
	}
	step := Step{Step: "expect_invocation", Binding: b.Name, Command: b.Command.Name, Count: count, Input: map[string]Term{}}
	for i, src := range b.Mapping {
		if v, ok := src.Constant(); ok {
			step.Input[b.Command.Input[i].Name], _ = s.term(v)
		} else if src != nil && !src.Converted {
			step.Input[b.Command.Input[i].Name] = Term{Kind: "observed", Event: b.Event.Name, Field: src.Operand.Path}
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
	for part, fixture := range map[string]string{"flow": "ready", "mapping": "initially_inactive", "delivery": "slow_first_read", "on-failure": "first_read_fails"} {
		sc := s.start()
		sc.add(Step{Step: "check_periodic", Check: raw(map[string]any{
			"binding": b.Name, "command": b.Command.Name, "periodic": b.Periodic.Profile, "mapping": mapping, "fixture": fixture,
		})})
		s.put(id+part, sc, "`%s` keeps its period on a host that is %s", b.Name, fixture)
	}
}
