package model

import (
	"slices"
	"strings"
)

// String lists the elements, from the one that was added first.
func (s Sequence[V]) String() string {
	var values []V
	for e := s.last; len(values) < s.length; e = e.prev {
		values = append(values, e.value)
	}
	slices.Reverse(values)
	return "[" + literals(values) + "]"
}

// String lists the members in order.
func (m *Members[V]) String() string { return "{" + literals(m.appendTo(nil)) + "}" }

func literals[V any](values []V) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = literal(v)
	}
	return strings.Join(texts, ", ")
}
