package ir

import (
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

const maxTypeNesting = 32

func (c *compiler) declareTypes() {
	c.spec.Types = declare(c, "types", "name", func(d Decl) *Type { return &Type{Decl: d, Kind: JSON} })
}

func (c *compiler) types() {
	declared := slices.Clone(c.spec.Types)
	for _, e := range c.spec.Entities {
		t := &Type{Decl: Decl{e.Name + ".State", e.Domain}, Kind: Enum, Lifecycle: true}
		for _, n := range c.list(c.written[e].get("lifecycle").get("states")) {
			if n.is(mapNode) && c.keys(n, "a state", "name!:32 wire"+notes) {
				n = n.get("name")
			}
			c.addVariant(t, n, Variant{Name: c.name(n, "a state", stateName)})
		}
		if clash := Find(declared, t.Name); clash != nil {
			c.errorf(c.written[clash], "%s is the name of the states of %s", t.Name, e.Name)
		}
		c.spec.Types = append(c.spec.Types, t)
	}
	sortByName(c.spec.Types)
	for _, t := range declared {
		c.typeBody(t, c.written[t])
	}
	for _, t := range declared {
		if t.wraps(t) {
			c.errorf(c.written[t], "%s is defined as itself", t.Name)
			t.Kind = JSON
		}
	}
	for _, t := range declared {
		sc := scope{bare: t.Fields, root: Row}
		if t.Kind == Newtype {
			sc.bare = Fields{{Name: "value", Type: t.Of}}
		}
		for _, p := range c.list(c.written[t].get("invariants")) {
			t.Invariants = append(t.Invariants, c.predicate(p, sc))
		}
		if t.Kind == Enum {
			c.attributes(t, c.written[t].get("variants").elems())
		}
	}
}

// wraps reports whether unwrapping t leads to inner.
func (t *Type) wraps(inner *Type) bool {
	seen := map[*Type]bool{}
	for !seen[t] && (t.Kind == Optional || t.Kind == Newtype) {
		seen[t] = true
		t = t.Of
		if t == inner {
			return true
		}
	}
	return false
}

func (c *compiler) typeBody(t *Type, n *node) {
	const common = "name kind" + notes
	switch c.word(n.get("kind"), "kind of type", "newtype struct enum union") {
	case "newtype":
		c.keys(n, "a newtype", "of! invariants alphabet:11 prefix:15 reading:3 "+common)
		t.Kind, t.Of = Newtype, c.typeRef(n.get("of"))
		t.Alphabet, t.Prefix = c.text(n.get("alphabet")), c.text(n.get("prefix"))
		if t.Alphabet != "" && strings.Trim(t.Prefix, t.Alphabet) != "" {
			c.errorf(n.get("prefix"), "the prefix %q has characters outside the alphabet, so no text is a value of %s",
				t.Prefix, t.Name)
		}
		c.keys(n.get("reading"), "a reading", "encoding! origins!")
		t.Reading = n.get("reading").value()
	case "struct":
		c.keys(n, "a struct", "fields invariants undeclared_fields:24 "+common)
		t.Kind, t.Fields, t.Open = Record, c.fields(n.get("fields"), ""), c.open(n)
	case "enum":
		c.keys(n, "an enum", "variants! attributes:23 "+common)
		t.Kind, t.Fields = Enum, c.fields(n.get("attributes"), "")
		for _, v := range c.list(n.get("variants")) {
			name := v
			if v.is(mapNode) {
				c.keys(v, "a variant", "name! attributes:23 wire display code"+notes)
				name = v.get("name")
			}
			c.addVariant(t, v, Variant{Name: c.text(name)})
		}
	case "union":
		c.keys(n, "a union", "tag! variants! "+common)
		t.Kind, t.Tag = Union, c.text(n.get("tag"))
		c.entries(n.get("variants"), func(label, payload *node) {
			v := Variant{Name: label.text}
			if payload.is(nullNode) {
				c.needs(label, 22, "a variant without a payload")
			} else {
				v.Type = c.typeRef(payload)
			}
			c.addVariant(t, label, v)
		})
		slices.SortFunc(t.Variants, func(a, b Variant) int { return strings.Compare(a.Name, b.Name) })
	case "":
		c.errorf(n, `a type needs the key "kind"`)
	}
	if (t.Kind == Enum || t.Kind == Union) && len(t.Variants) == 0 {
		c.errorf(n, "%s has no variants", t.Name)
	}
}

// open reports whether a record is declared to take members that it does not declare.
func (c *compiler) open(n *node) bool {
	return c.word(n.get("undeclared_fields"), "value of undeclared_fields", "ignored refused") == "ignored"
}

func (c *compiler) addVariant(t *Type, n *node, v Variant) {
	if t.Variant(v.Name) != nil {
		c.errorf(n, "%q is listed twice", v.Name)
		return
	}
	t.Variants = append(t.Variants, v)
}

func (c *compiler) attributes(t *Type, variants []*node) {
	for _, n := range variants {
		var members []value.Member
		c.entries(n.get("attributes"), func(key, item *node) {
			if f := c.field(key, "attribute", t.Fields); f != nil {
				members = append(members, value.Member{Key: f.Name, Value: c.literal(item, f.Type)})
			}
		})
		if v := t.Variant(n.get("name").str()); v != nil {
			v.Attributes = value.OfObject(members)
		}
		for _, f := range t.Fields {
			if n.get("attributes").get(f.Name) == nil && !f.Type.MayBeAbsent() {
				c.errorf(n, "the variant needs the attribute %q", f.Name)
			}
		}
	}
}

// typeRef reads a type such as Optional<List<String>>. After an error it
// returns Json, about which nothing further is reported.
func (c *compiler) typeRef(n *node) *Type {
	c.text(n)
	if !n.scalar() {
		return Primitive(JSON)
	}
	if strings.Count(n.text, "<") > maxTypeNesting {
		c.errorf(n, "the type is nested deeper than the limit of %d", maxTypeNesting)
		return Primitive(JSON)
	}
	return c.parseType(n, n.text)
}

func (c *compiler) parseType(n *node, text string) *Type {
	text = strings.TrimSpace(text)
	head, rest, generic := strings.Cut(text, "<")
	if !generic {
		if i := slices.Index(Names(primitives), text); i >= 0 {
			if since := map[Kind]int{JSON: 15, Binary64: 2}[Kind(i)]; since > 0 {
				c.needs(n, since, text)
			}
			return primitives[i]
		}
		if t := Find(c.spec.Types, text); t != nil {
			return t
		}
		c.unknown(n, "type", text, Names(slices.Concat(primitives, c.spec.Types)))
		return Primitive(JSON)
	}
	inner, closed := strings.CutSuffix(rest, ">")
	key, element, pair := strings.Cut(inner, ",")
	t := &Type{}
	switch head = c.word(n.withText(strings.TrimSpace(head)), "type", "Optional List Map"); {
	case !closed || head == "Map" && !pair:
		c.errorf(n, `the type %q is not complete; within braces, quote one that has a comma: "Map<K, V>"`, text)
		return Primitive(JSON)
	case head == "Map":
		t.Kind, t.Key, t.Of = Map, c.parseType(n, key), c.parseType(n, element)
		t.Name = "Map<" + t.Key.Name + ", " + t.Of.Name + ">"
		if !slices.Contains(primitives, t.Key) {
			c.errorf(n, "the key of a map must be a primitive, not %s", t.Key.Name)
		}
		return t
	case head == "List":
		t.Kind = List
	default:
		t.Kind = Optional
	}
	t.Of = c.parseType(n, inner)
	t.Name = head + "<" + t.Of.Name + ">"
	return t
}

// fields reads a list of fields, which may also have the extra keys.
func (c *compiler) fields(list *node, extra string) (fields Fields) {
	for _, n := range c.list(list) {
		switch f := c.oneField(n, extra); {
		case f == nil:
		case fields.Get(f.Name) != nil:
			c.errorf(n, "the field %q is declared twice", f.Name)
		default:
			f.Index = len(fields)
			fields = append(fields, f)
		}
	}
	return fields
}

func (c *compiler) oneField(n *node, extra string) *Field {
	c.keys(n, "a field", "name! type! wire display code presence "+extra+notes)
	if n.get("name") == nil {
		return nil
	}
	f := &Field{Name: c.name(n.get("name"), "a field", fieldName), Type: c.typeRef(n.get("type"))}
	f.Presence = c.presence(n.get("presence"), f.Type)
	if example := n.get("example"); example != nil && strings.Contains(extra, "example") {
		f.Example = c.literal(example, f.Type)
	}
	return f
}
