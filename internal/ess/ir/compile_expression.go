package ir

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// maxTokens bounds an expression, and with that how deep it nests and how long a
// number it can make.
const maxTokens = 500

var (
	tokenSyntax    = regexp.MustCompile(`"[^"]*"|'[^']*'|[0-9]+(?:\.[0-9]+)?[smh]?|[A-Za-z_]\w*(?:\.\w+)*|[=!<>]=|\S`)
	durationSyntax = regexp.MustCompile(`^([0-9]+)([smh])$`)
	callSyntax     = regexp.MustCompile(`(?s)^(\w+)\(.*\)$`)
)

// operatorLevels lists the operators between two operands, the loosest first.
var operatorLevels = [][]string{{"or"}, {"and"}, {"==", "!=", "<", "<=", ">", ">=", "in", "not"}, {"+", "-"},
	{"*", "/"}}

const comparisonLevel = 2

func functionNames() []string {
	return append(slices.Sorted(maps.Keys(functions)), "abs", "coalesce", "defined", "max", "min", "round")
}

// isCall reports whether text is the call of a function that expressions have.
func isCall(text string) bool {
	m := callSyntax.FindStringSubmatch(text)
	return m != nil && slices.Contains(functionNames(), m[1])
}

// A parser compiles one expression. It reports only its first error.
type parser struct {
	c      *compiler
	at     *node
	scope  scope
	tokens []string
	failed bool
}

// expression compiles text. A bare word in it may be a variant of the type wanted.
// After an error it returns an untyped literal.
func (c *compiler) expression(n *node, text string, sc scope, want *Type) *Operand {
	c.needs(n, 27, "an expression")
	p := &parser{c: c, at: n, scope: sc, tokens: tokenSyntax.FindAllString(text, maxTokens+1)}
	if len(p.tokens) > maxTokens {
		return p.fail("the expression is longer than the limit of %d words and signs", maxTokens)
	}
	o := p.operand(0, want)
	if len(p.tokens) > 0 || p.failed {
		return p.fail("the expression cannot go on with %q", p.next())
	}
	if o.Root != Computed { // so that it is written again as it was
		o = computed(o.Type, "coalesce", o)
	}
	o.Path = text
	return o
}

func (p *parser) fail(format string, args ...any) *Operand {
	if !p.failed {
		p.c.errorf(p.at, format, args...)
	}
	p.failed, p.tokens = true, nil
	return &Operand{Type: Primitive(JSON)}
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *parser) expect(token string) {
	if got := p.next(); got != token {
		p.fail("the expression needs %q where it has %q", token, got)
	}
}

func computed(t *Type, function string, arguments ...*Operand) *Operand {
	optional := slices.ContainsFunc(arguments, func(o *Operand) bool { return o.optional })
	return &Operand{Root: Computed, Type: t, Expression: &Expression{Function: function, Arguments: arguments},
		optional: optional}
}

// holds returns the Boolean that says whether a condition holds.
func holds(condition *Predicate) *Operand {
	o := computed(Primitive(Boolean), "holds")
	o.Expression.Condition, o.optional = condition, true
	return o
}

// condition is the inverse of holds.
func (p *parser) condition(o *Operand) *Predicate {
	if o.Root == Computed && o.Expression.Function == "holds" {
		return o.Expression.Condition
	}
	p.needs(o, Boolean)
	return &Predicate{Op: Truthy, Left: o}
}

func (p *parser) needs(o *Operand, kind Kind) {
	switch got := o.Type.Base().Kind; {
	case got == kind, kind == List && got == Map:
	case kind == List:
		p.fail("the expression has %s where it needs a list", o.Type.Name)
	default:
		p.fail("the expression has %s where it needs %s", o.Type.Name, Primitive(kind).Name)
	}
}

// operand compiles what is joined by operators of this level and tighter ones.
func (p *parser) operand(level int, want *Type) *Operand {
	if level == len(operatorLevels) {
		return p.primary(want)
	}
	left := p.operand(level+1, want)
	for slices.Contains(operatorLevels[level], p.peek()) {
		switch operator := p.next(); operator {
		case "or", "and":
			op := map[string]Op{"or": Any, "and": All}[operator]
			left = holds(&Predicate{Op: op, Kids: []*Predicate{p.condition(left),
				p.condition(p.operand(level+1, nil))}})
		case "in":
			left = holds(p.membership(left))
		case "not":
			p.expect("in")
			left = holds(negate(p.membership(left)))
		case "+", "-", "*", "/":
			left = p.arithmetic(operator, left, p.operand(level+1, nil))
		default:
			left = holds(p.c.compared(p.at, left, comparisons[operator], p.operand(level+1, left.Type)))
		}
	}
	return left
}

func (p *parser) membership(left *Operand) *Predicate {
	test := &Predicate{Op: Any}
	p.expect("[")
	for _, item := range p.list("]", left.Type) {
		test.Kids = append(test.Kids, p.c.compared(p.at, left, Eq, item))
	}
	return test
}

// list compiles operands with commas between them, up to the token that ends them.
func (p *parser) list(end string, want *Type) (items []*Operand) {
	for !p.failed && p.peek() != end {
		if len(items) > 0 {
			p.expect(",")
			want = items[0].Type
		}
		items = append(items, p.operand(0, want))
	}
	p.expect(end)
	return items
}

