package golden

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Each line of a capture starts with one of these, or is blank. Whatever could
// break a line is quoted, so no query or value can pass for another line.
const (
	formatPrefix = "# unravel golden, format "
	headerPrefix = "# scenario: "
	tablePrefix  = "#   "
	queryPrefix  = "=== "
	planPrefix   = "PLAN: "
	rowsPrefix   = "ROWS("
	rowPrefix    = "  ["
)

// formatLine starts every capture. Its number changes whenever the same plans
// and rows would be written differently.
const formatLine = formatPrefix + "1"

// A writer builds the text of a capture.
type writer struct{ buf []byte }

func (w *writer) header(s Scenario) {
	w.buf = fmt.Appendf(w.buf, "%s\n%s%s (seed %d)\n", formatLine, headerPrefix, oneLine(s.Name), s.Seed)
	for _, table := range s.Tables {
		w.line(tablePrefix, portable(table))
	}
	w.buf = append(w.buf, '\n')
}

// plan starts a query's stanza.
func (w *writer) plan(query string, lines []string) {
	w.line(queryPrefix, portable(query))
	for _, line := range lines {
		w.line(planPrefix, line)
	}
}

func (w *writer) line(prefix, text string) {
	w.buf = append(append(append(w.buf, prefix...), oneLine(text)...), '\n')
}

func rowsHeading(count int, columns []string) []byte {
	b := fmt.Appendf(nil, "%s%d) cols=[", rowsPrefix, count)
	for i, name := range columns {
		if i > 0 {
			b = append(b, ", "...)
		}
		if name == "" || unprintable(name) || strings.ContainsAny(name, `,"[]`) || strings.Trim(name, " ") != name {
			name = strconv.Quote(name)
		}
		b = append(b, name...)
	}
	return append(b, "]:\n"...)
}

// oneLine quotes text that would not survive as a line, or would look quoted.
func oneLine(text string) string {
	if unprintable(text) || strings.HasPrefix(text, `"`) {
		return strconv.Quote(text)
	}
	return text
}

func unprintable(text string) bool {
	return strings.ContainsFunc(text, unicode.IsControl) || !utf8.ValidString(text)
}

// appendValue writes a value from a driver so that no two kinds look alike:
// NULL, "NULL", 1, 1.0, "1" and x'31' all differ.
func appendValue(b []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case nil:
		return append(b, "NULL"...), nil
	case bool:
		return strconv.AppendBool(b, v), nil
	case int64:
		return strconv.AppendInt(b, v, 10), nil
	case int, int8, int16, int32, uint, uint8, uint16, uint32, uint64:
		return fmt.Append(b, v), nil
	case float64:
		return appendFloat(b, v, 64), nil
	case float32:
		return appendFloat(b, float64(v), 32), nil
	case string:
		return appendString(b, v), nil
	case []byte:
		return append(hex.AppendEncode(append(b, "x'"...), v), '\''), nil
	case time.Time:
		return v.UTC().AppendFormat(b, time.RFC3339Nano), nil
	}
	return b, fmt.Errorf("a value of type %T has no text in a baseline", v)
}

func appendFloat(b []byte, f float64, size int) []byte {
	start := len(b)
	b = strconv.AppendFloat(b, f, 'g', -1, size)
	if !bytes.ContainsAny(b[start:], ".eIN") { // a fraction, an exponent, Inf or NaN
		b = append(b, ".0"...)
	}
	return b
}

// appendString quotes to ASCII, so that the text does not depend on the
// Unicode tables of a Go release. strconv takes a string rune by rune, and most
// need no escape.
func appendString(b []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuoteToASCII(b, s)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}
