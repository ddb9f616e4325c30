package format

import (
	"bytes"
	"errors"
	"fmt"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/traits"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

type template struct {
	parts []part
	// arithmetic says that a shell reads the text, and may compute with a value.
	arithmetic bool
}

// ErrStream is the cause of an error for a command that cannot take a template.
var ErrStream = errors.New("the stream's shell would run this template's values as code")

// Stream returns the format that fills in a Handlebars template, for the input of a shell command that
// must not run it. Nothing is escaped.
func Stream(source, command string) (Format, error) {
	parts, err := parse(source)
	if err != nil {
		return nil, err
	}
	arithmetic, err := audit(command, word{open: true})
	if err != nil && !errors.Is(err, errSyntax) { // the shell will say what is wrong with its syntax
		return nil, fmt.Errorf("%w: %w; a channel of type exec keeps them as text", ErrStream, err)
	}
	return template{parts, arithmetic}, nil
}

func (t template) Render(m *Message, in value.Input) error {
	return rootScope(in).render(t.parts, &m.Text, func(h *placeholder, v value.Value) (err error) {
		start := len(m.Text)
		m.Text, err = h.appendValue(m.Text, v)
		if err == nil && t.arithmetic {
			err = checkOperand(string(m.Text[start:]))
		}
		return err
	})
}

func (h *placeholder) appendValue(b []byte, v value.Value) ([]byte, error) {
	switch {
	case h.helper == "json":
		return value.AppendJSON(b, v), nil
	case h.helper == "sql":
		text := appendLiteral(nil, v)
		if bytes.IndexByte(text, 0) >= 0 {
			return b, errNUL
		}
		if text[0] == '-' { // after another minus it would begin a comment
			return fmt.Appendf(b, "(%s)", text), nil
		}
		return append(b, text...), nil
	case v == types.NullValue:
		return b, nil
	}
	return value.AppendText(b, v), nil
}

// A scope gives the paths of a template their values.
type scope struct {
	root, this value.Value
	loop       *value.Object // the loopVariables, within #each
}

var (
	loopVariables = []string{"@index", "@key", "@first", "@last"}
	loopKeys      = value.Keys(loopVariables...)
	effectKeys    = value.Keys("key")
)

func rootScope(in value.Input) scope {
	root := in.Object()
	root.Values[1] = &value.Object{Keys: effectKeys, Values: []value.Value{types.String(in.Effect)}}
	return scope{root: root, this: root}
}

// lookup returns the value at path, or null.
func (s scope) lookup(path []string) value.Value {
	v := s.this
	switch {
	case path[0] == "this":
		path = path[1:]
	case path[0] == "@root":
		v, path = s.root, path[1:]
	case s.loop != nil && s.loop.Contains(types.String(path[0])) == types.True:
		v = s.loop
	}
	for _, name := range path {
		v = property(v, name)
	}
	return v
}

// property returns a field, an item or, as in Handlebars, the length of a list or string.
func property(v value.Value, name string) value.Value {
	if field, ok := value.Field(v, name); ok {
		return field
	}
	if sized, ok := v.(traits.Sizer); ok && name == "length" && v.Type() != types.MapType {
		return sized.Size()
	}
	return types.NullValue
}

// render appends the literals of parts to text, and hands each placeholder to fill.
func (s scope) render(parts []part, text *[]byte, fill func(*placeholder, value.Value) error) (err error) {
	for _, p := range parts {
		switch p := p.(type) {
		case literal:
			*text = append(*text, p...)
		case *placeholder:
			err = fill(p, s.lookup(p.path))
		case *block:
			scopes := s.enter(p)
			if len(scopes) == 0 {
				err = s.render(p.otherwise, text, fill)
			}
			for i := 0; i < len(scopes) && err == nil; i++ {
				err = scopes[i].render(p.body, text, fill)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// enter returns a scope for each time that the body of b is rendered.
func (s scope) enter(b *block) (scopes []scope) {
	v := s.lookup(b.path)
	if !b.each {
		// As in Handlebars, every object is truthy, and no other empty value.
		if zeroer, ok := v.(traits.Zeroer); ok && zeroer.IsZeroValue() {
			return nil
		}
		return []scope{s}
	}
	add := func(i, n int, key, item value.Value) {
		loop := []value.Value{types.Int(i), key, types.Bool(i == 0), types.Bool(i == n-1)}
		scopes = append(scopes, scope{s.root, item, &value.Object{Keys: loopKeys, Values: loop}})
	}
	switch v := v.(type) {
	case *value.Object:
		for i, key := range v.Keys {
			add(i, len(v.Keys), key, v.Values[i])
		}
	case traits.Lister:
		for i := range value.Len(v) {
			add(i, value.Len(v), types.Int(i), v.Get(types.Int(i)))
		}
	}
	return scopes
}
