// Package value holds the data that generators make.
//
// A value is a CEL value, so that expressions read it with no conversion. The
// values that leave a generator are plain: null, a bool, an integer, a finite
// double, a string, or a list or [Object] of plain values with string keys.
// Values are never modified, and so may be shared.
package value

import (
	"encoding/base64"
	"fmt"
	"math"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// A Value is a CEL value.
type Value = ref.Val

// List returns the list of items.
func List(items []Value) traits.Lister {
	return types.NewRefValList(types.DefaultTypeAdapter, items)
}

// Len returns the number of items in list.
func Len(list traits.Lister) int { return int(list.Size().(types.Int)) }

// Time returns Unix milliseconds as RFC 3339 text. The width is fixed, so that
// the order of the text is the order of the times.
func Time(ms int64) types.String {
	return types.String(time.UnixMilli(ms).UTC().Format("2006-01-02T15:04:05.000Z"))
}

// Plain turns the result of an expression into a plain value. Timestamps,
// durations, bytes and map keys become strings, as in CEL's mapping to JSON.
func Plain(v Value) (Value, error) {
	switch v := v.(type) {
	case types.Null, types.Bool, types.Int, types.Uint, types.String:
		return v, nil
	case types.Double:
		if f := float64(v); math.IsNaN(f) || math.IsInf(f, 0) {
			return nil, fmt.Errorf("%v is not a finite number", f)
		}
		return v, nil
	case types.Timestamp:
		if v.Nanosecond()%1e6 != 0 {
			return types.String(v.UTC().Format(time.RFC3339Nano)), nil
		}
		return Time(v.UnixMilli()), nil
	case types.Duration:
		return v.ConvertToType(types.StringType), nil
	case types.Bytes:
		return types.String(base64.StdEncoding.EncodeToString(v)), nil
	case traits.Lister:
		items, err := plainAll(Len(v), func(i int) Value { return v.Get(types.Int(i)) })
		return List(items), err
	case *Object:
		keys := make([]Value, len(v.Keys))
		for i, key := range v.Keys {
			keys[i] = key.ConvertToType(types.StringType)
			if types.IsError(keys[i]) {
				return nil, fmt.Errorf("a key cannot be of type %s", key.Type().TypeName())
			}
		}
		values, err := plainAll(len(keys), func(i int) Value { return v.Values[i] })
		return &Object{keys, values}, err
	}
	return nil, fmt.Errorf("a value of type %s is not data", v.Type().TypeName())
}

func plainAll(n int, at func(int) Value) (values []Value, err error) {
	values = make([]Value, n)
	for i := range values {
		values[i], err = Plain(at(i))
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Size returns the bytes that v has, where every value has at least four, or else a
// number above limit. Its time is bounded by limit, however much v shares.
func Size(v Value, limit int) int {
	const least = 4
	size := least
	switch v := v.(type) {
	case types.String:
		size = max(len(v), least)
	case types.Bytes:
		size = max(len(v), least)
	case *Object:
		for i := 0; i < len(v.Values) && size <= limit; i++ {
			size += Size(v.Keys[i], limit) + Size(v.Values[i], limit-size)
		}
	case traits.Lister:
		for i, n := 0, Len(v); i < n && size <= limit; i++ {
			size += Size(v.Get(types.Int(i)), limit-size)
		}
	}
	return size
}

// An Input is one firing of an effect.
type Input struct {
	ID     int64
	Effect string
	Time   int64 // Unix milliseconds
	Data   Value
}

var inputKeys = Keys("id", "effect", "timestamp", "data")

// Object returns the input as users see it.
func (in Input) Object() *Object {
	return &Object{inputKeys, []Value{types.Int(in.ID), types.String(in.Effect), Time(in.Time), in.Data}}
}
