package ir

import (
	"slices"
	"strings"
)

func (c *compiler) subjectGuards(o *Outcome, n *node, sc scope) {
	states, changes, stored := n.get("when_subject_state"), n.get("when_state_changes"), n.get("when_subject")
	if states == nil && changes == nil && stored == nil {
		return
	}
	if o.Subject == nil {
		c.errorf(n, "a guard on the subject needs an outcome that addresses an existing row")
		return
	}
	e := o.Subject.Entity
	if states.is(listNode) {
		c.needs(states, 18, "a list of states")
	}
	o.States = c.allAmong(states.oneOrMore(), "state", e.States)
	if changes != nil && o.Move == nil {
		c.errorf(changes, "when_state_changes needs moves")
	} else if changes != nil {
		o.StateChange = new(c.flag(changes))
		o.States = slices.DeleteFunc(slices.Clone(o.Move.From), func(s string) bool {
			return (s != o.Move.To) != *o.StateChange
		})
	}
	if (states != nil || changes != nil) && len(o.States) == 0 {
		c.errorf(n, "no state can select this outcome")
	}
	if stored.get("predicate") != nil {
		c.keys(stored, "when_subject", "predicate:9")
		o.WhenSubject = c.predicate(stored.get("predicate"), sc.over(e))
	} else if c.keys(stored, "when_subject", "field! equals! predicate") {
		equality := &node{kind: mapNode, keys: []*node{stored.get("field")}, items: []*node{stored.get("equals")},
			pos: stored.pos}
		o.WhenSubject = c.predicate(equality, sc.over(e))
	}
}

func (c *compiler) related(o *Outcome, n *node, sc scope) *Related {
	if n.get("all") != nil {
		return c.allRelated(o, n, sc)
	}
	if !c.keys(n, "when_related", "via predicate entity where:22 exists count forall all") {
		return nil
	}
	r := &Related{Op: Eq, Entity: lookup(c, n.get("entity"), "entity", c.spec.Entities)}
	if via := n.get("via"); via != nil {
		r.Via, r.Entity = sources{c, o, sc}.reference(via, r.Entity)
	} else if n.get("entity") == nil || n.get("where") == nil {
		c.errorf(n, "when_related needs via, or entity and where")
		return nil
	}
	if r.Entity == nil {
		return nil
	}
	sc = sc.over(r.Entity)
	r.Where = c.predicate(n.get("where"), sc)
	tests := 0
	c.entries(n, func(key, test *node) {
		switch key.text {
		case "predicate", "forall":
			r.Holds = c.predicate(test, sc)
		case "exists":
			if c.flag(test) {
				r.Op = Gt
			}
		case "count":
			if c.keys(test, "count", strings.Join(opKeys[:], " ")) && len(test.keys) == 1 {
				r.Op, r.Count = comparisons[test.keys[0].text], c.count(test.items[0])
			} else {
				c.errorf(test, "count takes one comparison, such as {gte: 2}")
			}
		default:
			return
		}
		tests++
	})
	if tests != 1 {
		c.errorf(n, "when_related needs exactly one of exists, predicate, count and forall")
	}
	return r
}

// allRelated compiles guards on several rows, which must all hold.
func (c *compiler) allRelated(o *Outcome, n *node, sc scope) (first *Related) {
	c.keys(n, "when_related with all", "all:28")
	entries := c.list(n.get("all"))
	if len(entries) == 0 {
		c.errorf(n, "all needs a guard")
	}
	for _, entry := range slices.Backward(entries) {
		if !c.keys(entry, "an entry of all", "via! predicate! entity") || entry.get("all") != nil {
			continue
		}
		if r := c.related(o, entry, sc); r != nil {
			r.And, first = first, r
		}
	}
	return first
}

