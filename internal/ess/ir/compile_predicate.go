package ir

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

const maxPredicateNesting = 32

var comparisons = map[string]Op{
	"==": Eq, "eq": Eq, "equals": Eq, "!=": Ne, "ne": Ne, "not_equals": Ne,
	"<": Lt, "lt": Lt, "<=": Le, "lte": Le, "le": Le, ">": Gt, "gt": Gt, ">=": Ge, "gte": Ge, "ge": Ge,
}

var textOperators = map[string]Op{
	"starts_with": StartsWith, "ends_with": EndsWith, "contains": Contains, "equals_ignore_case": InFold,
	"in_ignore_case": InFold,
}

// ParsePredicate compiles a predicate of a suite, in JSON. It has no types, and
// reads its paths from the object in Env.Row[0].
func ParsePredicate(data []byte) (*Predicate, error) {
	c := &compiler{diagnostics: &diagnostics{}, spec: &Spec{}}
	n := c.parse("predicate", bytes.NewReader(data))
	if n == nil {
		c.at(Position{File: "predicate"}, "there is none")
	}
	p := c.predicate(n, scope{untyped: true})
	return p, c.err()
}

// predicate compiles n, and returns nil if n is nil.
func (c *compiler) predicate(n *node, sc scope) *Predicate {
	if n == nil {
		return nil
	}
	p := c.condition(n, sc, 1)
	p.source = n
	return p
}

func negate(p *Predicate) *Predicate { return &Predicate{Op: Not, Kids: []*Predicate{p}} }

func (c *compiler) condition(n *node, sc scope, depth int) *Predicate {
	p := &Predicate{Op: All}
	switch {
	case depth > maxPredicateNesting:
		c.errorf(n, "the predicate is nested deeper than the limit of %d", maxPredicateNesting)
	case n.is(listNode):
		return c.junction(All, n, sc, depth)
	case n.is(mapNode):
		for i, key := range n.keys {
			p.Kids = append(p.Kids, c.clause(key, n.items[i], sc, depth))
		}
		if len(p.Kids) == 1 {
			return p.Kids[0]
		}
	case n.scalar():
		return c.compact(n, strings.TrimSpace(n.text), sc, depth)
	default:
		c.errorf(n, "expected a predicate")
	}
	return p
}

func (c *compiler) junction(op Op, n *node, sc scope, depth int) *Predicate {
	p := &Predicate{Op: op}
	for _, kid := range n.oneOrMore() {
		p.Kids = append(p.Kids, c.condition(kid, sc, depth+1))
	}
	return p
}

var (
	presenceSyntax   = regexp.MustCompile(`^(defined|exists|missing)\(\s*(.*?)\s*\)$`)
	comparisonSyntax = regexp.MustCompile(`(?s)^((?:"[^"]*"|'[^']*'|[^"'])+?)\s*(==|!=|<=|>=|<|>)\s*(.+)$`)
)

// compact compiles a predicate that is written as one string.
func (c *compiler) compact(n *node, text string, sc scope, depth int) *Predicate {
	if rest, ok := strings.CutPrefix(text, "not "); ok {
		return negate(c.condition(n.withText(rest), sc, depth+1))
	}
	switch text {
	case "always", "true":
		return &Predicate{Op: All}
	case "never", "false":
		return &Predicate{Op: Any}
	}
	if m := comparisonSyntax.FindStringSubmatch(text); m != nil {
		return c.comparison(c.left(n, m[1], sc), comparisons[m[2]], n.withText(m[3]), sc)
	}
	if m := presenceSyntax.FindStringSubmatch(text); m != nil {
		p := &Predicate{Op: Defined, Left: c.path(n, m[2], sc)}
		if m[1] == "missing" {
			return negate(p)
		}
		return p
	}
	return &Predicate{Op: Truthy, Left: c.left(n, text, sc)}
}

func (c *compiler) comparison(left *Operand, op Op, n *node, sc scope) *Predicate {
	return c.compared(n, left, op, c.right(n, left, sc))
}

