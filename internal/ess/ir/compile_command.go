package ir

import (
	"slices"
	"strings"
)

// MaxOutcomes is how many outcomes a command may have.
const MaxOutcomes = 63

const outcomeKeys = "name! when when_subject_state:3 when_state_changes when_subject:6 when_related:18 " +
	"wrong_state unknown_instance:15 existing_instance:16 input_absent:16 external before_row:25 creates " +
	"moves updates deletes:15 preserves instance instances:16 into:15 affects:16 sets emits payload error " +
	"compensates:22 refuses accepts:15 replays returns one_time_response:21" + notes

func (c *compiler) commands() {
	shared := c.outcomeGroups()
	for i, cmd := range c.spec.Commands {
		n := c.written[cmd]
		c.keys(n, "a command",
			"name input response outcomes! await_within:27 fixture_inputs:13 undeclared_fields:24"+notes)
		cmd.Index = i
		cmd.Input, cmd.Response = c.fields(n.get("input"), "example"), c.fields(n.get("response"), "")
		cmd.OpenResponse = c.open(n)
		cmd.Awaited = len(cmd.Actors) > 0 && !slices.ContainsFunc(cmd.Actors, func(a *Actor) bool { return !a.System })
		cmd.AwaitWithin = c.period(n.get("await_within"))
		if cmd.AwaitWithin > 0 && !cmd.Awaited {
			c.errorf(n.get("await_within"), "await_within needs a command that only system actors may send")
		}
		list := slices.Concat(c.list(n.get("outcomes")), shared[cmd])
		if len(list) > MaxOutcomes || len(list) == 0 && n.get("outcomes").is(listNode) {
			c.errorf(n, "a command must have from 1 to %d outcomes", MaxOutcomes)
			continue
		}
		c.outcomes(cmd, list)
		c.entries(n.get("fixture_inputs"), func(input, name *node) { c.fixtureInput(cmd, input, name) })
	}
	sortByName(c.spec.Fixtures)
}

// fixtureInput has the target provide an input. A test could then no longer choose
// an outcome or a row with it, so it must do neither.
func (c *compiler) fixtureInput(cmd *Command, input, name *node) {
	f := c.field(input, "input of "+cmd.Name, cmd.Input)
	if f == nil {
		return
	}
	f.Fixture = c.name(name, "a fixture", kebabName)
	if cmd.Decides(f) {
		c.errorf(input, "%q cannot be a fixture, since it names the row or a guard reads it", f.Name)
	}
	switch other := c.spec.Fixtures.Get(f.Fixture); {
	case other == nil:
		c.spec.Fixtures = append(c.spec.Fixtures, &Field{Name: f.Fixture, Type: f.Type})
	case other.Type.Name != f.Type.Name:
		c.errorf(name, "the fixture %q is %s here and %s elsewhere", f.Fixture, f.Type.Name, other.Type.Name)
	}
}

func (c *compiler) oneTime(o *Outcome, list *node) {
	for _, name := range c.list(list) {
		f := c.field(name, "field of the response", o.Command.Response)
		switch {
		case f == nil:
		case f.Type.Base().Kind != String || f.Type.MayBeAbsent():
			c.errorf(name, "a one-time value must be a String that is not optional, and %s is %s", f.Name, f.Type.Name)
		case !o.Returns:
			c.errorf(list, "one_time_response needs returns: true")
		default:
			o.OneTime, c.spec.UsesOneTime = append(o.OneTime, f), true
		}
	}
	c.last = append(c.last, func() {
		if o.Retained && len(o.OneTime) > 0 {
			c.errorf(list, "another outcome replays this one, and so would show its one-time response again")
		}
	})
}

// outcomeGroups returns the outcomes that groups add to each command.
func (c *compiler) outcomeGroups() map[*Command][]*node {
	groups := c.all("outcome_groups")
	slices.SortStableFunc(groups, func(a, b *node) int {
		return strings.Compare(a.get("name").str(), b.get("name").str())
	})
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
			if (slices.Contains(members, cmd.Name) || domain != "" && cmd.Domain == domain) &&
				!slices.Contains(except, cmd.Name) {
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
		if dot := strings.LastIndexByte(target.text, '.'); Effect(effect) == Moves && dot >= 0 &&
			Find(c.spec.Entities, target.text) == nil {
			name = target.withText(target.text[:dot])
		}
		ch.Entity = lookup(c, name, "entity", c.spec.Entities)
		if ch.Entity == nil {
			continue
		}
		ch.Effect = Effect(effect)
		if ch.Effect == Moves {
			moves := Names(ch.Entity.Transitions)
			move := c.among(target.withText(strings.TrimPrefix(target.text, name.text+".")), "transition of "+name.text,
				moves)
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
		o.Where = c.predicate(instances.get("where"), sc.over(o.Entity))
		if o.Where == nil {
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
		o.Replays = cmd.Outcome(c.among(origin, "outcome", Names(cmd.Outcomes)))
		if o.Replays != nil {
			o.Replays.Retained = true
		}
	}
	o.Returns = c.flag(n.get("returns"))
	if o.Returns && len(cmd.Response) == 0 {
		c.errorf(n.get("returns"), "returns needs a command with a response")
	}
	c.oneTime(o, n.get("one_time_response"))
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
	o.Into = c.among(n.get("into"), "state", o.Entity.States)
	if o.Into == "" {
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
