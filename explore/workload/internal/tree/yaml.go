package tree

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/unravel-go/unravel/internal/fileutil/yamlfile"
)

// NewMap returns an empty map, whose mistakes are blamed on file.
func (r *Report) NewMap(file string) *Node {
	return &Node{report: r, file: file, kind: yaml.MappingNode}
}

// Load reads a YAML file. An empty file is an empty map, and a broken one nil.
// If parent is not nil, the result becomes its entry under key.
func (r *Report) Load(file string, parent *Node, key string) *Node {
	f, err := os.Open(file)
	if err != nil {
		r.Errorf(file, 0, "%v", errors.Unwrap(err)) // without the path
		return nil
	}
	defer f.Close()
	doc, mistakes := yamlfile.Read(f)
	for _, e := range mistakes {
		r.Errorf(file, e.Line, "%s", e.Message)
	}
	if mistakes != nil {
		return nil
	}
	n := r.NewMap(file)
	n.Key, n.parent, n.line = key, parent, 1
	if doc != nil {
		n.line = doc.Line
		if !n.fill(doc) {
			r.Errorf(file, n.line, "the spec has more than %d values", yamlfile.MaxValues)
			return nil
		}
	}
	if parent != nil {
		parent.children = append(parent.children, n)
	}
	return n
}

// fill copies y into n. It reports false once all the files together have more
// values than one may.
func (n *Node) fill(y *yaml.Node) bool {
	n.kind = y.Kind
	n.report.nodes++
	ok := n.report.nodes <= yamlfile.MaxValues
	switch y.Kind {
	case yaml.MappingNode:
		for entry := range slices.Chunk(y.Content, 2) {
			ok = ok && n.add(entry[0].Value, entry[0].Line).fill(entry[1])
		}
	case yaml.SequenceNode:
		for i, item := range y.Content {
			ok = ok && n.add(strconv.Itoa(i), item.Line).fill(item)
		}
	default:
		n.scalar = y
	}
	return ok
}

func (n *Node) add(key string, line int) *Node {
	child := &Node{Key: key, report: n.report, file: n.file, line: line, parent: n}
	n.children = append(n.children, child)
	return child
}

// Section returns the entry of the map n under key, making it an empty map if
// it is absent.
func (n *Node) Section(key string) *Node {
	child := n.Lookup(key)
	if child == nil {
		child = n.add(key, 0)
	} else if !child.isNull() {
		return child
	}
	child.kind = yaml.MappingNode
	return child
}

// Set makes an entry of another map that of the map n too, in place of any with its
// key. Its mistakes are still blamed on where it was written.
func (n *Node) Set(entry *Node) {
	if i := slices.Index(n.children, n.Lookup(entry.Key)); i >= 0 {
		n.children[i] = entry
		return
	}
	n.children = append(n.children, entry)
}

// Pin sets an entry of the map n to a scalar with a YAML tag, and puts it first.
func (n *Node) Pin(key, tag, text string) {
	children := []*Node{
		{Key: key, kind: yaml.ScalarNode, scalar: &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: text}},
	}
	for _, child := range n.children {
		if child.Key != key {
			children = append(children, child)
		}
	}
	n.children = children
}

// YAML returns text that [Report.Load] reads as the same tree.
func (n *Node) YAML() ([]byte, error) {
	return yaml.Dump(n.yaml(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
}

func (n *Node) yaml() *yaml.Node {
	switch {
	case n.isNull() && n.scalar.Value == "":
		return &yaml.Node{Kind: n.kind, Value: "null"}
	case n.kind == yaml.ScalarNode && n.scalar.ShortTag() == "!!str":
		return textNode(n.scalar.Value)
	case n.kind == yaml.ScalarNode:
		return &yaml.Node{Kind: n.kind, Tag: n.scalar.Tag, Style: n.scalar.Style, Value: n.scalar.Value}
	}
	y := &yaml.Node{Kind: n.kind}
	for _, child := range n.children {
		if n.kind == yaml.MappingNode {
			y.Content = append(y.Content, textNode(child.Key))
		}
		y.Content = append(y.Content, child.yaml())
	}
	return y
}

// textNode avoids the block styles, which cannot hold every string.
func textNode(s string) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	if s == "<<" || strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		y.Style = yaml.DoubleQuotedStyle
	}
	return y
}
