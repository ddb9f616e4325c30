package model

import (
	"strings"
)

// String lists the elements, from the one that was added first.
func (s Sequence[V]) String() string { return "[" + literals(s.values()) + "]" }

// String lists the members in order.
func (m *Members[V]) String() string { return "{" + literals(m.appendTo(nil)) + "}" }

func literals[V any](values []V) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = literal(v)
	}
	return strings.Join(texts, ", ")
}
