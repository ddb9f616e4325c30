package historyfile

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A Value is any value in a file, as EDN text in a canonical form: values that
// differ only in spelling, such as 1 and 1.0, or [1 2] and (1, 2), or maps in
// another order, or one instant in two time zones, are ==. The zero Value means that
// none was given.
//
// A value is refused if it is nested more than 64 deep, or if it has no one meaning:
// a map with a key twice, a set with an element twice, or a string with an unpaired
// surrogate.
type Value string

// Nil is EDN's nil and JSON's null.
const Nil Value = "nil"

// ParseValue reads one value in JSON or EDN.
func ParseValue(text string) (Value, error) {
	data := []byte(text)
	return parseOne(data, json.Valid(data))
}

func parseOne(text []byte, isJSON bool) (Value, error) {
	p := parser{text: text, json: isJSON}
	v, err := p.value()
	switch {
	case err != nil:
		return "", err
	case p.more():
		return "", p.errorf("unexpected %s after the value", p.rest())
	case p.flaw != nil:
		return "", p.flaw
	}
	return v, nil
}

// UnmarshalJSON reads any JSON value.
func (v *Value) UnmarshalJSON(text []byte) (err error) {
	*v, err = parseOne(text, true)
	if fault, ok := errors.AsType[*LineError](err); ok { // whose line is not the file's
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
	if last := len(v) - 1; last > 0 && v[last] == '"' && !strings.Contains(string(v), `\`) {
		return string(v[1:last]), true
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
	if !strings.HasPrefix(string(v), "[") && !strings.HasPrefix(string(v), "#{") {
		return nil, false
	}
	return slices.Collect(v.Elements), true
}

// Elements is an iterator over what [Value.Items] returns, which allocates nothing.
func (v Value) Elements(yield func(Value) bool) {
	rest, ok := strings.CutPrefix(string(v), "[")
	if !ok {
		rest, ok = strings.CutPrefix(string(v), "#{")
	}
	for ok {
		var item Value
		item, rest = next(rest)
		ok = item != "" && yield(item)
	}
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
		value, rest = next(rest)
		if !yield(key.Name(), value) {
			return
		}
	}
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
