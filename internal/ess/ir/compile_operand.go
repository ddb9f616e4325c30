package ir

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

var (
	offsetSyntax   = regexp.MustCompile(`^([A-Za-z_][\w.]*)\s*([-+])\s*([0-9]+(?:\.[0-9]+)?[smh]?)$`)
	coalesceSyntax = regexp.MustCompile(`^coalesce\(\s*([^,\s()]+)\s*,\s*("[^"]*"|[^()]+?)\s*\)$`)
)

// left compiles the left side of a comparison.
func (c *compiler) left(n *node, text string, sc scope) *Operand {
	m := coalesceSyntax.FindStringSubmatch(text)
	if m == nil && (isCall(text) || c.has(27) && strings.ContainsAny(text, "+*/( ")) {
		return c.expression(n, text, sc, nil)
	} else if m == nil {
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
	case strings.Contains(text, "&&") || strings.Contains(text, "||"):
		c.errorf(n, "&& and || are not part of a predicate; write {all: [...]} or {any: [...]}, or quote the text")
		return &Operand{Type: Primitive(JSON)}
	case c.has(27) && (isCall(text) || base.Kind == Duration && durationSyntax.MatchString(text)),
		c.has(27) && left.Type.IsNumber() && strings.ContainsAny(text, "+*/( "):
		return c.expression(n, text, sc, left.Type)
	case text == "null":
		c.errorf(n, "nothing equals null; write defined(%s) or not defined(%[1]s)", left.Path)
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
	c.keys(n, "an operand", "fact offset utf8_bytes expr")
	if text := n.get("expr"); text != nil {
		return c.expression(text, c.text(text), sc, nil)
	}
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
	c.errorf(n, "an operand needs one of fact, offset, utf8_bytes and expr")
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
		c.errorf(n, "%s cannot be offset by %q: a number takes a number, and a timestamp whole s, m or h", o.Type.Name,
			amount)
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
