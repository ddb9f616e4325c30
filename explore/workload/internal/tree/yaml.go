package tree

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	maxFileSize = 16 << 20
	maxNodes    = 2_000_000 // in all files, with aliases expanded
	maxDepth    = 300
)

// NewMap returns an empty map, whose mistakes are blamed on file.
func (r *Report) NewMap(file string) *Node {
	return &Node{report: r, file: file, kind: yaml.MappingNode}
}

// Load reads a YAML file. An empty file is an empty map, and a broken one nil.
// If parent is not nil, the result becomes its entry under key.
func (r *Report) Load(file string, parent *Node, key string) *Node {
	source, err := readFile(file)
	if err != nil {
		if inFile := (*fs.PathError)(nil); errors.As(err, &inFile) {
			err = inFile.Err
		}
		r.Errorf(file, 0, "%v", err)
		return nil
	}
	n := r.NewMap(file)
	n.Key, n.parent, n.line = key, parent, 1
	doc, ok := r.parse(file, source)
	if ok && doc != nil {
		n.line = doc.Line
		ok = n.fill(doc, 0)
	}
	if !ok {
		return nil
	}
	if parent != nil {
		parent.children = append(parent.children, n)
	}
	return n
}

func readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	source, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(source) > maxFileSize {
		return nil, errors.New("the file is larger than 16 MiB")
	}
	return source, err
}

// parse returns the file's only document that is not empty, if it has one.
func (r *Report) parse(file string, source []byte) (content *yaml.Node, ok bool) {
	loader, err := yaml.NewLoader(bytes.NewReader(source))
	for err == nil {
		var doc yaml.Node
		if err = loader.Load(&doc); err != nil || len(doc.Content) == 0 || doc.Content[0].ShortTag() == "!!null" {
			continue
		}
		if content != nil {
			r.Errorf(file, doc.Line, "a second YAML document; a file holds one")
			return nil, false
		}
		content = doc.Content[0]
	}
	var bad *yaml.LoadError
	switch {
	case errors.Is(err, io.EOF):
		return content, true
	case !errors.As(err, &bad):
		r.Errorf(file, 0, "%v", err)
	case indentedWithTab(source, bad.Mark.Line):
		r.Errorf(file, bad.Mark.Line, "%s; YAML is indented with spaces, not tabs", bad.Message)
	case bad.ContextMark.Line > 0 && bad.ContextMark.Line != bad.Mark.Line:
		r.Errorf(file, bad.Mark.Line, "%s (%s from line %d)", bad.Message, bad.ContextMsg, bad.ContextMark.Line)
	case bad.Mark.Line == 0: // bad bytes have only an offset
		r.Errorf(file, 1+bytes.Count(source[:min(bad.Mark.Index, len(source))], []byte("\n")), "%s", bad.Message)
	default:
		r.Errorf(file, bad.Mark.Line, "%s", bad.Message)
	}
	return nil, false
}

func indentedWithTab(source []byte, line int) bool {
	lines := bytes.Split(source, []byte("\n"))
	return line > 0 && line <= len(lines) && bytes.HasPrefix(bytes.TrimLeft(lines[line-1], " "), []byte("\t"))
}

// fill copies y into n. It reports false if the file is past a limit.
func (n *Node) fill(y *yaml.Node, depth int) bool {
	if n.report.nodes++; n.report.nodes > maxNodes {
		n.report.Errorf(n.file, n.line, "the spec has more than %d values", maxNodes)
		return false
	}
	if depth > maxDepth {
		n.report.Errorf(n.file, n.line, "values nest more than %d deep, or an alias holds itself", maxDepth)
		return false
	}
	n.kind = y.Kind
	switch y.Kind {
	case yaml.AliasNode:
		return n.fill(y.Alias, depth+1)
	case yaml.MappingNode:
		return n.fillMap(y, depth)
	case yaml.SequenceNode:
		for i, item := range y.Content {
			if !n.add(strconv.Itoa(i), item.Line).fill(item, depth+1) {
				return false
			}
		}
	default:
		n.scalar = y
		if !strings.HasPrefix(y.ShortTag(), "!!") {
			n.Errorf("unknown YAML tag %s; quote text that starts with !", y.Tag)
		}
	}
	return true
}

func (n *Node) fillMap(y *yaml.Node, depth int) bool {
	own := map[string]int{} // the line of each key
	for i := 0; i < len(y.Content); i += 2 {
		if key := y.Content[i]; key.ShortTag() != "!!merge" && own[key.Value] == 0 {
			own[key.Value] = key.Line
		}
	}
	added := map[string]bool{}
	for i := 0; i < len(y.Content); i += 2 {
		key, v := y.Content[i], y.Content[i+1]
		switch {
		case key.Kind != yaml.ScalarNode:
			n.Errorf("a key must be text; quote a value that starts with {{")
			return false
		case key.ShortTag() == "!!merge":
			merged := &Node{Key: key.Value, report: n.report, file: n.file, line: key.Line, parent: n}
			if !merged.fill(v, depth+1) {
				return false
			}
			sources := []*Node{merged}
			if merged.kind == yaml.SequenceNode {
				sources = merged.children
			}
			for _, source := range sources {
				for _, entry := range source.Entries() {
					if own[entry.Key] == 0 && !added[entry.Key] {
						added[entry.Key], entry.parent = true, n
						n.children = append(n.children, entry)
					}
				}
			}
		case added[key.Value]:
			n.report.add(n.file, key.Line, n.Path(), "the key %q is already on line %d", key.Value, own[key.Value])
		default:
			added[key.Value] = true
			if !n.add(key.Value, key.Line).fill(v, depth+1) {
				return false
			}
		}
	}
	return true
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

// Pin sets an entry of the map n to a scalar with a YAML tag, and puts it first.
func (n *Node) Pin(key, tag, text string) {
	children := []*Node{{Key: key, kind: yaml.ScalarNode, scalar: &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: text}}}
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
