// Package yamlfile reads a YAML file that a user wrote, for ESS specifications
// and workload specs alike. It keeps each scalar as it was written, and each
// node's position.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

// These limits are far above any real file.
const (
	maxBytes = 32 << 20
	maxDepth = 300
	// MaxValues is how many values a file may have once its aliases are expanded.
	MaxValues = 2_000_000
)

// An Error is a mistake in a file. Line and Column count from 1, and are 0 where
// they are not known.
type Error struct {
	Line, Column int
	Message      string
}

// Read returns the file's one document, or nil if it is empty or has mistakes.
//
// The result has only scalars, sequences and mappings, whose keys are distinct
// scalars. Merges are done, and an alias is its anchor's node, so one node may
// stand in many places.
func Read(file io.Reader) (*yaml.Node, []Error) {
	source, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, []Error{{Message: err.Error()}}
	}
	if len(source) > maxBytes {
		return nil, []Error{{Message: fmt.Sprintf("the file is larger than the limit of %d MiB", maxBytes>>20)}}
	}
	r := reader{anchors: map[*yaml.Node]extent{}}
	root := r.document(source)
	if root != nil {
		r.resolve(&root, 0)
	}
	if r.errors != nil {
		return nil, r.errors
	}
	return root, nil
}

type reader struct {
	anchors map[*yaml.Node]extent // those that have been resolved
	errors  []Error
}

func (r *reader) errorf(at *yaml.Node, format string, args ...any) {
	r.errors = append(r.errors, Error{at.Line, at.Column, fmt.Sprintf(format, args...)})
}

// document returns the only document that is not empty, if there is one.
func (r *reader) document(source []byte) (root *yaml.Node) {
	loader, err := yaml.NewLoader(bytes.NewReader(source))
	for err == nil {
		var doc yaml.Node
		if err = loader.Load(&doc); err != nil || len(doc.Content) == 0 || doc.Content[0].ShortTag() == "!!null" {
			continue
		}
		if root != nil {
			r.errorf(&doc, "a second YAML document starts here; a file holds one")
			return nil
		}
		root = doc.Content[0]
	}
	if !errors.Is(err, io.EOF) {
		r.errors = append(r.errors, explain(err, source))
		return nil
	}
	return root
}

func explain(err error, source []byte) Error {
	bad, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return Error{Message: err.Error()}
	}
	e := Error{bad.Mark.Line, bad.Mark.Column, bad.Message}
	switch {
	case e.Line == 0: // bad bytes have only an offset
		e.Line = 1 + bytes.Count(source[:min(bad.Mark.Index, len(source))], []byte("\n"))
	case indentedWithTab(source, e.Line):
		e.Message += "; YAML is indented with spaces, not tabs"
	case bad.ContextMark.Line > 0 && bad.ContextMark.Line != e.Line:
		e.Message += fmt.Sprintf(" (%s from line %d)", bad.ContextMsg, bad.ContextMark.Line)
	}
	return e
}

func indentedWithTab(source []byte, line int) bool {
	lines := bytes.SplitN(source, []byte("\n"), line+1)
	return line <= len(lines) && bytes.HasPrefix(bytes.TrimLeft(lines[line-1], " "), []byte("\t"))
}

// An extent measures a node as it would be with its aliases expanded, which
// refuses an alias bomb without setting it off.
type extent struct{ values, depth int }

// resolve replaces the aliases and merges at and below *slot, which is nested
// so many levels deep. It reports false if there is no going on.
func (r *reader) resolve(slot **yaml.Node, level int) (size extent, ok bool) {
	n := *slot
	if n.Kind == yaml.AliasNode {
		if size, ok = r.anchors[n.Alias]; !ok {
			r.errorf(n, "the alias *%s is within its own anchor", n.Value)
		}
		*slot = n.Alias
		return size, ok
	}
	if !strings.HasPrefix(n.ShortTag(), "!!") {
		r.errorf(n, "unknown YAML tag %s; quote text that starts with !", n.Tag)
	}
	size.values = 1
	for i := range n.Content {
		child, ok := r.resolve(&n.Content[i], level+1)
		if !ok {
			return size, false
		}
		size = extent{size.values + child.values, max(size.depth, child.depth+1)}
		if size.values > MaxValues {
			r.errorf(n, "the file expands to more than %d values", MaxValues)
			return size, false
		}
	}
	if level+size.depth > maxDepth {
		r.errorf(n, "values are nested deeper than the limit of %d", maxDepth)
		return size, false
	}
	if n.Kind == yaml.MappingNode {
		n.Content = r.entries(n.Content)
	}
	if n.Anchor != "" {
		r.anchors[n] = size
	}
	return size, true
}

// entries returns the alternating keys and values of a mapping, with each merge
// replaced by the entries that the mapping has not already got.
func (r *reader) entries(written []*yaml.Node) []*yaml.Node {
	taken := make(map[string]*yaml.Node, len(written)/2)
	merges := false
	for i := 0; i < len(written); i += 2 {
		switch key := written[i]; {
		case key.Kind != yaml.ScalarNode:
			r.errorf(key, "a key must be text; quote a value that starts with {{")
		case key.ShortTag() == "!!merge":
			merges = true
		case taken[key.Value] != nil:
			r.errorf(key, "the key %q is already on line %d", key.Value, taken[key.Value].Line)
		default:
			taken[key.Value] = key
		}
	}
	if !merges {
		return written
	}
	var merged []*yaml.Node
	for i := 0; i < len(written); i += 2 {
		if written[i].ShortTag() != "!!merge" {
			merged = append(merged, written[i:i+2]...)
			continue
		}
		sources := written[i+1 : i+2]
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		for _, source := range sources {
			if source.Kind != yaml.MappingNode {
				r.errorf(written[i], "<< merges mappings only")
				continue
			}
			for j := 0; j < len(source.Content); j += 2 {
				if key := source.Content[j]; taken[key.Value] == nil {
					taken[key.Value], merged = key, append(merged, source.Content[j:j+2]...)
				}
			}
		}
	}
	return merged
}
