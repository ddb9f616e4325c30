package historyfile

import (
	"encoding/json"
	"strconv"
	"strings"
)

// A Value is any value in a file, as EDN text in a canonical form: values that
// differ only in spelling, such as 1 and 1.0, or [1 2] and (1, 2), or maps in
// another order, are ==. The zero Value means that none was given.
type Value string

// Nil is EDN's nil and JSON's null.
const Nil Value = "nil"

// ParseValue reads one value in JSON or EDN.
func ParseValue(text string) (Value, error) {
	p := parser{text: []byte(text)}
	p.json = json.Valid(p.text)
	v, err := p.value()
	if err == nil && p.more() {
		return "", p.errorf("unexpected %s after the value", excerpt(p.text[p.at:]))
	}
	return v, err
}

// UnmarshalJSON reads any JSON value.
func (v *Value) UnmarshalJSON(text []byte) (err error) {
	p := parser{text: text, json: true}
	*v, err = p.value()
	if fault, ok := err.(*LineError); ok { //nolint:errorlint // the parser's own, whose line is not the file's
		return fault.Err
	}
	return err
}

// Int returns v as an integer, if it is one that fits.
func (v Value) Int() (int64, bool) {
	n, err := strconv.ParseInt(string(v), 10, 64)
	return n, err == nil
}

// Text returns what v says, if it is a string.
func (v Value) Text() (string, bool) {
	if !strings.HasPrefix(string(v), `"`) {
		return "", false
	}
	text, err := strconv.Unquote(string(v))
	return text, err == nil
}

// Name returns the text of a string, the name of a keyword, or else v itself.
func (v Value) Name() string {
	if text, ok := v.Text(); ok {
		return text
	}
	return strings.TrimPrefix(string(v), ":")
}

// Items returns the elements of v, if it is a list, a vector or a set.
func (v Value) Items() ([]Value, bool) {
	if rest, ok := strings.CutPrefix(string(v), "#{"); ok {
		return split(rest), true
	}
	if rest, ok := strings.CutPrefix(string(v), "["); ok {
		return split(rest), true
	}
	return nil, false
}

// Fields returns the entries of v by the [Value.Name] of their keys, if it is
// a map in which no two keys have the same name.
func (v Value) Fields() (map[string]Value, bool) {
	rest, ok := strings.CutPrefix(string(v), "{")
	if !ok {
		return nil, false
	}
	items := split(rest)
	fields := make(map[string]Value, len(items)/2)
	for i := 0; i+1 < len(items); i += 2 {
		fields[items[i].Name()] = items[i+1]
	}
	if len(fields) < len(items)/2 {
		return nil, false
	}
	return fields, true
}

// split cuts what follows an opening bracket into values. In canonical text
// one space separates them, and a tag is joined to its value.
func split(text string) (items []Value) {
	start, depth := 0, 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if i < len(text) && i > start && (depth < 0 || depth == 0 && text[i] == ' ') {
			items, start = append(items, Value(text[start:i])), i+1
		}
	}
	return items
}
