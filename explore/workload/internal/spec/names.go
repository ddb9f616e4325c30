package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/explore/workload/internal/tree"
)

// replaced maps the names of other releases of rngo to ours.
var replaced = map[string]string{
	"schema":     "generator",
	"schemas":    "generators",
	"invariants": "signals",
	"phase":      "prototype",
	"phases":     "prototypes",
	"system":     "channel",
	"systems":    "channels",
}

// advise returns what to write in place of name, or "" if there is no telling.
func advise(name string, known []string) string {
	switch {
	case name == "target" && slices.Contains(known, "format"):
		return `it was replaced by "type" and "command", directly in the channel`
	case slices.Contains(known, replaced[name]):
		return fmt.Sprintf("it was replaced by %q", replaced[name])
	case name == "scenarios" && slices.Contains(known, "prototypes"):
		return "each prototype has its own"
	}
	for _, k := range known {
		if resembles(name, k) {
			return fmt.Sprintf("did you mean %q?", k)
		}
	}
	return ""
}

// resembles reports whether a and b differ by no more than case and one slip.
func resembles(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || len(a) <= 1 && len(b) <= 1
}

// unknown reports that name, at n, is not among known.
func unknown(n *tree.Node, what, name string, known []string) {
	hint := advise(name, known)
	switch {
	case hint != "":
	case len(known) == 0:
		hint = "the spec defines none"
	case len(known) > 20:
		hint = "expected one of " + strings.Join(known[:20], ", ") + ", …"
	default:
		hint = "expected one of " + strings.Join(known, ", ")
	}
	n.Errorf("unknown %s %q; %s", what, name, hint)
}

// allow reports each key of the map n that is not among keys.
func allow(n *tree.Node, keys ...string) {
	for _, child := range n.Entries() {
		if !slices.Contains(keys, child.Key) {
			unknown(child, "key", child.Key, keys)
		}
	}
}

// require returns an entry of the map n, and reports its absence unless allow
// has already blamed the key that stands in its place.
func require(n *tree.Node, key string) *tree.Node {
	child := n.Get(key)
	if child == nil && !slices.ContainsFunc(n.Entries(), func(other *tree.Node) bool {
		return other.Key != key && key != "type" && (replaced[other.Key] == key || resembles(other.Key, key))
	}) {
		n.Errorf("%q is required", key)
	}
	return child
}

// oneOf returns the text at n if it is among choices, and otherwise "".
func oneOf(n *tree.Node, what string, choices ...string) string {
	text, ok := n.Text()
	if ok && !slices.Contains(choices, text) {
		unknown(n, what, text, choices)
		return ""
	}
	return text
}

// find returns the entry that n names, or nil.
func find[T any](n *tree.Node, what string, entries map[string]*T) *T {
	name, ok := n.Text()
	if !ok {
		return nil
	}
	if entries[name] == nil {
		unknownEntry(n, what, name, entries)
	}
	return entries[name]
}

// unknownEntry is like unknown for a name among first and entries. Past a point
// it gives no advice, whose cost grows with mistakes times entries.
func unknownEntry[T any](n *tree.Node, what, name string, entries map[string]T, first ...string) {
	if len(entries) > 500 {
		n.Errorf("unknown %s %q", what, name)
		return
	}
	unknown(n, what, name, slices.Concat(first, slices.Sorted(maps.Keys(entries))))
}
