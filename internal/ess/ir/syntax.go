package ir

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// This file holds what the compiler asks of any node. Each function reports a
// wrong node and returns something harmless, so that compiling can go on.

var (
	dottedName = regexp.MustCompile(`^[A-Za-z][\w-]*(\.[A-Za-z][\w-]*)*$`)
	kebabName  = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
	stateName  = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
	fieldName  = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)
)

// notes are the keys that any declaration may have and that mean nothing here.
const notes = " naming summary refs"

// mayBeBlank are the keys for which no value can only mean none. Any other that
// was left blank, such as a filter or an error, would quietly weaken a test.
var mayBeBlank = strings.Fields(`format example wire display code cli settings topology domains preconditions
	types entities commands events errors views actors components bindings conversions outcome_groups fields input
	response params attributes invariants relations terminal transitions may emits sets payload affects mapping
	owns publishes except final context_fields read_fields scenarios requires arrange timeline assert no_events
	elapsed count fixtures fixture_inputs one_time_response selection_inputs selections excluding` + notes)

// keys checks that n is a mapping with no keys but those listed. In the list,
// "key!" is required, "key:N" needs format N, and "-key" is ESS that this
// package does not implement.
func (c *compiler) keys(n *node, what, list string) bool {
	if !n.is(mapNode) {
		if n != nil {
			c.errorf(n, "%s must be a mapping", what)
		}
		return false
	}
	var valid, refused []string
	complete := true
	for entry := range strings.FieldsSeq(list) {
		entry, since, _ := strings.Cut(entry, ":")
		key := strings.Trim(entry, "-!")
		i := n.index(key)
		switch {
		case entry[0] == '-':
			refused = append(refused, key)
			continue
		case strings.HasSuffix(entry, "!") && n.get(key) == nil:
			c.errorf(n, "%s needs the key %q", what, key)
			complete = false
		case i >= 0 && n.get(key) == nil && !slices.Contains(mayBeBlank, key):
			c.errorf(n.keys[i], "%q has no value", key)
		case i >= 0 && since != "":
			format, _ := strconv.Atoi(since)
			c.needs(n.keys[i], format, strconv.Quote(key))
		}
		valid = append(valid, key)
	}
	for _, key := range n.keys {
		if slices.Contains(refused, key.text) {
			c.errorf(key, "%q in %s is not supported", key.text, what)
		} else if !slices.Contains(valid, key.text) {
			c.unknown(key, "key of "+what, key.text, valid)
		}
	}
	return complete
}

// oneOf returns the one of the keys listed that the mapping n has, or "".
func (c *compiler) oneOf(n *node, what, keys string) string {
	given := slices.DeleteFunc(strings.Fields(keys), func(key string) bool { return n.index(key) < 0 })
	if len(given) != 1 {
		c.errorf(n, "%s needs exactly one of %s", what, strings.ReplaceAll(keys, " ", ", "))
		return ""
	}
	return given[0]
}

// has reports whether the specification may use what a format brought. An ir.json
// from ESS does not say its format, and may use everything.
func (c *compiler) has(format int) bool { return c.spec.Format == 0 || c.spec.Format >= format }

// needs reports a construct that is newer than the declared format.
func (c *compiler) needs(n *node, format int, what string) {
	if !c.has(format) {
		c.errorf(n, "%s needs format ess/%d or later, and this is ess/%d", what, format, c.spec.Format)
	}
}

func (c *compiler) text(n *node) string {
	if n != nil && !n.scalar() {
		c.errorf(n, "expected text")
	}
	return n.str()
}

func (c *compiler) name(n *node, what string, syntax *regexp.Regexp) string {
	c.text(n)
	if n.scalar() && !syntax.MatchString(n.text) {
		c.errorf(n, "%q is not a valid name for %s: it must match %v", n.text, what, syntax)
	}
	return n.str()
}

// word returns the text of n, which must be one of the words listed.
func (c *compiler) word(n *node, what, words string) string {
	return c.among(n, what, strings.Fields(words))
}

