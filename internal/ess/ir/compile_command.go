package ir

import (
	"slices"
	"strings"
)

// MaxOutcomes is how many outcomes a command may have.
const MaxOutcomes = 63

const outcomeKeys = "name! when when_subject_state:3 when_state_changes when_subject:6 when_related:18 wrong_state unknown_instance:15 " +
	"existing_instance:16 input_absent:16 external before_row:25 creates moves updates deletes:15 preserves instance instances:16 into:15 " +
	"affects:16 sets emits payload error compensates:22 refuses accepts:15 replays returns -one_time_response" + notes

func (c *compiler) commands() {
	shared := c.outcomeGroups()
	for i, cmd := range c.spec.Commands {
		n := c.written[cmd]
		c.keys(n, "a command", "name input response outcomes! await_within:27 -fixture_inputs"+notes)
		cmd.Index = i
		cmd.Input, cmd.Response = c.fields(n.get("input"), "example"), c.fields(n.get("response"), "")
		cmd.Awaited = len(cmd.Actors) > 0 && !slices.ContainsFunc(cmd.Actors, func(a *Actor) bool { return !a.System })
		if cmd.AwaitWithin = c.period(n.get("await_within")); cmd.AwaitWithin > 0 && !cmd.Awaited {
			c.errorf(n.get("await_within"), "await_within needs a command that only system actors may send")
		}
		list := slices.Concat(c.list(n.get("outcomes")), shared[cmd])
		if len(list) > MaxOutcomes || len(list) == 0 && n.get("outcomes").is(listNode) {
			c.errorf(n, "a command must have from 1 to %d outcomes", MaxOutcomes)
			continue
		}
		c.outcomes(cmd, list)
	}
}

// outcomeGroups returns the outcomes that groups add to each command.
func (c *compiler) outcomeGroups() map[*Command][]*node {
	groups := c.all("outcome_groups")
	slices.SortStableFunc(groups, func(a, b *node) int { return strings.Compare(a.get("name").str(), b.get("name").str()) })
	shared := map[*Command][]*node{}
	for _, n := range groups {
		c.keys(n, "an outcome group", "name! outcomes! commands actor domain except"+notes)
		members := c.allAmong(c.list(n.get("commands")), "command", Names(c.spec.Commands))
		except := c.allAmong(c.list(n.get("except")), "command", Names(c.spec.Commands))
		if a := lookup(c, n.get("actor"), "actor", c.spec.Actors); a != nil {
			members = append(members, a.May...)
		}
		domain := c.among(n.get("domain"), "domain", c.spec.Domains)
		for _, cmd := range c.spec.Commands {
			if (slices.Contains(members, cmd.Name) || domain != "" && cmd.Domain == domain) && !slices.Contains(except, cmd.Name) {
				shared[cmd] = append(shared[cmd], c.list(n.get("outcomes"))...)
			}
		}
	}
	return shared
}

// outcomes compiles effects first, because a guard reads the row that any of
// the command's outcomes addresses.
func (c *compiler) outcomes(cmd *Command, list []*node) {
	sc := scope{bare: cmd.Input, root: Input, inputPrefix: "input", input: cmd.Input, now: true}
	if len(cmd.Actors) > 0 {
		for _, f := range cmd.Actors[0].Attributes {
			if !slices.ContainsFunc(cmd.Actors, func(a *Actor) bool { return a.Attributes.Get(f.Name) == nil }) {
				sc.caller = append(sc.caller, f)
			}
		}
	}
	for _, n := range list {
		if !c.keys(n, "an outcome", outcomeKeys) {
			continue
		}
		o := &Outcome{Name: c.name(n.get("name"), "an outcome", kebabName), Index: len(cmd.Outcomes), Command: cmd}
		if cmd.Outcome(o.Name) != nil {
			c.errorf(n.get("name"), "%s has two outcomes named %q", cmd.Name, o.Name)
		}
		cmd.Outcomes, c.written[o] = append(cmd.Outcomes, o), n
		c.effect(o, n, sc)
		if cmd.Subject == nil {
			cmd.Subject = o.Subject
		}
	}
	// Creations come first, because existing_instance addresses what they create.
	for _, creations := range []bool{true, false} {
		for _, o := range cmd.Outcomes {
			if (o.Effect == Creates) == creations {
				c.outcome(o, c.written[o], sc)
			}
		}
	}
	for _, o := range cmd.Outcomes {
		c.place(o, c.written[o])
	}
	c.precedence(cmd)
	cmd.footprint()
}