// compared checks that two operands can be compared, and returns the comparison.
func (c *compiler) compared(n *node, left *Operand, op Op, right *Operand) *Predicate {
	a, b := left.Type.Base(), right.Type.Base()
	p := &Predicate{Op: op, Left: left, Right: right, instants: a.Kind == Timestamp}
	textual := func(t *Type) bool { return t.Kind == String || t.Kind == UUID || t.Kind == Enum }
	switch {
	case a.Kind == JSON || b.Kind == JSON:
	case a.Kind != b.Kind && (!a.IsNumber() || !b.IsNumber()) && (!textual(a) || !textual(b)):
		c.errorf(n, "%s cannot be compared with %s", left.Type.Name, right.Type.Name)
	case a.Kind == Duration && c.has(27):
		p.Left, p.Right = computed(Primitive(Decimal), "seconds", left), computed(Primitive(Decimal), "seconds", right)
	case op > Ne && !a.IsNumber() && a.Kind != String && a.Kind != UUID && a.Kind != Timestamp:
		c.errorf(n, "values of %s have no order", left.Type.Name)
	case op <= Ne && right.Root == Now:
		c.errorf(n, "now can only be ordered, not compared for equality")
	}
	return p
}

// clause compiles one entry of a mapping.
func (c *compiler) clause(key, n *node, sc scope, depth int) *Predicate {
	switch key.text {
	case "all", "and", "all_of":
		return c.junction(All, n, sc, depth)
	case "any", "or":
		return c.junction(Any, n, sc, depth)
	case "none", "none_of_these":
		return negate(c.junction(Any, n, sc, depth))
	case "not":
		return negate(c.condition(n, sc, depth+1))
	case "forall", "exists", "distinct":
		if sc.bare.Get(key.text) == nil || n.get("as") != nil {
			return c.quantifier(key, n, sc, depth)
		}
	case "window":
		if n.get("at") != nil {
			return c.window(key, n, sc)
		}
	case "compare":
		if sc.bare.Get(key.text) == nil || n.get("op") != nil {
			return c.explicitComparison(n, sc)
		}
	}
	left := c.left(key, key.text, sc)
	switch n.kind {
	case listNode:
		return c.membership(left, n)
	case mapNode:
		p := &Predicate{Op: All}
		for i, operator := range n.keys {
			p.Kids = append(p.Kids, c.operator(left, operator, n.items[i], sc))
		}
		return p
	}
	right := &Operand{Const: c.constant(n, left), Type: left.Type}
	return &Predicate{Op: Eq, Left: left, Right: right, instants: left.Type.Base().Kind == Timestamp}
}

func (c *compiler) explicitComparison(n *node, sc scope) *Predicate {
	if !c.keys(n, "compare", "left! op! right! as") {
		return &Predicate{}
	}
	var left *Operand
	if l := n.get("left"); l.is(mapNode) {
		left = c.explicitOperand(l, sc)
	} else {
		left = c.left(l, c.text(l), sc)
	}
	op, ok := comparisons[c.among(n.get("op"), "comparison", slices.Sorted(maps.Keys(comparisons)))]
	if !ok {
		return &Predicate{}
	}
	p := c.comparison(left, op, n.get("right"), sc)
	p.instants = p.instants || c.word(n.get("as"), "way to compare", "timestamp") != ""
	return p
}

func (c *compiler) membership(left *Operand, n *node) *Predicate {
	p := &Predicate{Op: In, Left: left, instants: left.Type.Base().Kind == Timestamp}
	for _, item := range n.oneOrMore() {
		if strings.HasPrefix(item.text, "input.") || strings.HasPrefix(item.text, "param.") {
			c.errorf(item, "a membership test takes literals only; compare with ==, or range over a list with exists")
		}
		p.Values = append(p.Values, c.constant(item, left))
	}
	return p
}

