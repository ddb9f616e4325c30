package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// maxDepth also stops a Go value that contains itself.
const maxDepth = 128

// maxExactFloat is 2^53, up to which a float64 holds every whole number.
const maxExactFloat = 1 << 53

// From converts a Go value. Types other than those that encoding/json decodes
// into are read as the JSON that they encode to.
func From(x any) (Value, error) { return from(x, 0) }

func from(x any, depth int) (Value, error) {
	switch x := x.(type) {
	case string:
		return OfText(x), nil
	case nil:
		return Value{}, nil
	case bool:
		return OfBool(x), nil
	case int:
		return OfInt(int64(x)), nil
	case int64:
		return OfInt(x), nil
	case float64:
		if x == math.Trunc(x) && math.Abs(x) <= maxExactFloat {
			return OfInt(int64(x)), nil
		}
		if math.Abs(x) < maxExactFloat {
			return Value{kind: Number, s: strconv.FormatFloat(x, 'f', -1, 64)}, nil
		}
		return from(json.Number(strconv.FormatFloat(x, 'g', -1, 64)), depth)
	case json.Number:
		v, ok := ParseNumber(string(x))
		if !ok {
			return v, fmt.Errorf("%.40s is not a decimal number", x)
		}
		return v, nil
	case Value:
		return x, nil
	}
	if depth > maxDepth {
		return Value{}, fmt.Errorf("a value is nested more than %d deep", maxDepth)
	}
	switch x := x.(type) {
	case []any:
		items := make([]Value, len(x))
		for i, item := range x {
			var err error
			items[i], err = from(item, depth+1)
			if err != nil {
				return Value{}, err
			}
		}
		return OfList(items), nil
	case map[string]any:
		members := make([]Member, 0, 8)
		for key, item := range x {
			v, err := from(item, depth+1)
			if err != nil {
				return v, err
			}
			members = append(members, Member{key, v})
		}
		return OfJSONObject(members), nil
	}
	data, err := json.Marshal(x)
	if err != nil {
		return Value{}, err
	}
	return parseJSON(data, depth)
}

func parseJSON(data []byte, depth int) (Value, error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var x any
	if err := dec.Decode(&x); err != nil {
		return Value{}, err
	}
	return from(x, depth)
}

// Go returns v as a target sees it, in fresh maps and slices. A number is a
// float64 if that loses nothing, and otherwise a json.Number.
func (v Value) Go() any {
	switch v.kind {
	case Bool:
		return v.Bool()
	case Text:
		return v.s
	case Number:
		if v.s == "" && -maxExactFloat <= v.n && v.n <= maxExactFloat {
			return float64(v.n)
		}
		if f, err := strconv.ParseFloat(v.s, 64); err == nil && math.Abs(f) < maxExactFloat &&
			strconv.FormatFloat(f, 'f', -1, 64) == v.s {
			return f
		}
		return json.Number(v.decimal())
	case List:
		items := make([]any, len(v.c.items))
		for i, item := range v.c.items {
			items[i] = item.Go()
		}
		return items
	case Object:
		return v.Map()
	case Ref:
		return map[string]any{refKey: v.n}
	case FromNow:
		return map[string]any{fromNowKey: v.n}
	case Fixture:
		return map[string]any{fixtureKey: v.s}
	case Unknown:
		return map[string]any{unknownKey: true}
	}
	return nil
}

// Map returns the members of an object as Go does. It never returns nil.
func (v Value) Map() map[string]any {
	m := make(map[string]any, len(v.Keys()))
	for i, key := range v.Keys() {
		m[key] = v.c.items[i].Go()
	}
	if v.c != nil {
		for _, key := range v.c.nulls {
			m[key] = nil
		}
	}
	return m
}

// In JSON, an object with one of these keys alone is a value of that kind.
const (
	refKey     = "$created_by"
	fromNowKey = "$seconds_from_now"
	fixtureKey = "$fixture"
	unknownKey = "$unknown"
)

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.Go()) }

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(data []byte) error {
	plain, err := parseJSON(data, 0)
	if err != nil {
		return err
	}
	*v, err = plain.symbols()
	return err
}

// symbols turns the JSON forms of symbolic values, in a value that nothing
// else refers to, back into those values.
func (v Value) symbols() (Value, error) {
	if keys := v.Keys(); len(keys) == 1 {
		n, whole := v.c.items[0].Int()
		switch {
		case keys[0] == unknownKey:
			return OfUnknown(), nil
		case keys[0] == fixtureKey:
			return OfFixture(v.c.items[0].Text()), nil
		case keys[0] != refKey && keys[0] != fromNowKey:
		case !whole:
			return v, errors.New(keys[0] + " takes a whole number")
		case keys[0] == refKey:
			return OfRef(int(n)), nil
		default:
			return OfFromNow(n), nil
		}
	}
	for i, item := range v.Items() {
		var err error
		v.c.items[i], err = item.symbols()
		if err != nil {
			return v, err
		}
	}
	return v, nil
}