func (p *parser) primary(want *Type) *Operand {
	token := p.next()
	literal := func(kind Kind, v value.Value) *Operand { return &Operand{Const: v, Type: Primitive(kind)} }
	number, isNumber := value.ParseNumber(token)
	switch duration := durationSyntax.FindStringSubmatch(token); {
	case token == "(":
		defer p.expect(")")
		return p.operand(0, want)
	case token == "-":
		return p.arithmetic("*", p.primary(nil), literal(Integer, value.OfInt(-1)))
	case token == "not":
		return holds(negate(p.condition(p.operand(comparisonLevel, nil))))
	case token == "if":
		return p.conditional(want)
	case token == "true" || token == "false":
		return literal(Boolean, value.OfBool(token == "true"))
	case quoted(token):
		return p.text(token[1:len(token)-1], want)
	case isNumber && strings.Contains(token, "."):
		return literal(Decimal, number)
	case isNumber:
		return literal(Integer, number)
	case duration != nil:
		return literal(Duration, value.OfText("PT"+strings.ToUpper(token)))
	case !pathSyntax.MatchString(token):
		return p.fail("the expression needs a value where it has %q", token)
	case p.peek() == "(":
		p.next()
		return p.call(token)
	case want != nil && want.Base().Kind == Enum && want.Base().Variant(token) != nil:
		return p.text(token, want)
	}
	o := p.c.path(p.at, token, p.scope)
	p.failed = p.failed || o.Root == Literal // path has said what is wrong
	return o
}

// text returns a literal of the type wanted, if its values are written as text.
func (p *parser) text(s string, want *Type) *Operand {
	o := &Operand{Const: value.OfText(s), Type: Primitive(String)}
	if want != nil && want.Base().Kind != JSON && want.Base().admits(o.Const) {
		o.Type = want.Base()
	}
	return o
}

func (p *parser) conditional(want *Type) *Operand {
	condition := p.condition(p.operand(0, nil))
	p.expect("then")
	yes := p.operand(0, want)
	p.expect("else")
	no := p.operand(0, yes.Type)
	o := computed(p.common(yes, no), "if", yes, no)
	o.Expression.Condition, o.optional = condition, true
	return o
}

// common returns the type that holds the values of both operands.
func (p *parser) common(a, b *Operand) *Type {
	switch {
	case alike(a.Type, b.Type):
		return b.Type.Base()
	case !alike(b.Type, a.Type):
		p.fail("the expression has %s and %s where it needs one type", a.Type.Name, b.Type.Name)
	}
	return a.Type.Base()
}

func (p *parser) arithmetic(operator string, a, b *Operand) *Operand {
	x, y := a.Type.Base().Kind, b.Type.Base().Kind
	exact := (x == Integer || x == Decimal) && (y == Integer || y == Decimal)
	sum := operator == "+" || operator == "-"
	var result Kind
	switch {
	case exact && operator == "/":
		o := computed(Primitive(Decimal), "/", a, b)
		o.Expression.Places, o.Expression.Rounding, o.optional = value.QuotientPlaces, value.HalfEven, true
		return o
	case exact:
		result = max(x, y)
	case operator == "+" && x == String && y == String, sum && (x == Timestamp || x == Duration) && y == Duration:
		result = x
	case operator == "-" && x == Timestamp && y == Timestamp, operator == "*" && x == Duration && y == Integer:
		result = Duration
	default:
		return p.fail("%s %s %s has no meaning", a.Type.Name, operator, b.Type.Name)
	}
	return computed(Primitive(result), operator, a, b)
}

// call compiles the call of a function, from after its opening parenthesis.
func (p *parser) call(name string) *Operand {
	if name == "round" {
		return p.round()
	}
	if !slices.Contains(functionNames(), name) {
		return p.fail("%v", Unknown("function", name, functionNames()))
	}
	f, arguments := functions[name], p.list(")", nil)
	count := max(len(f.takes), 1)
	if name == "coalesce" || name == "min" || name == "max" {
		count = 2
	}
	if len(arguments) != count {
		return p.fail("%s takes %d arguments, not %d", name, count, len(arguments))
	}
	for i, kind := range f.takes {
		p.needs(arguments[i], kind)
	}
	first, last := arguments[0], arguments[count-1]
	switch kind := first.Type.Base().Kind; {
	case f.apply != nil:
		return computed(Primitive(f.gives), name, arguments...)
	case name == "defined":
		return holds(&Predicate{Op: Defined, Left: first})
	case name == "coalesce":
		o := computed(p.common(first, last), name, arguments...)
		o.optional = first.optional && last.optional
		return o
	case kind != Integer && kind != Decimal && kind != Duration && (kind != Timestamp || name == "abs"):
		return p.fail("%s does not apply to %s", name, first.Type.Name)
	}
	return computed(p.common(first, last), name, arguments...)
}

// round compiles to a division, so that a quotient is rounded only once.
func (p *parser) round() *Operand {
	const mostPlaces = 38
	o := p.operand(0, nil)
	p.expect(",")
	places, err := strconv.Atoi(p.next())
	p.expect(",")
	mode := value.Rounding(p.next())
	p.expect(")")
	if err != nil || places > mostPlaces || mode != value.HalfEven && mode != value.HalfUp && mode != value.Down {
		return p.fail("round takes a number, up to %d places, and half_even, half_up or down", mostPlaces)
	}
	if o.Root != Computed || o.Expression.Function != "/" || o.Expression.rounded {
		o = p.arithmetic("/", o, &Operand{Const: value.OfInt(1), Type: Primitive(Integer)})
	}
	if p.failed {
		return o
	}
	o.Expression.Places, o.Expression.Rounding, o.Expression.rounded = places, mode, true
	if places == 0 {
		o.Type = Primitive(Integer)
	}
	return o
}
