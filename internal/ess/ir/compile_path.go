package ir

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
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
		c.errorf(n, "%q is not a path; a predicate is a comparison, a path, defined(path), missing(path) or a mapping such as {any: [...]}", text)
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
	if o.Field = fields.Get(parts[head]); o.Field == nil {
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
			if s.member = true; t.Kind == Enum {
				s.enum = t
			}
			o.Field, o.Type = f, f.Type
		case t.Kind == JSON:
			s.member = s.position < 0 && part != "count" && part != "utf8_bytes"
		case t.Kind == Union && part == t.Tag:
			s.member, o.Type = true, &Type{Decl: Decl{Name: t.Name}, Kind: Enum, Variants: t.Variants}
		case t.Kind == List && s.position >= 0:
			o.Type, o.optional = t.Of, true
		case part == "count" && (t.Kind == List || t.Kind == Map || t.Kind == String), part == "utf8_bytes" && t.Kind == String:
			o.Type, o.Measure = Primitive(Integer), true
		case sc.view != nil && len(o.steps) == 0 && o.Root == Row && len(c.identified(o.Type)) > 0:
			if s.hop = c.join(n.withText(part), sc.view, o.Field); s.hop == nil {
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

// Whole reports whether o is one field, and not a part of one.
func (o *Operand) Whole() bool { return len(o.steps) == 0 }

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
		c.errorf(n, "%s identifies each of %s; declare a relation that says which is meant", t.Name, strings.Join(Names(candidates), ", "))
	} else if t.Kind != JSON {
		c.errorf(n, "no entity has an identity of type %s", t.Name)
	}
	return nil
}

var (
	offsetSyntax   = regexp.MustCompile(`^([A-Za-z_][\w.]*)\s*([-+])\s*([0-9]+(?:\.[0-9]+)?[smh]?)$`)
	coalesceSyntax = regexp.MustCompile(`^coalesce\(\s*([^,\s]+)\s*,(.+)\)$`)
)

// left compiles the left side of a comparison.
func (c *compiler) left(n *node, text string, sc scope) *Operand {
	m := coalesceSyntax.FindStringSubmatch(text)
	if m == nil {
		return c.path(n, text, sc)
	}
	c.needs(n, 29, "coalesce")
	o := c.path(n, m[1], sc)
	o.Const = c.constant(bareWord(n, strings.TrimSpace(m[2])), o)
	return o
}

// bareWord returns the scalar that text spells within a predicate.
func bareWord(at *node, text string) *node {
	n := at.withText(text)
	if _, number := value.ParseNumber(text); number {
		n.kind = numberNode
	} else if text == "true" || text == "false" {
		n.kind = boolNode
	} else if quoted(text) {
		n.text = text[1 : len(text)-1]
	}
	return n
}

func quoted(s string) bool {
	return len(s) >= 2 && (s[0] == '"' || s[0] == '\'') && s[len(s)-1] == s[0]
}

// right compiles what left is compared with.
func (c *compiler) right(n *node, left *Operand, sc scope) *Operand {
	if n.is(mapNode) {
		return c.explicitOperand(n, sc)
	}
	text, base := strings.TrimSpace(n.text), left.Type.Base()
	word := n
	if n.is(textNode) {
		word = bareWord(n, text)
	}
	isPath := func(text string) bool {
		return pathSyntax.MatchString(text) && (strings.Contains(text, ".") || sc.variables.Get(text) != nil ||
			c.spec.Format >= 22 && sc.bare.Get(text) != nil && base.Variant(text) == nil)
	}
	isNow := func(text string) bool { return text == "now" && sc.now && base.Kind == Timestamp }
	switch m := offsetSyntax.FindStringSubmatch(text); {
	case !word.is(textNode) || quoted(text):
	case m != nil && isNow(m[1]):
		return c.offset(n, c.now(n), m[2], m[3])
	case m != nil && isPath(m[1]) && (left.Type.IsNumber() || base.Kind == Timestamp || strings.Contains(text, " ")):
		c.needs(n, 22, "an offset")
		return c.offset(n, c.path(n, m[1], sc), m[2], m[3])
	case isPath(text):
		return c.path(n, text, sc)
	case isNow(text):
		return c.now(n)
	case text == "null":
		c.errorf(n, "nothing equals null; write defined(%s) or not defined(%[1]s)", left.Path)
		return &Operand{Type: Primitive(JSON)}
	case strings.Contains(text, "&&") || strings.Contains(text, "||"):
		c.errorf(n, "&& and || are not part of a predicate; write {all: [...]} or {any: [...]}, or quote the text")
		return &Operand{Type: Primitive(JSON)}
	case sc.bare.Get(text) != nil && base.Variant(text) == nil && c.spec.Format != 0:
		c.needs(n, 22, "comparing with the field "+strconv.Quote(text))
		return &Operand{Type: Primitive(JSON)}
	}
	return &Operand{Const: c.constant(word, left), Type: left.Type}
}

func (c *compiler) now(n *node) *Operand {
	c.needs(n, 16, "now")
	c.spec.UsesNow = true
	return &Operand{Root: Now, Type: Primitive(Timestamp)}
}

// explicitOperand compiles the forms that ir.json and suites use.
func (c *compiler) explicitOperand(n *node, sc scope) *Operand {
	c.keys(n, "an operand", "fact offset utf8_bytes")
	if fact := n.get("fact"); fact != nil {
		return c.path(fact, c.text(fact), sc)
	}
	if text := n.get("utf8_bytes"); text != nil {
		return c.path(text, c.text(text)+".utf8_bytes", sc)
	}
	if offset := n.get("offset"); c.keys(offset, "an offset", "fact! add subtract") {
		sign, amount := "+", offset.get("add")
		if amount == nil {
			sign, amount = "-", offset.get("subtract")
		}
		return c.offset(offset, c.path(offset, c.text(offset.get("fact")), sc), sign, c.text(amount))
	}
	c.errorf(n, "an operand needs one of fact, offset and utf8_bytes")
	return &Operand{Type: Primitive(JSON)}
}

func (c *compiler) offset(n *node, o *Operand, sign, amount string) *Operand {
	digits := strings.TrimRight(amount, "smh")
	unit := map[string]int64{"s": 1, "m": 60, "h": 3600}[amount[len(digits):]]
	v, ok := value.ParseNumber(sign + digits)
	if unit != 0 {
		count, err := strconv.ParseInt(sign+digits, 10, 32)
		const maxSeconds = 9e9 // what a time.Duration holds
		v, ok = value.OfInt(count*unit), err == nil && max(count, -count)*unit < maxSeconds
	}
	kind := o.Type.Base().Kind
	if fits := kind == JSON || unit != 0 && kind == Timestamp || unit == 0 && o.Type.IsNumber(); !ok || !fits {
		c.errorf(n, "%s cannot be offset by %q: a number takes a number, and a timestamp whole s, m or h", o.Type.Name, amount)
	}
	o.Offset = v
	return o
}

// constant reads a literal that o is compared with. Only the representation
// must fit: a guard may well compare with a value that an invariant excludes.
func (c *compiler) constant(n *node, o *Operand) value.Value {
	t := o.Type.Base()
	switch {
	case !n.scalar():
		c.errorf(n, "expected text, a number or a boolean; to test for absence write not defined(%s)", o.Path)
		return value.Value{}
	case t.IsNumber():
		t = Primitive(Decimal)
	case t.Kind == UUID || t.Kind == Bytes:
		t = Primitive(String)
	}
	return c.literal(n, t)
}

// Head returns the first part of the path.
func (o *Operand) Head() string {
	head, _, _ := strings.Cut(o.Path, ".")
	return head
}
