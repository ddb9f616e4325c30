package ir

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A scope says what the paths of a predicate or source may read.
type scope struct {
	// bare are the fields that need no prefix, which are found in root.
	bare Fields
	root Root
	// input is read after inputPrefix, which is "" if there is none.
	inputPrefix string
	input       Fields
	subject     *Entity
	caller      Fields
	variables   Fields
	now         bool
	// view lets a path go on through a reference, and records that it does.
	view *View
	// untyped reads any path from the object in Row[0].
	untyped bool
}

// over returns sc with the facts of e as its bare fields.
func (sc scope) over(e *Entity) scope {
	sc.bare, sc.root = e.Facts, Row
	return sc
}

func (sc scope) with(name string, t *Type) scope {
	sc.variables = append(slices.Clip(sc.variables), &Field{Name: name, Index: len(sc.variables), Type: t})
	return sc
}

// namesVariable reports whether a source that begins with a variable's name reads
// it. By themselves, the names that a specification did not choose are plain words.
func namesVariable(name string, dotted bool) bool {
	return dotted || name != changedRow && name != contextRecord
}

// names lists everything with which a path may start.
func (sc scope) names() []string {
	names := slices.Concat(Names(sc.bare), Names(sc.variables))
	add := func(prefix string, fields Fields) {
		for _, f := range fields {
			names = append(names, prefix+"."+f.Name)
		}
	}
	add(sc.inputPrefix, sc.input)
	add("caller", sc.caller)
	if sc.subject != nil {
		add("subject", sc.subject.Facts)
	}
	return names
}

var pathSyntax = regexp.MustCompile(`^[A-Za-z_][\w-]*(\.[\w-]+)*$`)

// path compiles a path. After an error it returns an untyped literal.
func (c *compiler) path(n *node, text string, sc scope) *Operand {
	broken := &Operand{Type: Primitive(JSON)}
	if !pathSyntax.MatchString(text) {
		c.errorf(n, "%q is not a path; a predicate is a comparison, a path, defined(path), "+
			"missing(path) or a mapping such as {any: [...]}", text)
		return broken
	}
	parts := strings.Split(text, ".")
	o := &Operand{Path: text}
	head, fields := 0, sc.bare
	switch prefixed := len(parts) > 1; {
	case sc.variables.Get(parts[0]) != nil:
		o.Root, fields = Variable, slices.Clone(sc.variables)
		slices.Reverse(fields) // the innermost hides the others
	case sc.untyped:
		o.Root, o.Type, o.optional = Row, Primitive(JSON), true
		return c.descend(n, o, parts, sc)
	case sc.bare.Get(parts[0]) != nil:
		o.Root = sc.root
	case prefixed && parts[0] == sc.inputPrefix:
		o.Root, head, fields = Input, 1, sc.input
	case prefixed && parts[0] == "subject" && sc.subject != nil:
		o.Root, head, fields = SubjectRow, 1, sc.subject.Facts
	case prefixed && parts[0] == "caller":
		o.Root, head, fields = Caller, 1, sc.caller
		o.steps = []step{{name: parts[1], member: true}}
	}
	o.Field = fields.Get(parts[head])
	if o.Field == nil {
		c.unknown(n, "field", strings.Join(parts[:head+1], "."), sc.names())
		return broken
	}
	o.Path, o.Index, o.Type = strings.Join(parts[head:], "."), o.Field.Index, o.Field.Type
	return c.descend(n, o, parts[head+1:], sc)
}

// descend extends o by the remaining parts of its path.
func (c *compiler) descend(n *node, o *Operand, parts []string, sc scope) *Operand {
	for _, part := range parts {
		o.optional = o.optional || o.Type.MayBeAbsent()
		t, s := o.Type.Base(), step{name: part, position: -1}
		if position, err := strconv.Atoi(part); err == nil {
			s.position = position
		}
		switch f := t.Fields.Get(part); {
		case f != nil:
			s.member = true
			if t.Kind == Enum {
				s.enum = t
			}
			o.Field, o.Type = f, f.Type
		case t.Kind == JSON:
			s.member = s.position < 0 && part != "count" && part != "utf8_bytes"
		case t.Kind == Union && part == t.Tag:
			s.member, o.Type = true, &Type{Decl: Decl{Name: t.Name}, Kind: Enum, Variants: t.Variants}
		case t.Kind == List && s.position >= 0:
			o.Type, o.optional = t.Of, true
		case part == "count" && (t.Kind == List || t.Kind == Map || t.Kind == String), part == "utf8_bytes" &&
			t.Kind == String:
			o.Type, o.Measure = Primitive(Integer), true
		case sc.view != nil && len(o.steps) == 0 && o.Root == Row && len(c.identified(o.Type)) > 0:
			s.hop = c.join(n.withText(part), sc.view, o.Field)
			if s.hop == nil {
				return &Operand{Type: Primitive(JSON)}
			}
			o.Field, o.Type, o.optional = s.hop.Field, s.hop.Field.Type, true
		default:
			valid := Names(t.Fields)
			if t.Kind == List || t.Kind == Map || t.Kind == String {
				valid = []string{"count"}
			}
			c.unknown(n, "part of "+o.Type.Name, part, valid)
			return &Operand{Type: Primitive(JSON)}
		}
		o.steps = append(o.steps, s)
	}
	o.optional = o.optional || o.Type.MayBeAbsent()
	return o
}

// identified returns the entities whose identity has type t.
func (c *compiler) identified(t *Type) (entities []*Entity) {
	for _, e := range c.spec.Entities {
		if e.Identity().Type == t.Required() {
			entities = append(entities, e)
		}
	}
	return entities
}

// referent returns the entity that a value of type t names. Where several have
// that identity type, a relation on the field of carrier that holds it decides.
func (c *compiler) referent(n *node, t *Type, carrier *Entity, field string) *Entity {
	candidates := c.identified(t)
	if len(candidates) == 1 {
		return candidates[0]
	}
	for _, e := range c.spec.Entities {
		for _, r := range e.Relations {
			if r.Via == field && r.Kind == "references" && e == carrier {
				return r.Target
			}
			if r.Via == field && r.Kind == "owns" && r.Target == carrier {
				return e
			}
		}
	}
	if len(candidates) > 1 {
		c.errorf(n, "%s identifies each of %s; declare a relation that says which is meant", t.Name,
			strings.Join(Names(candidates), ", "))
	} else if t.Kind != JSON {
		c.errorf(n, "no entity has an identity of type %s", t.Name)
	}
	return nil
}
