package model

import "cmp"

// Members is the state of a [GrowingSet]. Nil is the empty set.
//
// It is an immutable treap whose priorities are hashes, so that adding copies
// one path, and equal sets have the same shape.
type Members[V cmp.Ordered] struct {
	value       V
	priority    uint64
	left, right *Members[V]
	size        int
	sum         uint64 // of all the priorities
}

func (m *Members[V]) len() int {
	if m == nil {
		return 0
	}
	return m.size
}

func (m *Members[V]) hash() uint64 {
	if m == nil {
		return 0
	}
	return m.sum
}

// between returns a copy of the node m with other children.
func (m *Members[V]) between(left, right *Members[V]) *Members[V] {
	return &Members[V]{
		value: m.value, priority: m.priority, left: left, right: right,
		size: left.len() + 1 + right.len(), sum: left.hash() + m.priority + right.hash(),
	}
}

func (m *Members[V]) with(v V, priority uint64) *Members[V] {
	switch {
	case m == nil:
		return &Members[V]{value: v, priority: priority, size: 1, sum: priority}
	case v < m.value:
		left := m.left.with(v, priority)
		if left.priority >= m.priority { // a tie goes to the lesser value
			return left.between(left.left, m.between(left.right, m.right))
		}
		return m.between(left, m.right)
	case v > m.value:
		right := m.right.with(v, priority)
		if right.priority > m.priority {
			return right.between(m.between(m.left, right.left), right.right)
		}
		return m.between(m.left, right)
	}
	return m
}

func (m *Members[V]) equal(n *Members[V]) bool {
	return m == n || m != nil && n != nil && m.value == n.value && m.left.equal(n.left) && m.right.equal(n.right)
}

// within reports whether each member is in a sorted list. Of any other list,
// true is still right.
func (m *Members[V]) within(sorted []V) bool {
	return m.match(sorted, 0) >= 0
}

// match finds the members in order in sorted[from:], and returns the index after
// the last, or -1 if one is missing.
func (m *Members[V]) match(sorted []V, from int) int {
	for ; m != nil; m = m.right {
		if m.left != nil {
			from = m.left.match(sorted, from)
			if from < 0 {
				return -1
			}
		}
		for from < len(sorted) && sorted[from] < m.value {
			from++
		}
		if from == len(sorted) || sorted[from] != m.value {
			return -1
		}
		from++
	}
	return from
}

func (m *Members[V]) appendTo(list []V) []V {
	if m == nil {
		return list
	}
	return m.right.appendTo(append(m.left.appendTo(list), m.value))
}