// change reads which of the effect keys n has, and on what.
func (c *compiler) change(n *node) (ch Change) {
	for effect, key := range effectKeys {
		target := n.get(key)
		if effect == 0 || target == nil {
			continue
		}
		if ch.Effect != NoEffect {
			c.errorf(target, "%s cannot stand beside %s", key, effectKeys[ch.Effect])
			continue
		}
		name := target
		if dot := strings.LastIndexByte(target.text, '.'); Effect(effect) == Moves && dot >= 0 && Find(c.spec.Entities, target.text) == nil {
			name = target.withText(target.text[:dot])
		}
		if ch.Entity = lookup(c, name, "entity", c.spec.Entities); ch.Entity == nil {
			continue
		}
		if ch.Effect = Effect(effect); ch.Effect == Moves {
			moves := Names(ch.Entity.Transitions)
			move := c.among(target.withText(strings.TrimPrefix(target.text, name.text+".")), "transition of "+name.text, moves)
			if i := slices.Index(moves, move); i >= 0 {
				ch.Move = ch.Entity.Transitions[i]
			} else {
				ch.Effect = Updates
			}
		}
	}
	return ch
}

func (c *compiler) effect(o *Outcome, n *node, sc scope) {
	o.Change = c.change(n)
	instance, instances := n.get("instance"), n.get("instances")
	switch {
	case o.Effect == NoEffect:
		if slices.ContainsFunc(effectKeys[1:], func(key string) bool { return n.get(key) != nil }) {
			return
		}
		for _, key := range []string{"instance", "instances", "sets", "affects"} {
			if n.get(key) != nil {
				c.errorf(n.get(key), "%s needs creates, moves, updates, deletes or preserves", key)
			}
		}
	case (instance == nil) == (instances == nil):
		c.errorf(n, "%s needs exactly one of instance and instances", effectKeys[o.Effect])
		o.Change = Change{}
	case instances != nil:
		if o.Effect == Creates || o.Effect == Preserves {
			c.errorf(instances, "%s cannot take instances", effectKeys[o.Effect])
		}
		c.keys(instances, "instances", "where!")
		if o.Where = c.predicate(instances.get("where"), sc.over(o.Entity)); o.Where == nil {
			o.Change = Change{}
		}
	case o.Effect != Creates:
		o.Subject = &Subject{o.Entity, c.path(instance, c.text(instance), sc)}
		c.assignable(instance, o.Subject.Key.Type, o.Entity.Identity())
	}
}

func (c *compiler) outcome(o *Outcome, n *node, sc scope) {
	cmd := o.Command
	if o.Subject == nil && o.Effect == NoEffect {
		o.Subject = cmd.Subject
	}
	if c.flag(n.get("existing_instance")) {
		o.Subject = c.createdSubject(cmd, n)
	}
	if o.Subject != nil {
		sc.subject = o.Subject.Entity
	}
	o.When = c.predicate(n.get("when"), sc)
	o.External, o.BeforeRow = c.text(n.get("external")), c.flag(n.get("before_row"))
	c.subjectGuards(o, n, sc)
	o.Related = c.related(o, n.get("when_related"), sc)

	src := sources{c, o, sc}
	if o.Entity != nil {
		o.Sets = src.sets(n.get("sets"), o.Entity)
	}
	src.emissions(n)
	for _, entry := range c.list(n.get("affects")) {
		if ch, ok := src.affects(entry); ok {
			o.Affects = append(o.Affects, ch)
		}
	}
	if o.Effect == Creates {
		c.creation(o, n)
	} else if into := n.get("into"); into != nil {
		c.errorf(into, "into needs creates")
	}
	if origin := n.get("replays"); origin != nil {
		if o.Replays = cmd.Outcome(c.among(origin, "outcome", Names(cmd.Outcomes))); o.Replays != nil {
			o.Replays.Retained = true
		}
	}
	o.Returns = c.flag(n.get("returns"))
	c.flag(n.get("refuses"))
	c.word(n.get("accepts"), "value of accepts", "nothing")
	compensates := c.flag(n.get("compensates")) && o.External != ""
	if o.Refuses() && (len(o.Emits) > 0 || o.Effect != NoEffect && !compensates) {
		c.errorf(n.get("error"), "a refusal emits nothing, and changes nothing unless it is external and compensates")
	}
}

