package format

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

var errNUL = errors.New("SQL text cannot hold a NUL character")

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// reserved holds the words that SQLite or PostgreSQL refuses as a bare table.
var reserved = strings.Fields(`add all alter analyse analyze and any array as asc asymmetric authorization
	autoincrement between binary both case cast check collate collation column commit concurrently constraint
	create cross current_catalog current_date current_role current_schema current_time current_timestamp
	current_user default deferrable delete desc distinct do drop else end escape except exists false fetch for
	foreign freeze from full grant group having ilike in index initially inner insert intersect into is isnull
	join lateral leading left like limit localtime localtimestamp natural not nothing notnull null offset on
	only or order outer overlaps placing primary references returning right select session_user set similar some
	symmetric system_user table tablesample then to trailing transaction true union unique update user using
	values variadic verbose when where window with`)

type insert struct{ prefix string }

// SQL returns the format that inserts each input into table. If qualified,
// dots in table may separate a schema from a name.
//
// Plain identifiers stay bare, so that the database folds their case as it did
// when the table was made. Any other name is quoted whole.
func SQL(table string, qualified bool) Format {
	parts := []string{table}
	if qualified {
		parts = strings.Split(table, ".")
	}
	for i, part := range parts {
		if !identifier.MatchString(part) {
			parts = []string{string(appendQuoted(nil, table, '"'))}
			break
		}
		if lower := strings.ToLower(part); slices.Contains(reserved, lower) {
			parts[i] = `"` + lower + `"`
		}
	}
	return insert{"INSERT INTO " + strings.Join(parts, ".") + " "}
}

func (f insert) Render(m *Message, in value.Input) error {
	b := append(m.Text, f.prefix...)
	switch row, ok := in.Data.(*value.Object); {
	case !ok:
		b = appendTuple(append(b, "VALUES "...), []value.Value{in.Data}, appendLiteral)
	case len(row.Keys) == 0:
		b = append(b, "DEFAULT VALUES"...)
	default:
		b = appendTuple(b, row.Keys, appendColumn)
		b = appendTuple(append(b, " VALUES "...), row.Values, appendLiteral)
	}
	m.Text = append(b, ';')
	if bytes.IndexByte(b, 0) >= 0 {
		return errNUL
	}
	return nil
}

func appendTuple(b []byte, values []value.Value, appendOne func([]byte, value.Value) []byte) []byte {
	b = append(b, '(')
	for i, v := range values {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = appendOne(b, v)
	}
	return append(b, ')')
}

func appendColumn(b []byte, name value.Value) []byte {
	return appendQuoted(b, string(name.(types.String)), '"')
}

func appendLiteral(b []byte, v value.Value) []byte {
	switch v := v.(type) {
	case types.Null, types.Bool, types.Int, types.Uint, types.Double:
		return value.AppendJSON(b, v)
	case types.String:
		if !strings.Contains(string(v), "\r\n") {
			return appendQuoted(b, string(v), '\'')
		}
		// The sqlite3 shell drops a CR at the end of a line, even within a string.
		quoted := appendQuoted(nil, string(v), '\'')
		b = append(append(b, '('), bytes.ReplaceAll(quoted, []byte("\r\n"), []byte("\r' || '\n"))...)
		return append(b, ')')
	}
	return appendQuoted(b, string(value.AppendJSON(nil, v)), '\'')
}

func appendQuoted(b []byte, s string, quote byte) []byte {
	b = append(b, quote)
	for i := strings.IndexByte(s, quote); i >= 0; i = strings.IndexByte(s, quote) {
		b = append(append(b, s[:i+1]...), quote)
		s = s[i+1:]
	}
	return append(append(b, s...), quote)
}
