package ir

import (
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// A compiler turns the documents of a specification into a Spec. It declares
// every name first, so that order does not matter, and it goes on after an
// error, so that one run reports them all.
type compiler struct {
	*diagnostics
	spec *Spec
	docs []*node
	// written holds the node of each declaration.
	written map[named]*node
	// last holds the checks that need everything else compiled.
	last []func()
}

func (d *diagnostics) compile(docs []*node, name string) (*Spec, error) {
	if err := d.err(); err != nil {
		return nil, err // every name in a file that did not parse would be reported as unknown
	}
	c := &compiler{diagnostics: d, spec: &Spec{}, docs: docs, written: map[named]*node{}}
	header := c.header(name)
	s := c.spec
	for _, doc := range docs {
		c.keys(doc, "a file",
			"format system version domains preconditions:15 domain types entities commands events errors views actors "+
				"components bindings conversions topology outcome_groups:12"+notes)
		if domain := c.name(doc.get("domain"), "a domain", dottedName); domain != "" &&
			!slices.Contains(s.Domains, domain) {
			s.Domains = append(s.Domains, domain)
		}
	}
	slices.Sort(s.Domains)
	c.checkDomains(header.get("domains"))

	s.Entities = declare(c, "entities", "name", func(d Decl) *Entity { return &Entity{Decl: d} })
	c.declareTypes()
	s.Events = declare(c, "events", "name", func(d Decl) *Message { return &Message{Decl: d} })
	s.Errors = declare(c, "errors", "name", func(d Decl) *Message { return &Message{Decl: d} })
	s.Commands = declare(c, "commands", "name", func(d Decl) *Command { return &Command{Decl: d} })
	s.Views = declare(c, "views", "name", func(d Decl) *View { return &View{Decl: d} })
	s.Actors = declare(c, "actors", "name", func(d Decl) *Actor { return &Actor{Decl: d} })
	s.Bindings = declare(c, "bindings", "id", func(d Decl) *Binding { return &Binding{Decl: d} })
	s.Components = declare(c, "components", "component", func(d Decl) *Component { return &Component{Decl: d} })

	c.types()
	c.entities()
	for _, m := range slices.Concat(s.Events, s.Errors) {
		c.keys(c.written[m], "an event or error", "name fields"+notes)
		m.Fields = c.fields(c.written[m].get("fields"), "")
	}
	c.conversions()
	c.actors()
	c.commands()
	c.views()
	c.bindings()
	c.components()
	c.preconditions(header.get("preconditions"))
	if err := c.finish(); err != nil {
		return nil, err
	}
	return s, nil
}

// finish makes the last checks, and returns every error.
func (c *compiler) finish() error {
	for _, check := range c.last {
		check()
	}
	return c.err()
}

// header reads the one document that names the system.
func (c *compiler) header(name string) (header *node) {
	for _, doc := range c.docs {
		if n := doc.get("system"); n != nil && header != nil {
			c.errorf(n, "the system is already named in %s", header.pos.File)
		} else if n != nil {
			header = doc
		} else if n := doc.get("preconditions"); n != nil {
			c.errorf(n, "preconditions belong in the file that names the system")
		}
	}
	if header == nil {
		c.at(Position{File: name}, `no file has the key "system", which begins the header`)
		return nil
	}
	c.spec.System = c.name(header.get("system"), "a system", dottedName)
	c.spec.Version = "v" + strings.TrimPrefix(c.text(header.get("version")), "v")
	if _, err := strconv.ParseUint(c.spec.Version[1:], 10, 32); err != nil {
		c.errorf(header, "the header needs a version, written like v1")
	}
	if n := header.get("format"); n != nil {
		format, err := strconv.Atoi(strings.TrimPrefix(n.text, "ess/"))
		if err != nil || format < 1 || !strings.HasPrefix(n.text, "ess/") {
			c.errorf(n, "the format must be written like ess/22")
			return header
		}
		c.spec.Format = format
	} else if header.index("format") < 0 { // an ir.json lowers to a null format
		c.errorf(header, "the header needs a format, written like ess/22")
	}
	return header
}

func (c *compiler) checkDomains(listed *node) {
	if listed == nil {
		return
	}
	names := c.allAmong(c.list(listed), "domain", c.spec.Domains)
	for _, domain := range c.spec.Domains {
		if !slices.Contains(names, domain) {
			c.errorf(listed, "the domain %q is declared but not listed here", domain)
		}
	}
}

// all returns the elements of one list in every document.
func (c *compiler) all(key string) (list []*node) {
	for _, doc := range c.docs {
		list = append(list, c.list(doc.get(key))...)
	}
	return list
}

// declare makes an empty declaration for each element of a list, sorted by name.
func declare[T named](c *compiler, list, nameKey string, empty func(Decl) T) (decls []T) {
	syntax := dottedName
	if nameKey != "name" {
		syntax = kebabName
	}
	seen := map[string]*node{}
	for _, doc := range c.docs {
		for _, n := range c.list(doc.get(list)) {
			name := n.get(nameKey)
			if name == nil {
				name = n.get("name")
			}
			switch first := seen[name.str()]; {
			case name == nil:
				c.errorf(n, "each of the %s needs the key %q", list, nameKey)
			case first != nil:
				c.errorf(name, "%q is already declared at %s:%d", name.text, first.pos.File, first.pos.Line)
			default:
				seen[name.text] = name
				d := empty(Decl{c.name(name, "one of the "+list, syntax), doc.get("domain").str()})
				decls, c.written[d] = append(decls, d), n
			}
		}
	}
	sortByName(decls)
	return decls
}

func sortByName[T named](list []T) {
	slices.SortStableFunc(list, func(a, b T) int { return strings.Compare(a.declName(), b.declName()) })
}

func (c *compiler) entities() {
	for i, e := range c.spec.Entities {
		n := c.written[e]
		c.keys(n, "an entity", "name identity! lifecycle! fields invariants relations"+notes)
		identity := c.oneField(n.get("identity"), "")
		if identity == nil {
			identity = &Field{Type: Primitive(JSON)}
		}
		e.Index = i
		e.Facts = slices.Concat(Fields{identity}, c.fields(n.get("fields"), ""),
			Fields{{Name: "state", Type: Find(c.spec.Types, e.Name+".State")}})
		for j, f := range e.Facts {
			f.Index = j
			if e.Facts.Get(f.Name) != f {
				c.errorf(n, "%s has two facts named %q, counting its identity and state", e.Name, f.Name)
			}
		}
		e.Sourced = make([]bool, len(e.Facts))
		e.Sourced[0], e.Sourced[e.State().Index] = true, true
		c.lifecycle(e, n.get("lifecycle"))
		for _, p := range c.list(n.get("invariants")) {
			e.Invariants = append(e.Invariants, c.predicate(p, scope{bare: e.Facts, root: Row}))
		}
	}
	for _, e := range c.spec.Entities {
		for _, n := range c.list(c.written[e].get("relations")) {
			c.relation(e, n)
		}
	}
}

func (c *compiler) lifecycle(e *Entity, n *node) {
	c.keys(n, "a lifecycle", "initial! states! terminal transitions")
	e.States = e.State().Type.VariantNames()
	e.Initial = c.among(n.get("initial"), "state", e.States)
	e.Terminal = c.allAmong(c.list(n.get("terminal")), "state", e.States)
	for _, t := range c.list(n.get("transitions")) {
		if !c.keys(t, "a transition", "name! from! to!"+notes) {
			continue
		}
		move := &Transition{c.text(t.get("name")), c.allAmong(t.get("from").oneOrMore(), "state", e.States),
			c.among(t.get("to"), "state", e.States)}
		if slices.Contains(Names(e.Transitions), move.Name) {
			c.errorf(t, "the transition %q is declared twice", move.Name)
		}
		for _, state := range move.From {
			if state != move.To && slices.Contains(e.Terminal, state) {
				c.errorf(t, "the transition %q leaves the terminal state %s", move.Name, state)
			}
		}
		e.Transitions = append(e.Transitions, move)
		c.last = append(c.last, func() {
			// An outcome with an error of its own may be the one that was meant to.
			if len(c.errors) == 0 && !c.taken(move) {
				c.errorf(t, "no outcome takes the transition %q", move.Name)
			}
		})
	}
}

func (c *compiler) taken(move *Transition) bool {
	for _, cmd := range c.spec.Commands {
		for _, o := range cmd.Outcomes {
			if slices.ContainsFunc(o.Changes(), func(ch Change) bool { return ch.Move == move }) {
				return true
			}
		}
	}
	return false
}

func (c *compiler) relation(e *Entity, n *node) {
	if !c.keys(n, "a relation", "name! kind! target! cardinality! via!"+notes) {
		return
	}
	r := Relation{
		Name:        c.text(n.get("name")),
		Kind:        c.word(n.get("kind"), "kind of relation", "owns references"),
		Cardinality: c.word(n.get("cardinality"), "cardinality", "one many"),
		Target:      lookup(c, n.get("target"), "entity", c.spec.Entities),
	}
	if r.Target == nil {
		return
	}
	carrier := e
	if r.Kind == "owns" {
		carrier = r.Target
	}
	r.Via = c.among(n.get("via"), "field of "+carrier.Name, Names(carrier.Facts))
	e.Relations = append(e.Relations, r)
}

func (c *compiler) conversions() {
	for _, n := range c.all("conversions") {
		if c.keys(n, "a conversion", "from! to! because!"+notes) {
			c.spec.Conversions = append(c.spec.Conversions,
				Conversion{c.typeRef(n.get("from")), c.typeRef(n.get("to")), c.text(n.get("because"))})
		}
	}
}

func (c *compiler) actors() {
	grantable := slices.Concat(Names(c.spec.Commands), Names(c.spec.Views))
	for _, a := range c.spec.Actors {
		n := c.written[a]
		c.keys(n, "an actor", "name may attributes:16 system:27"+notes)
		a.Attributes, a.System = c.fields(n.get("attributes"), ""), c.flag(n.get("system"))
		a.May = slices.Compact(slices.Sorted(slices.Values(c.allAmong(c.list(n.get("may")), "command or view",
			grantable))))
		for _, name := range a.May {
			if cmd := Find(c.spec.Commands, name); cmd != nil {
				cmd.Actors = append(cmd.Actors, a)
			} else if v := Find(c.spec.Views, name); v != nil {
				c.needs(n.get("may"), 22, "a grant on a view")
				v.Actors = append(v.Actors, a)
			}
		}
	}
}

func (c *compiler) components() {
	for _, comp := range c.spec.Components {
		n := c.written[comp]
		c.keys(n, "a component", "component name owns accepts publishes reached_by cli settings"+notes)
		names := func(key, inner, what string, valid []string) []string {
			c.keys(n.get(key), key, inner)
			return c.allAmong(c.list(n.get(key).get(inner)), what, valid)
		}
		comp.Owns = names("owns", "domains", "domain", c.spec.Domains)
		comp.Accepts = names("accepts", "commands", "command", Names(c.spec.Commands))
		comp.Publishes = names("publishes", "events", "event", Names(c.spec.Events))
		comp.ReachedBy = c.word(n.get("reached_by"), "reach", "in_process network command_line")
		for _, name := range comp.Accepts {
			if cmd := Find(c.spec.Commands, name); cmd != nil && comp.ReachedBy == "network" {
				cmd.Served = true
				cmd.Forbidden = len(cmd.Actors) == 0 && len(c.spec.Actors) > 0
			}
		}
	}
}

func (c *compiler) preconditions(list *node) {
	for _, n := range c.list(list) {
		c.keys(n, "a precondition", "command! as input"+notes)
		p := Precondition{Command: lookup(c, n.get("command"), "command", c.spec.Commands),
			Actor: lookup(c, n.get("as"), "actor", c.spec.Actors)}
		if p.Command == nil {
			continue
		}
		input := n.get("input")
		if input == nil {
			input = &node{kind: mapNode, pos: n.pos}
		}
		provided := func(f *Field) bool { return f.Fixture != "" && input.get(f.Name) == nil }
		written := slices.DeleteFunc(slices.Clone(p.Command.Input), provided)
		members := c.literal(input, &Type{Decl: Decl{Name: "the input"}, Kind: Record, Fields: written}).Members()
		for _, f := range p.Command.Input {
			if provided(f) {
				members = append(members, value.Member{Key: f.Name, Value: value.OfFixture(f.Fixture)})
			}
		}
		p.Input = value.OfObject(members)
		c.spec.Preconditions = append(c.spec.Preconditions, p)
	}
}