// createdSubject returns the row that the command would create under an
// identity that the caller chose.
func (c *compiler) createdSubject(cmd *Command, n *node) *Subject {
	for _, o := range cmd.Outcomes {
		if key := o.SuppliedIdentity(); key != nil {
			return &Subject{o.Entity, key}
		}
	}
	c.errorf(n, "existing_instance needs an outcome that creates a row with an identity from the input")
	return nil
}

func (c *compiler) creation(o *Outcome, n *node) {
	if o.Into = c.among(n.get("into"), "state", o.Entity.States); o.Into == "" {
		o.Into = o.Entity.Initial
	}
	var valid []string
	for i, e := range o.Emits {
		valid = append(valid, Names(e.Fields)...)
		if f := e.Fields.Get(n.get("instance").str()); f != nil && o.IdentityField == nil {
			o.IdentityEvent, o.IdentityField = i, f
			c.assignable(n.get("instance"), f.Type, o.Entity.Identity())
		}
	}
	if len(o.Emits) == len(n.get("emits").elems()) { // or else an unknown event was reported
		c.among(n.get("instance"), "field of an emitted event", valid)
	}
}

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
		o.States = slices.DeleteFunc(slices.Clone(o.Move.From), func(s string) bool { return (s != o.Move.To) != *o.StateChange })
	}
	if (states != nil || changes != nil) && len(o.States) == 0 {
		c.errorf(n, "no state can select this outcome")
	}
	if stored.get("predicate") != nil {
		c.keys(stored, "when_subject", "predicate:9")
		o.WhenSubject = c.predicate(stored.get("predicate"), sc.over(e))
	} else if c.keys(stored, "when_subject", "field! equals! predicate") {
		equality := &node{kind: mapNode, keys: []*node{stored.get("field")}, items: []*node{stored.get("equals")}, pos: stored.pos}
		o.WhenSubject = c.predicate(equality, sc.over(e))
	}
}

func (c *compiler) related(o *Outcome, n *node, sc scope) *Related {
	if !c.keys(n, "when_related", "via predicate entity where:22 exists count forall -all") {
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

// place files o under the step at which it answers.
func (c *compiler) place(o *Outcome, n *node) {
	cmd := o.Command
	only := func(slot **Outcome, what string) {
		if *slot != nil {
			c.errorf(n, "%s already has %s: %q", cmd.Name, what, (*slot).Name)
		}
		*slot = o
	}
	guarded := slices.ContainsFunc(n.keys, func(key *node) bool { return strings.HasPrefix(key.text, "when") || key.text == "external" })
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
		if cmd.Order = RelatedFirst; c.spec.Format == 0 {
			cmd.Order = EitherFirst
		}
	}
	if cmd.NotFound = cmd.UnknownInstance; cmd.NotFound != nil || cmd.Subject == nil {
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

// ViaInput reports whether o is guarded by a row that an input names.
func (o *Outcome) ViaInput() bool {
	return o.Related != nil && o.Related.Via != nil && o.Related.Via.Root == Input
}

// Sources calls f for every source of the outcome, with the field it fills.
func (o *Outcome) Sources(f func(*Field, *Source)) {
	var visit func(*Field, *Source)
	visit = func(field *Field, s *Source) {
		if s != nil {
			f(field, s)
			visit(field, s.Else)
			for _, m := range s.Members {
				visit(m.Field, m.Source)
			}
		}
	}
	for _, ch := range o.Changes() {
		for _, a := range ch.Sets {
			visit(a.Field, a.Source)
		}
	}
	for _, e := range append([]Emission{o.Error}, o.Emits...) {
		for i, s := range e.Sources {
			visit(e.Fields[i], s)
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
			mixed := cmd.Subject != nil && (o.Subject != nil && o.Subject.Key.Path != cmd.Subject.Key.Path || o.Effect == Creates && o != cmd.UnknownInstance)
			touch(o.Entity, o.Where == nil && !renames && !mixed)
		}
		for _, ch := range o.Affects {
			touch(ch.Entity, false)
		}
		if o.Related != nil {
			touch(o.Related.Entity, false)
		}
		o.Sources(func(_ *Field, s *Source) {
			for _, hop := range s.Hops {
				touch(hop.Entity, false)
			}
		})
	}
}
