package ir

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/unravel-go/unravel/internal/ess/value"
)

// These limits are far above any real specification.
const (
	maxFileBytes = 32 << 20
	maxNodes     = 2_000_000 // in one file, once aliases are expanded
	maxNesting   = 100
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

// A node is YAML with its aliases and merge keys resolved and its scalars as
// they were written. The methods that read one accept nil, which is a key that
// was left out.
type node struct {
	kind        nodeKind
	text        string
	keys, items []*node
	pos         Position
	size, depth int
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

// parse reads the one document in data. It returns nil if there is none or it
// is malformed. JSON is read as the YAML that it also is.
func (d *diagnostics) parse(file string, data []byte) *node {
	if len(data) > maxFileBytes {
		d.at(Position{File: file}, "the file is larger than the limit of %d MiB", maxFileBytes>>20)
		return nil
	}
	var root *node
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		err := dec.Decode(&doc)
		if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
			d.at(Position{file, syntax.Mark.Line, syntax.Mark.Column}, "%s", strings.TrimSpace(syntax.Message+" "+syntax.ContextMsg))
			return nil
		} else if errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			d.at(Position{File: file}, "%v", err)
			return nil
		}
		r := resolver{diagnostics: d, file: file, anchors: map[*yaml.Node]*node{}}
		switch n := r.resolve(doc.Content[0], 0); {
		case n == nil:
			return nil
		case n.kind == nullNode:
		case root != nil:
			d.errorf(n, "a second document starts here; a file holds one")
			return nil
		default:
			root = n
		}
	}
}

// A resolver shares the node of an anchor among its aliases, so that it can
// measure their expansion without performing it.
type resolver struct {
	*diagnostics
	file    string
	anchors map[*yaml.Node]*node
}

// resolve returns nil after an error that ends the reading of the file.
func (r *resolver) resolve(y *yaml.Node, level int) *node {
	n := &node{pos: Position{r.file, y.Line, y.Column}, size: 1}
	switch y.Kind {
	case yaml.AliasNode:
		if r.anchors[y.Alias] == nil {
			r.errorf(n, "the alias *%s is within its own anchor", y.Value)
		}
		return r.anchors[y.Alias]
	case yaml.ScalarNode:
		r.scalar(n, y)
	default:
		n.kind = listNode
		for _, child := range y.Content {
			item := r.resolve(child, level+1)
			if item == nil {
				return nil
			}
			n.items, n.size, n.depth = append(n.items, item), n.size+item.size, max(n.depth, item.depth+1)
			if n.size > maxNodes {
				r.errorf(n, "the file expands to more than the limit of %d values", maxNodes)
				return nil
			}
		}
		if level+n.depth > maxNesting {
			r.errorf(n, "values are nested deeper than the limit of %d", maxNesting)
			return nil
		}
		if y.Kind == yaml.MappingNode {
			r.pair(n)
		}
	}
	if y.Anchor != "" {
		r.anchors[y] = n
	}
	return n
}

func (r *resolver) scalar(n *node, y *yaml.Node) {
	n.kind, n.text = textNode, y.Value
	plain := y.Style&^yaml.FlowStyle == 0
	switch tag := y.ShortTag(); {
	case tag == "!!null":
		n.kind, n.text = nullNode, ""
	case tag == "!!bool":
		n.kind, n.text = boolNode, strings.ToLower(y.Value)
	case plain || tag == "!!int" || tag == "!!float":
		if _, ok := value.ParseNumber(y.Value); ok {
			n.kind = numberNode
		}
	case !strings.HasPrefix(tag, "!!"):
		r.errorf(n, "the tag %s is not supported", tag)
	}
}

// pair turns a list of alternating keys and values into a mapping.
func (r *resolver) pair(n *node) {
	flat := n.items
	n.kind, n.items = mapNode, nil
	seen := map[string]bool{}
	var merged []*node
	for i := 0; i < len(flat); i += 2 {
		switch key := flat[i]; {
		case key.text == "<<":
			merged = append(merged, flat[i+1].oneOrMore()...)
		case !key.scalar():
			r.errorf(key, "a key must be text")
		case seen[key.text]:
			r.errorf(key, "the key %q is given twice", key.text)
		default:
			seen[key.text] = true
			n.keys, n.items = append(n.keys, key), append(n.items, flat[i+1])
		}
	}
	for _, m := range merged {
		if m.kind != mapNode {
			r.errorf(m, "<< merges mappings only")
		}
		for i, key := range m.keys {
			if !seen[key.text] {
				seen[key.text] = true
				n.keys, n.items = append(n.keys, key), append(n.items, m.items[i])
			}
		}
	}
}
