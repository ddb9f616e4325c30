package ir

import "slices"

func (c *compiler) bindings() {
	for _, b := range c.spec.Bindings {
		n := c.written[b]
		c.keys(n, "a binding",
			"id name when! invoke! mapping delivery! on_failure! selection_inputs:3 selections:3"+notes)
		b.source = n
		c.keys(n.get("invoke"), "invoke", "command!")
		b.Command = lookup(c, n.get("invoke").get("command"), "command", c.spec.Commands)
		b.AtLeastOnce = c.word(n.get("delivery"), "delivery", "at_least_once at_most_once") == "at_least_once"
		sc, ok := c.cause(b, n.get("when"))
		if !ok || b.Command == nil {
			continue
		}
		c.mapping(b, n, c.selections(b, n, sc))
		c.onFailure(b, n.get("on_failure"))
	}
	// A binding writes if its command does, or sets off a binding that does.
	for changed := true; changed; {
		changed = false
		for _, b := range c.spec.Bindings {
			escalates := slices.ContainsFunc(b.Policies, func(p *Policy) bool { return p.Escalation.Writes() })
			if !b.Writes && b.Command != nil &&
				(escalates || slices.ContainsFunc(b.Command.Outcomes, (*Outcome).writes)) {
				b.Writes, changed = true, true
			}
		}
	}
}

func (o *Outcome) writes() bool {
	return o.Effect != NoEffect && o.Effect != Preserves || o.SetsOffWrites()
}

func (c *compiler) cause(b *Binding, n *node) (scope, bool) {
	if !c.keys(n, "when", "event where:22 periodic:3 context_fields:18 context_authority:18") {
		return scope{}, false
	}
	if p := n.get("periodic"); p != nil {
		c.keys(p, "periodic", "every! anchor! first! cadence! overlap! missed! lifetime! cancellation! host!")
		for key, only := range map[string]string{
			"anchor": "host_activation", "first": "after_period", "cadence": "fixed_rate",
			"overlap": "serial_per_instance",
			"missed":  "one_pending_drop_excess", "lifetime": "host_instance", "cancellation": "stop_acknowledged",
		} {
			c.word(p.get(key), key, only)
		}
		host := p.get("host")
		c.keys(host, "host", "owner! authority! eligibility! context_fields read_fields")
		c.period(p.get("every")) // only checked, since a target gets it in the profile
		b.Periodic = &Periodic{
			Context: c.fields(host.get("context_fields"), ""),
			Read:    c.fields(host.get("read_fields"), ""),
			Profile: p.value(),
		}
		// The host's two records are variables 0 and 1.
		return scope{}.with("host_context", &Type{Decl: Decl{Name: "the host's context"}, Kind: Record,
			Fields: b.Periodic.Context}).
			with("host_read", &Type{Decl: Decl{Name: "the host's read"}, Kind: Record, Fields: b.Periodic.Read}), true
	}
	if n.get("event") == nil {
		c.errorf(n, "when needs event or periodic")
	}
	b.Event = lookup(c, n.get("event"), "event", c.spec.Events)
	if b.Event == nil {
		return scope{}, false
	}
	b.Event.Bindings = append(b.Event.Bindings, b)
	sc := scope{inputPrefix: "event", input: b.Event.Fields}
	b.Where = c.predicate(n.get("where"), sc)
	b.Context = c.fields(n.get("context_fields"), "")
	b.Authority = c.text(n.get("context_authority"))
	if (b.Authority == "") != (len(b.Context) == 0) {
		c.errorf(n, "context_fields and context_authority need each other")
	}
	c.last = append(c.last, func() {
		if b.Authority != "" && c.spec.publishes(b.Event) {
			c.errorf(n, "only an event from outside has a context, and the system itself publishes %s", b.Event.Name)
		}
	})
	return sc.with(contextRecord, &Type{Decl: Decl{Name: "the context"}, Kind: Record, Fields: b.Context}), true
}

// contextRecord is the variable that holds the context of a delivery.
const contextRecord = "context"