func (c *compiler) operator(left *Operand, key, n *node, sc scope) *Predicate {
	if op, ok := comparisons[key.text]; ok {
		return c.comparison(left, op, n, sc)
	}
	if op, ok := textOperators[key.text]; ok {
		if kind := left.Type.Base().Kind; kind != String && kind != JSON {
			c.errorf(key, "%s applies to text, not to %s", key.text, left.Type.Name)
		}
		c.needs(key, 8, key.text)
		p, literals := &Predicate{Op: op, Left: left}, []*node{n}
		if key.text == "in_ignore_case" {
			literals = n.oneOrMore()
		}
		for _, item := range literals {
			p.Values = append(p.Values, value.OfText(c.text(item)))
		}
		return p
	}
	switch key.text {
	case "any_of", "in", "one_of":
		return c.membership(left, n)
	case "none_of", "not_in":
		return negate(c.membership(left, n))
	case "trimmed":
		return c.trimmed(left, key, n, sc)
	case "truthy":
		return &Predicate{Op: Truthy, Left: left}
	case "exists", "defined":
		p := &Predicate{Op: Defined, Left: left}
		if !c.flag(n) {
			return negate(p)
		}
		return p
	}
	valid := strings.Fields("any_of in one_of none_of not_in truthy exists defined trimmed")
	c.unknown(key, "operator", key.text, slices.Concat(valid, slices.Sorted(maps.Keys(comparisons)),
		slices.Sorted(maps.Keys(textOperators))))
	return &Predicate{}
}

// trimmed compiles tests of a text without the white space at its ends.
func (c *compiler) trimmed(left *Operand, key, n *node, sc scope) *Predicate {
	c.needs(key, 25, `"trimmed"`)
	if kind := left.Type.Base().Kind; kind != String && kind != JSON {
		c.errorf(key, "trimmed applies to text, not to %s", left.Type.Name)
	}
	text, p := *left, &Predicate{Op: All}
	text.Trimmed = true
	if !c.keys(n, "trimmed", "equals in equals_ignore_case in_ignore_case starts_with ends_with contains") {
		return p
	}
	if len(n.keys) == 0 {
		c.errorf(n, "trimmed needs a test, such as {equals: none}")
	}
	c.entries(n, func(operator, item *node) {
		if operator.text == "equals" { // its operand is a literal, as that of the others is
			p.Kids = append(p.Kids, c.membership(&text, item))
		} else {
			p.Kids = append(p.Kids, c.operator(&text, operator, item, sc))
		}
	})
	return p
}

func (c *compiler) quantifier(key, n *node, sc scope, depth int) *Predicate {
	p, keys := &Predicate{Op: ForAll}, "in! as! that!"
	switch key.text {
	case "exists":
		p.Op = Exists
	case "distinct":
		c.needs(key, 22, "distinct")
		p.Op, keys = Distinct, "in! as! by kind"
	}
	if !c.keys(n, key.text, keys) {
		return &Predicate{}
	}
	p.variable = c.name(n.get("as"), "a variable", fieldName)
	p.Left, sc = c.ranged(n.get("in"), p.variable, sc)
	if p.Op != Distinct {
		p.Kids = []*Predicate{c.condition(n.get("that"), sc, depth+1)}
		return p
	}
	by := n.get("by")
	if by == nil {
		by = n.get("as")
	}
	p.Right = c.path(by, c.text(by), sc)
	p.instants = p.Right.Type.Base().Kind == Timestamp || n.get("kind").str() == "timestamp"
	return p
}

// ranged compiles the path of a collection, and binds name to its elements.
func (c *compiler) ranged(n *node, name string, sc scope) (*Operand, scope) {
	o := c.path(n, c.text(n), sc)
	t := o.Type.Base()
	if t.Kind == List || t.Kind == Map {
		return o, sc.with(name, t.Of)
	}
	if t.Kind != JSON {
		c.errorf(n, "%s is not a list or a map", o.Type.Name)
	}
	return o, sc.with(name, Primitive(JSON))
}
