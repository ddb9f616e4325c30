// Package tree reads YAML into nodes that know where they were written.
//
// Reading a node never fails: a mistake goes to the [Report] and a zero value
// comes back, so that one pass finds every mistake. A nil *Node is an absent
// value, and reading it reports nothing.
package tree

import (
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"go.yaml.in/yaml/v4"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// A Node is a scalar, a list or a map. Aliases and merges are already expanded.
type Node struct {
	// Key is the node's name in a map, or its index in a list.
	Key string

	report   *Report
	file     string
	line     int // of the key, in a map
	parent   *Node
	kind     yaml.Kind
	scalar   *yaml.Node
	children []*Node
}

// Path returns the keys that lead to n, joined by dots.
func (n *Node) Path() string {
	var keys []string
	for ; n.parent != nil; n = n.parent {
		keys = append(keys, n.Key)
	}
	slices.Reverse(keys)
	return strings.Join(keys, ".")
}

// Errorf reports a mistake at n.
func (n *Node) Errorf(format string, args ...any) {
	n.report.add(n.file, n.line, n.Path(), format, args...)
}

// IsMap reports whether n is a map.
func (n *Node) IsMap() bool { return n != nil && n.kind == yaml.MappingNode }

func (n *Node) isNull() bool { return n.kind == yaml.ScalarNode && n.scalar.ShortTag() == "!!null" }

func (n *Node) is(kind yaml.Kind, what string) bool {
	if n != nil && n.kind != kind {
		n.Errorf("expected %s, got %s", what, n.describe())
	}
	return n != nil && n.kind == kind
}

func (n *Node) describe() string {
	switch {
	case n.kind == yaml.MappingNode:
		return "a map"
	case n.kind == yaml.SequenceNode:
		return "a list"
	case n.isNull():
		return "nothing"
	case n.scalar.ShortTag() == "!!str":
		return "the text " + strconv.Quote(n.scalar.Value)
	}
	return n.scalar.Value
}

// Map reports whether n is a map, and counts it as a mistake if not.
func (n *Node) Map() bool { return n.is(yaml.MappingNode, "a map") }

// Entries returns the entries of a map, in order.
func (n *Node) Entries() []*Node {
	if !n.Map() {
		return nil
	}
	return n.children
}

// Items returns the items of a list.
func (n *Node) Items() (items []*Node, ok bool) {
	if !n.is(yaml.SequenceNode, "a list") {
		return nil, false
	}
	return n.children, true
}

// Lookup returns the entry of a map, even if it is null.
func (n *Node) Lookup(key string) *Node {
	if n.IsMap() {
		for _, child := range n.children {
			if child.Key == key {
				return child
			}
		}
	}
	return nil
}

// Get returns the entry of a map. One that is null counts as absent.
func (n *Node) Get(key string) *Node {
	if child := n.Lookup(key); child != nil && !child.isNull() {
		return child
	}
	return nil
}

// Text returns a scalar as it was written.
func (n *Node) Text() (text string, ok bool) {
	if !n.is(yaml.ScalarNode, "text") {
		return "", false
	}
	return n.scalar.Value, true
}

// Number returns a number exactly, or nil.
func (n *Node) Number() *big.Rat {
	if !n.is(yaml.ScalarNode, "a number") {
		return nil
	}
	switch v := n.Value().(type) {
	case types.Int, types.Uint, types.Double:
		x, _ := new(big.Rat).SetString(string(value.AppendJSON(nil, v)))
		return x
	}
	n.Errorf("expected a number, got %s", n.describe())
	return nil
}

// Int returns an integer from lo to hi, or else fallback.
func (n *Node) Int(lo, hi, fallback int64) int64 {
	x := n.Number()
	switch {
	case x == nil:
	case !x.IsInt():
		n.Errorf("expected an integer, got %s", n.describe())
	case x.Cmp(big.NewRat(lo, 1)) < 0:
		n.Errorf("must be at least %d, got %s", lo, n.describe())
	case x.Cmp(big.NewRat(hi, 1)) > 0:
		n.Errorf("must be at most %d, got %s", hi, n.describe())
	default:
		return x.Num().Int64()
	}
	return fallback
}

var (
	leadingZero = regexp.MustCompile(`^[-+]?0[\d_]+$`)
	digits      = regexp.MustCompile(`^[-+]?[\d_]+$`)
)

// Value returns n as plain data. A date stays the text that it was.
func (n *Node) Value() value.Value {
	if n.kind != yaml.ScalarNode {
		var keys, values []value.Value
		for _, child := range n.children {
			keys, values = append(keys, types.String(child.Key)), append(values, child.Value())
		}
		if n.kind == yaml.SequenceNode {
			return value.List(values)
		}
		return &value.Object{Keys: keys, Values: values}
	}
	text := n.scalar.Value
	if !slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, n.scalar.ShortTag()) {
		return types.String(text)
	}
	var decoded any
	err := n.scalar.Load(&decoded)
	f, isFloat := decoded.(float64)
	switch {
	case err != nil:
		n.Errorf("%s is not a valid %s", text, n.scalar.ShortTag())
	case leadingZero.MatchString(text):
		n.Errorf("%s could be octal, decimal or text: quote it or drop the leading zero", text)
	case math.IsNaN(f) || math.IsInf(f, 0):
		n.Errorf("%s is not a finite number", text)
	case isFloat && math.Abs(f) >= 1<<63 && digits.MatchString(text):
		n.Errorf("%s does not fit in 64 bits: quote it or write it with an exponent", text)
	default:
		return types.DefaultTypeAdapter.NativeToValue(decoded)
	}
	return types.IntOne
}