func (s *Spec) publishes(event *Message) bool {
	return slices.ContainsFunc(s.Commands, func(cmd *Command) bool { return cmd.MayEmit(event) }) ||
		slices.ContainsFunc(s.Bindings, func(b *Binding) bool { return b.Escalates(event) })
}

func (c *compiler) mapping(b *Binding, n *node, sc scope) {
	b.Mapping = make([]*Source, len(b.Command.Input))
	c.entries(n.get("mapping"), func(key, item *node) {
		f := c.field(key, "input of "+b.Command.Name, b.Command.Input)
		switch s := (sources{compiler: c, scope: sc}); {
		case f == nil:
		case item.get("literal") != nil:
			b.Mapping[f.Index] = s.constantSource(item.get("literal"), f)
		case item.get("selection") != nil:
			b.Mapping[f.Index] = s.selected(item, f)
		case !item.scalar():
			c.errorf(item, "a mapping takes event.x, context.x, a host's field, a selection or a literal")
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
		b.Policies = []*Policy{{Action: Action(c.word(n, "failure policy", "retry drop"))}}
		return
	}
	c.keys(n, "on_failure", "escalate retry:16 drop:22")
	var fallbacks []*Policy
	selective := len(n.keys) > 1
	named := map[*Outcome]int{}
	c.entries(n, func(key, item *node) {
		p, fallback := c.policy(b.Command, Action(key.text), item)
		selective = selective || !fallback || item.index("except") >= 0
		for _, o := range p.Refusals {
			named[o]++
		}
		if fallback {
			fallbacks = append(fallbacks, p)
		} else {
			b.Policies = append(b.Policies, p)
		}
	})
	if selective {
		c.needs(n, 22, "a failure policy for each refusal")
	}
	if len(fallbacks) != 1 {
		c.errorf(n, "exactly one failure policy must take what no other names, with except")
		return
	}
	b.Policies = append(b.Policies, fallbacks[0])
	for _, o := range b.Command.Outcomes {
		if o.Refuses() && named[o] != 1 {
			c.errorf(n, "the refusal %q must have one failure policy, and has %d", o.Name, named[o])
		}
	}
}

// policy compiles one entry of on_failure, and reports whether it takes all the
// refusals that it does not except.
func (c *compiler) policy(cmd *Command, action Action, n *node) (p *Policy, fallback bool) {
	p = &Policy{Action: action}
	if n.is(listNode) && action != Escalate {
		p.Refusals = c.refusals(cmd, n)
		return p, false
	}
	keys := map[Action]string{Escalate: "emits!", Retry: "attempts final"}[action]
	c.keys(n, string(action), keys+" outcomes except")
	p.Escalation = lookup(c, n.get("emits"), "event", c.spec.Events)
	p.Attempts, p.Final = c.count(n.get("attempts")), c.refusals(cmd, n.get("final"))
	if len(p.Final) > 0 && p.Attempts == 0 {
		c.errorf(n, "final needs attempts")
	}
	if n.get("outcomes") != nil {
		c.oneOf(n, "a failure policy", "outcomes except")
		p.Refusals = c.refusals(cmd, n.get("outcomes"))
		return p, false
	}
	except := c.refusals(cmd, n.get("except"))
	p.Refusals = slices.DeleteFunc(slices.Clone(cmd.Outcomes), func(o *Outcome) bool {
		return !o.Refuses() || slices.Contains(except, o)
	})
	return p, true
}

// refusals returns those that a list names, by their own names or their errors.
func (c *compiler) refusals(cmd *Command, list *node) (found []*Outcome) {
	var valid []string
	for _, o := range cmd.Outcomes {
		if o.Refuses() {
			valid = append(valid, o.Name, o.Error.Name)
		}
	}
	names := c.allAmong(c.list(list), "refusal of "+cmd.Name, valid)
	for _, o := range cmd.Outcomes {
		if o.Refuses() && (slices.Contains(names, o.Name) || slices.Contains(names, o.Error.Name)) {
			found = append(found, o)
		}
	}
	return found
}
