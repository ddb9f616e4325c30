package ir

import (
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/internal/fileutil/yamlfile"
)

type nodeKind uint8

const (
	nullNode nodeKind = iota
	textNode
	numberNode
	boolNode
	listNode
	mapNode
)

// A node is a YAML value, with its scalars as they were written. The methods
// that read one accept nil, which is a key that was left out.
type node struct {
	kind        nodeKind
	text        string
	keys, items []*node
	pos         Position
}

func (n *node) is(kind nodeKind) bool { return n != nil && n.kind == kind }

func (n *node) scalar() bool { return n != nil && textNode <= n.kind && n.kind <= boolNode }

// str returns the text of a scalar, or "".
func (n *node) str() string {
	if n == nil {
		return ""
	}
	return n.text
}

func (n *node) index(key string) int {
	if n == nil {
		return -1
	}
	return slices.IndexFunc(n.keys, func(k *node) bool { return k.text == key })
}

// get returns the value of a key, or nil if it is missing or null.
func (n *node) get(key string) *node {
	if i := n.index(key); i >= 0 && n.items[i].kind != nullNode {
		return n.items[i]
	}
	return nil
}

// elems returns the elements of a list or the values of a mapping.
func (n *node) elems() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

// oneOrMore returns the elements of a list, and anything else as a list of one.
func (n *node) oneOrMore() []*node {
	if n == nil || n.kind == listNode {
		return n.elems()
	}
	return []*node{n}
}

// withText returns a text node at the position of n.
func (n *node) withText(text string) *node { return &node{kind: textNode, text: text, pos: n.pos} }

func (n *node) value() value.Value {
	if n == nil {
		return value.Value{}
	}
	switch n.kind {
	case textNode:
		return value.OfText(n.text)
	case boolNode:
		return value.OfBool(n.text == "true")
	case numberNode:
		v, _ := value.ParseNumber(n.text)
		return v
	case listNode:
		items := make([]value.Value, len(n.items))
		for i, item := range n.items {
			items[i] = item.value()
		}
		return value.OfList(items)
	case mapNode:
		members := make([]value.Member, len(n.items))
		for i, item := range n.items {
			members[i] = value.Member{Key: n.keys[i].text, Value: item.value()}
		}
		return value.OfObject(members)
	}
	return value.Value{}
}

func (n *node) String() string { return n.value().Format(value.Value.Text) }

// parse reads the one document of a file. It returns nil if there is none or it
// is malformed. JSON is read as the YAML that it also is.
func (d *diagnostics) parse(name string, file io.Reader) *node {
	root, mistakes := yamlfile.Read(file)
	for _, e := range mistakes {
		d.at(Position{name, e.Line, e.Column}, "%s", e.Message)
	}
	if root == nil {
		return nil
	}
	return newNode(name, root)
}

func newNode(file string, y *yaml.Node) *node {
	n := &node{pos: Position{file, y.Line, y.Column}}
	switch y.Kind {
	case yaml.SequenceNode:
		n.kind = listNode
		for _, item := range y.Content {
			n.items = append(n.items, newNode(file, item))
		}
	case yaml.MappingNode:
		n.kind = mapNode
		for entry := range slices.Chunk(y.Content, 2) {
			n.keys, n.items = append(n.keys, newNode(file, entry[0])), append(n.items, newNode(file, entry[1]))
		}
	default:
		n.kind, n.text = scalar(y)
	}
	return n
}

func scalar(y *yaml.Node) (nodeKind, string) {
	plain := y.Style&^yaml.FlowStyle == 0
	switch tag := y.ShortTag(); {
	case tag == "!!null":
		return nullNode, ""
	case tag == "!!bool":
		return boolNode, strings.ToLower(y.Value)
	case plain || tag == "!!int" || tag == "!!float":
		if _, ok := value.ParseNumber(y.Value); ok {
			return numberNode, y.Value
		}
	}
	return textNode, y.Value
}
