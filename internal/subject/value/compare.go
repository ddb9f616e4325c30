package value

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file reads back what a Writer wrote, for comparisons that are looser than equal text.

// skip returns the position after the quoted string or the one byte that starts at text[at].
func skip(text string, at int) int {
	if text[at] == '"' {
		if quoted, err := strconv.QuotedPrefix(text[at:]); err == nil {
			return at + len(quoted)
		}
	}
	return at + 1
}

// end returns the position of the comma or the closing bracket that ends the value at text[at].
func end(text string, at int) int {
	for depth := 0; at < len(text); at = skip(text, at) {
		switch text[at] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth == 0 {
				return at
			}
			depth--
		case ',':
			if depth == 0 {
				return at
			}
		}
	}
	return at
}

// SortLists returns a text with the elements of each list in it sorted, at any depth.
func SortLists(text string) string {
	var sorted strings.Builder
	for at := 0; at < len(text); {
		if text[at] != '[' {
			next := skip(text, at)
			sorted.WriteString(text[at:next])
			at = next
			continue
		}
		var elements []string
		for at < len(text) && (len(elements) == 0 || text[at] == ',') {
			stop := end(text, at+1)
			elements = append(elements, SortLists(strings.TrimSpace(text[at+1:stop])))
			at = stop
		}
		slices.Sort(elements)
		sorted.WriteString("[" + strings.Join(elements, ", "))
	}
	return sorted.String()
}

// SortWords returns the words of a text, sorted. It is for a string that lists things in an
// order of chance, and whose syntax is not known.
func SortWords(text string) string {
	text = strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(text)
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' }
	words := strings.FieldsFunc(text, separates)
	slices.Sort(words)
	return strings.Join(words, " ")
}

// A Leaf is a value in Text[From:To] that is no struct or map, and is in no list.
type Leaf struct {
	// Name says where it is: "0" is the first value of the text, and "0.ID" is a field of that.
	Name     string
	From, To int
}

// Leaves returns the leaves of a text of values that commas separate.
func Leaves(text string) []Leaf {
	var leaves []Leaf
	for at, index := 0, 0; at < len(text); index++ {
		stop := end(text, at)
		leaves = appendLeaves(leaves, text, Leaf{strconv.Itoa(index), at, stop})
		at = stop + len(", ")
	}
	return leaves
}

func appendLeaves(leaves []Leaf, text string, v Leaf) []Leaf {
	open := v.From + strings.IndexAny(text[v.From:v.To], `{["`)
	if open < v.From || text[open] != '{' {
		return append(leaves, v)
	}
	for at := open + 1; at < v.To && text[at] != '}'; {
		stop := end(text, at)
		if name, _, found := strings.Cut(text[at:stop], ": "); found {
			leaves = appendLeaves(leaves, text, Leaf{v.Name + "." + name, at + len(name) + len(": "), stop})
		}
		if stop == len(text) || text[stop] != ',' {
			break
		}
		at = stop + len(", ")
	}
	return leaves
}