func (c *compiler) among(n *node, what string, valid []string) string {
	c.text(n)
	if n.scalar() && !slices.Contains(valid, n.text) {
		c.unknown(n, what, n.text, valid)
	}
	return n.str()
}

func (c *compiler) allAmong(list []*node, what string, valid []string) (names []string) {
	for _, n := range list {
		names = append(names, c.among(n, what, valid))
	}
	return names
}

func (c *compiler) flag(n *node) bool {
	if n != nil && n.kind != boolNode {
		c.errorf(n, "expected true or false")
	}
	return n.str() == "true"
}

func (c *compiler) count(n *node) int {
	i, err := strconv.ParseUint(n.str(), 10, 31)
	if n != nil && err != nil {
		c.errorf(n, "expected a whole number that is not negative")
	}
	return int(i)
}

// period reads a number of seconds written as PT5S.
func (c *compiler) period(n *node) int {
	seconds, ok := ParsePeriod(n.str())
	if n != nil && !ok {
		c.errorf(n, "expected a positive number of seconds, written like PT5S")
	}
	return seconds
}

// ParsePeriod reads a positive number of seconds written as PT5S.
func ParsePeriod(s string) (int, bool) {
	seconds, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(s, "PT"), "S"), 10, 28)
	return int(seconds), err == nil && seconds > 0 && s == Period(int(seconds))
}

// Period is the inverse of ParsePeriod.
func Period(seconds int) string { return "PT" + strconv.Itoa(seconds) + "S" }

func (c *compiler) list(n *node) []*node {
	if n != nil && n.kind != listNode {
		c.errorf(n, "expected a list")
		return nil
	}
	return n.elems()
}

// entries calls f for each key and value of a mapping.
func (c *compiler) entries(n *node, f func(key, item *node)) {
	if n != nil && n.kind != mapNode {
		c.errorf(n, "expected a mapping")
		return
	}
	for i, item := range n.elems() {
		f(n.keys[i], item)
	}
}

// lookup returns the declaration that n names, or nil.
func lookup[T interface {
	named
	comparable
}](c *compiler, n *node, what string, list []T) (none T) {
	c.text(n)
	if !n.scalar() {
		return none
	}
	found := Find(list, n.text)
	if found == none && !c.full() {
		c.unknown(n, what, n.text, Names(list))
	}
	return found
}

// field returns the field that n names, or nil.
func (c *compiler) field(n *node, what string, fields Fields) *Field {
	return fields.Get(c.among(n, what, Names(fields)))
}

// literal reads n as a value of type t.
func (c *compiler) literal(n *node, t *Type) value.Value {
	v := c.typed(n, t)
	// The invariants of t may not be compiled yet.
	c.last = append(c.last, func() {
		if base := t.Base(); base.Kind == Enum && n.scalar() {
			c.among(n, "variant of "+base.Name, base.VariantNames())
		} else if err := t.Check(v); err != nil {
			c.errorf(n, "%v", err)
		}
	})
	return v
}

// typed returns the value of n, with each scalar read as its place in t asks.
func (c *compiler) typed(n *node, t *Type) value.Value {
	base := t.Base()
	switch {
	case n.scalar() && base.Kind != JSON:
		if v, ok := literalOf(t, n.text); ok {
			return v
		}
	case n.is(listNode) && base.Kind == List:
		var items []value.Value
		for _, item := range n.items {
			items = append(items, c.typed(item, base.Of))
		}
		return value.OfList(items)
	case n.is(mapNode) && base.Kind == Record:
		c.entries(n, func(key, _ *node) { c.field(key, "field of "+base.Name, base.Fields) })
		var members []value.Member
		for _, f := range base.Fields {
			members = append(members, value.Member{Key: f.Name, Value: c.typed(n.get(f.Name), f.Type)})
		}
		return value.OfObject(members)
	}
	return n.value()
}
