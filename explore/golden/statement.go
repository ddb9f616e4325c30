package golden

import (
	"regexp"
	"strings"
)

// crlfOrQuoted matches a CRLF, and the tokens in which a quote starts no string:
// strings themselves, quoted names and comments.
var crlfOrQuoted = regexp.MustCompile(`(?s)\r\n|'[^']*'|"[^"]*"|--[^\r\n]*|/\*.*?\*/`)

// portable returns a statement without what a checkout or an editor adds to a
// file: a byte-order mark, space at either end, and the CR of each CRLF.
//
// A CRLF in a string may be meant as data. It is taken for the file's only if the
// statement has another outside its strings, and ends no line with LF alone.
func portable(statement string) string {
	statement = strings.TrimPrefix(statement, "\ufeff")
	if strings.Contains(statement, "\r\n") {
		outside := crlfOrQuoted.ReplaceAllStringFunc(statement, func(token string) string {
			if token[0] == '\'' {
				return token
			}
			return withLF(token)
		})
		allCRLF := strings.Count(statement, "\n") == strings.Count(statement, "\r\n")
		if allCRLF && outside != statement {
			outside = withLF(statement)
		}
		statement = outside
	}
	return strings.Trim(statement, " \t\r\n")
}

func verbatim(statement string) string { return statement }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
