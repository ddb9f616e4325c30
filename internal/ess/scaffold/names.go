package scaffold

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	wordSyntax  = regexp.MustCompile(`\p{Lu}+[\p{Ll}\p{Lo}\p{Nd}]*|[\p{Ll}\p{Lo}\p{Nd}]+`)
	initialisms = []string{"API", "HTTP", "ID", "IP", "JSON", "SQL", "URI", "URL", "UUID"}
)

// camel joins the words of a name, each with a capital.
func camel(name string) string {
	var joined strings.Builder
	for _, word := range wordSyntax.FindAllString(name, -1) {
		if slices.Contains(initialisms, strings.ToUpper(word)) {
			word = strings.ToUpper(word)
		}
		first, size := utf8.DecodeRuneInString(word)
		joined.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	return joined.String()
}

// A scope holds the Go names that are taken.
type scope map[string]bool

// claim returns an exported name like the first of the candidates that is free. If
// none is, it numbers the last.
func (s scope) claim(candidates ...string) string {
	for i := 0; ; i++ {
		name := camel(candidates[min(i, len(candidates)-1)])
		if first, _ := utf8.DecodeRuneInString(name); !unicode.IsUpper(first) {
			name = "X" + name
		}
		if i >= len(candidates) {
			name += strconv.Itoa(i - len(candidates) + 2)
		}
		if !s[name] {
			s[name] = true
			return name
		}
	}
}

// endings returns the last segment of a name, then the last two, and so on.
func endings(name string) (list []string) {
	segments := strings.Split(name, ".")
	for i := range slices.Backward(segments) {
		list = append(list, strings.Join(segments[i:], "."))
	}
	return list
}
