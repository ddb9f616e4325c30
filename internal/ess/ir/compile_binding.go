package ir

import (
	"slices"
	"strings"
)

func (c *compiler) bindings() {
	for _, b := range c.spec.Bindings {
		n := c.written[b]
		c.keys(n, "a binding", "id name when! invoke! mapping delivery! on_failure! -selection_inputs -selections"+notes)
		c.keys(n.get("invoke"), "invoke", "command!")
		b.Command = lookup(c, n.get("invoke").get("command"), "command", c.spec.Commands)
		b.AtLeastOnce = c.word(n.get("delivery"), "delivery", "at_least_once at_most_once") == "at_least_once"
		sc, ok := c.cause(b, n.get("when"))
		if !ok || b.Command == nil {
			continue
		}
		c.mapping(b, n, sc)
		c.onFailure(b, n.get("on_failure"))
	}
	// A binding writes if its command does, or sets off a binding that does.
	for changed := true; changed; {
		changed = false
		for _, b := range c.spec.Bindings {
			if !b.Writes && b.Command != nil && (slices.ContainsFunc(b.Command.Outcomes, (*Outcome).writes) || b.Escalation.Writes()) {
				b.Writes, changed = true, true
			}
		}
	}
}

func (o *Outcome) writes() bool {
	return o.Effect != NoEffect && o.Effect != Preserves || o.SetsOffWrites()
}

func (c *compiler) cause(b *Binding, n *node) (scope, bool) {
	if !c.keys(n, "when", "event where:22 periodic:3 -context_fields -context_authority") {
		return scope{}, false
	}
	if p := n.get("periodic"); p != nil {
		c.keys(p, "periodic", "every! anchor! first! cadence! overlap! missed! lifetime! cancellation! host!")
		for key, only := range map[string]string{
			"anchor": "host_activation", "first": "after_period", "cadence": "fixed_rate", "overlap": "serial_per_instance",
			"missed": "one_pending_drop_excess", "lifetime": "host_instance", "cancellation": "stop_acknowledged",
		} {
			c.word(p.get(key), key, only)
		}
		host := p.get("host")
		c.keys(host, "host", "owner! authority! eligibility! context_fields read_fields")
		b.Periodic = &Periodic{c.period(p.get("every")), c.fields(host.get("context_fields"), ""), c.fields(host.get("read_fields"), ""), p.value()}
		// The host's two records are variables 0 and 1.
		return scope{}.with("host_context", &Type{Decl: Decl{Name: "the host's context"}, Kind: Record, Fields: b.Periodic.Context}).
			with("host_read", &Type{Decl: Decl{Name: "the host's read"}, Kind: Record, Fields: b.Periodic.Read}), true
	}
	if n.get("event") == nil {
		c.errorf(n, "when needs event or periodic")
	}
	if b.Event = lookup(c, n.get("event"), "event", c.spec.Events); b.Event == nil {
		return scope{}, false
	}
	b.Event.Bindings = append(b.Event.Bindings, b)
	sc := scope{inputPrefix: "event", input: b.Event.Fields}
	b.Where = c.predicate(n.get("where"), sc)
	return sc, true
}

func (c *compiler) mapping(b *Binding, n *node, sc scope) {
	b.Mapping = make([]*Source, len(b.Command.Input))
	c.entries(n.get("mapping"), func(key, item *node) {
		f := c.field(key, "input of "+b.Command.Name, b.Command.Input)
		switch s := (sources{compiler: c, scope: sc}); {
		case f == nil:
		case item.get("literal") != nil:
			b.Mapping[f.Index] = s.constantSource(item.get("literal"), f)
		case !item.scalar() || strings.HasPrefix(item.text, "context."):
			c.errorf(item, "only event.x, a host's field or a literal is supported in a mapping")
		default:
			b.Mapping[f.Index] = s.source(item, f)
		}
	})
	for _, f := range b.Command.Input {
		if n.get("mapping").index(f.Name) < 0 && !f.Type.MayBeAbsent() {
			c.errorf(n, "the mapping leaves out the input %q", f.Name)
		}
	}
}

func (c *compiler) onFailure(b *Binding, n *node) {
	if !n.is(mapNode) {
		b.OnFailure = c.word(n, "failure policy", "retry drop")
		return
	}
	c.keys(n, "on_failure", "escalate retry:16 -drop")
	if len(n.keys) != 1 {
		c.errorf(n, "a failure policy for each refusal is not supported; on_failure takes one policy")
		return
	}
	policy := n.items[0]
	switch b.OnFailure = n.keys[0].text; b.OnFailure {
	case "escalate":
		c.keys(policy, "escalate", "emits! -outcomes -except")
		b.Escalation = lookup(c, policy.get("emits"), "event", c.spec.Events)
	case "retry":
		c.keys(policy, "retry", "attempts! final -outcomes -except")
		b.Attempts = c.count(policy.get("attempts"))
		var refusals []string
		for _, o := range b.Command.Outcomes {
			if o.Refuses() {
				refusals = append(refusals, o.Name, o.Error.Name)
			}
		}
		final := c.allAmong(c.list(policy.get("final")), "refusal of "+b.Command.Name, refusals)
		for _, o := range b.Command.Outcomes {
			if o.Refuses() && (slices.Contains(final, o.Name) || slices.Contains(final, o.Error.Name)) {
				b.Final = append(b.Final, o)
			}
		}
	}
}