// place files o under the step at which it answers.
func (c *compiler) place(o *Outcome, n *node) {
	cmd := o.Command
	only := func(slot **Outcome, what string) {
		if *slot != nil {
			c.errorf(n, "%s already has %s: %q", cmd.Name, what, (*slot).Name)
		}
		*slot = o
	}
	guarded := slices.ContainsFunc(n.keys, func(key *node) bool {
		return strings.HasPrefix(key.text, "when") || key.text == "external"
	})
	if cause := n.get("external"); cause.is(textNode) && cause.text == "" {
		c.errorf(cause, `"external" has no value`)
	}
	marked := func(key string) bool {
		if c.flag(n.get(key)) && guarded {
			c.errorf(n.get(key), "%s takes no other condition", key)
		}
		return n.get(key).str() == "true"
	}
	onSubject := o.States != nil || o.WhenSubject != nil
	switch {
	case marked("input_absent"):
		only(&cmd.InputAbsent, "an input_absent outcome")
	case marked("existing_instance"):
		only(&cmd.Existing, "an existing_instance outcome")
	case marked("unknown_instance"):
		only(&cmd.UnknownInstance, "an unknown_instance outcome")
	case marked("wrong_state"):
		only(&cmd.WrongState, "a wrong_state outcome")
	case !guarded:
		only(&cmd.Default, "an outcome without a condition")
	case o.External != "" && o.BeforeRow, o.External == "" && o.Refuses() && !onSubject && o.Related == nil:
		cmd.Early = append(cmd.Early, o)
	case o.External == "" && o.Related == nil && onSubject:
		cmd.OnSubject = append(cmd.OnSubject, o)
	case o.External == "" && o.Related != nil && (o.Refuses() || o.Related.Missing() && o.Related.Via != nil):
		cmd.OnRelated = append(cmd.OnRelated, o)
	default:
		cmd.Accepting = append(cmd.Accepting, o)
	}
	if o == cmd.WrongState || o == cmd.UnknownInstance {
		if n.get("error") == nil && n.get("refuses").str() != "false" && n.get("creates") == nil {
			c.errorf(n, "this outcome needs an error, or refuses: false")
		}
	}
}

func (c *compiler) precedence(cmd *Command) {
	// "when: true" is another way to write the default.
	for _, list := range []*[]*Outcome{&cmd.Early, &cmd.Accepting} {
		if i := slices.IndexFunc(*list, func(o *Outcome) bool {
			return o.External == "" && o.Related == nil && o.When != nil && o.When.Op == All && len(o.When.Kids) == 0
		}); i >= 0 && cmd.Default == nil {
			cmd.Default = (*list)[i]
			*list = slices.Delete(*list, i, i+1)
		}
	}
	var missing, others []*Outcome
	for _, o := range cmd.OnRelated {
		if o.Related.Missing() {
			missing = append(missing, o)
		} else {
			others = append(others, o)
		}
	}
	cmd.OnRelated = append(missing, others...)
	if slices.ContainsFunc(cmd.Outcomes, (*Outcome).ViaInput) && c.spec.Format < 27 {
		cmd.Order = RelatedFirst
		if c.spec.Format == 0 {
			cmd.Order = EitherFirst
		}
	}
	cmd.NotFound = cmd.UnknownInstance
	if cmd.NotFound != nil || cmd.Subject == nil {
		return
	}
	cmd.NotFound = cmd.WrongState
	isIdentity := func(f *Field) bool { return f.Type == cmd.Subject.Entity.Identity().Type }
	for _, o := range slices.Backward(cmd.Accepting) {
		if o.External != "" && o.Refuses() && o.Effect == NoEffect && slices.ContainsFunc(o.Error.Fields, isIdentity) {
			cmd.NotFound = o
		}
	}
}

func (cmd *Command) footprint() {
	cmd.Local = true
	touch := func(e *Entity, local bool) {
		if !slices.Contains(cmd.Touches, e) {
			cmd.Touches = append(cmd.Touches, e)
		}
		cmd.Local = cmd.Local && local && len(cmd.Touches) == 1
	}
	for _, o := range cmd.Outcomes {
		if o.Effect != NoEffect {
			renames := slices.ContainsFunc(o.Sets, func(a Assign) bool { return a.Field.Index == 0 })
			mixed := cmd.Subject != nil && (o.Subject != nil && o.Subject.Key.Path != cmd.Subject.Key.Path ||
				o.Effect == Creates && o != cmd.UnknownInstance)
			touch(o.Entity, o.Where == nil && !renames && !mixed)
		}
		for _, ch := range o.Affects {
			touch(ch.Entity, false)
		}
		for r := o.Related; r != nil; r = r.And {
			touch(r.Entity, false)
		}
		o.Sources(func(_ *Field, s *Source) {
			for _, hop := range s.Hops {
				touch(hop.Entity, false)
			}
		})
	}
}
