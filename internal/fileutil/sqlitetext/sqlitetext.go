// Package sqlitetext finds the end of a statement in SQLite's dialect. Given
// several, the driver runs them all and returns the rows of only one.
package sqlitetext

import (
	"regexp"
	"strings"
)

// opaque matches the tokens in which a semicolon ends nothing: strings, quoted
// names and comments.
var opaque = regexp.MustCompile("(?s)'[^']*'|\"[^\"]*\"|`[^`]*`|" + `\[[^\]]*\]|--[^\n]*|/\*.*?(?:\*/|$)`)

// Single returns the first statement of text without its semicolon, and whether
// no other follows.
func Single(text string) (statement string, ok bool) {
	if !strings.Contains(text, ";") {
		return text, true
	}
	blanked := opaque.ReplaceAllStringFunc(text, func(token string) string { return strings.Repeat(" ", len(token)) })
	first, rest, _ := strings.Cut(blanked, ";")
	return text[:len(first)], strings.Trim(rest, "; \t\r\n\f") == ""
}
