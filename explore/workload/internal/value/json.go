package value

import (
	"fmt"
	"math"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/traits"
)

// AppendJSON appends the plain value v to b as compact JSON.
func AppendJSON(b []byte, v Value) []byte {
	switch v := v.(type) {
	case types.String:
		return appendString(b, string(v))
	case types.Int:
		return strconv.AppendInt(b, int64(v), 10)
	case types.Uint:
		return strconv.AppendUint(b, uint64(v), 10)
	case types.Double:
		notation := byte('f')
		if abs := math.Abs(float64(v)); abs != 0 && (abs < 1e-6 || abs >= 1e21) {
			notation = 'e'
		}
		return strconv.AppendFloat(b, float64(v), notation, -1, 64)
	case types.Bool:
		return strconv.AppendBool(b, bool(v))
	case types.Null:
		return append(b, "null"...)
	case *Object:
		b = append(b, '{')
		for i, key := range v.Keys {
			if i > 0 {
				b = append(b, ',')
			}
			b = append(AppendJSON(b, key), ':')
			b = AppendJSON(b, v.Values[i])
		}
		return append(b, '}')
	case traits.Lister:
		b = append(b, '[')
		for i := range Len(v) {
			if i > 0 {
				b = append(b, ',')
			}
			b = AppendJSON(b, v.Get(types.Int(i)))
		}
		return append(b, ']')
	}
	panic(fmt.Sprintf("value: %T is not plain", v))
}

// AppendText appends a string as it is, and any other plain value as JSON.
func AppendText(b []byte, v Value) []byte {
	if s, ok := v.(types.String); ok {
		return append(b, s...)
	}
	return AppendJSON(b, v)
}

// appendString escapes only what JSON requires.
func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	done := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		b = append(b, s[done:i]...)
		done = i + 1
		switch c {
		case '"', '\\':
			b = append(b, '\\', c)
		case '\n':
			b = append(b, `\n`...)
		case '\r':
			b = append(b, `\r`...)
		case '\t':
			b = append(b, `\t`...)
		default:
			b = fmt.Appendf(b, `\u%04x`, c)
		}
	}
	return append(append(b, s[done:]...), '"')
}
