package historyfile

import (
	"encoding/json"
	"strconv"
	"strings"
)

// A Value is any value in a file, as EDN text in a canonical form: values that
// differ only in spelling, such as 1 and 1.0, or [1 2] and (1, 2), or maps in
// another order, are ==. The zero Value means that none was given. A value that is
// nested more than 64 deep is refused.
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

// IsMap reports whether v is a map, or in JSON an object.
func (v Value) IsMap() bool { return strings.HasPrefix(string(v), "{") }

// Fields is an iterator over the entries of v, if it is a map, each under the
// [Value.Name] of its key. Two keys may have the same name.
func (v Value) Fields(yield func(name string, value Value) bool) {
	if !v.IsMap() {
		return
	}
	for key, rest := next(string(v[1:])); key != ""; key, rest = next(rest) {
		var value Value
		if value, rest = next(rest); !yield(key.Name(), value) {
			return
		}
	}
}

// split cuts what follows an opening bracket into values.
func split(text string) (items []Value) {
	for item, rest := next(text); item != ""; item, rest = next(rest) {
		items = append(items, item)
	}
	return items
}

// next cuts the first value off what follows an opening bracket, or returns zero if
// there is none. In canonical text one space separates them, and a tag is joined to
// its value.
func next(text string) (first Value, rest string) {
	depth := 0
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
		if depth < 0 || depth == 0 && i < len(text) && text[i] == ' ' {
			return Value(text[:i]), text[i+1:]
		}
	}
	return "", ""
}
