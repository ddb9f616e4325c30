package model

// A Sequence is the state of a [Queue] or [Stack]. The zero value is empty.
//
// It is the last length elements of an immutable list, so no call copies it.
type Sequence[V comparable] struct {
	last   *element[V] // nil if it is empty
	length int
	hash   uint64 // the sum of hashOf(value) * radix^(elements after it)
	power  uint64 // radix^(length-1)
}

// An element of a list links to the one before, and to an earlier one such
// that any is reached in a logarithmic number of links (Myers, "An applicative
// random-access stack", 1983).
type element[V comparable] struct {
	value      V
	index      int
	prev, jump *element[V]
}

const (
	radix   uint64 = 0x9e3779b97f4a7c15
	inverse uint64 = 0xf1de83e19937733d // of radix, modulo 2^64
)

func (s Sequence[V]) add(v V) Sequence[V] {
	e := &element[V]{value: v}
	p := s.last
	if p == nil {
		e.jump = e
		return Sequence[V]{e, 1, hashOf(v), 1}
	}
	e.index, e.prev, e.jump = p.index+1, p, p
	if p.index-p.jump.index == p.jump.index-p.jump.jump.index {
		e.jump = p.jump.jump
	}
	return Sequence[V]{e, s.length + 1, s.hash*radix + hashOf(v), s.power * radix}
}

func (s Sequence[V]) takeFirst() (Sequence[V], V) {
	if s.length == 1 {
		return Sequence[V]{}, s.last.value
	}
	e := s.last
	for first := e.index - s.length + 1; e.index > first; {
		if e.jump.index >= first {
			e = e.jump
		} else {
			e = e.prev
		}
	}
	return Sequence[V]{s.last, s.length - 1, s.hash - hashOf(e.value)*s.power, s.power * inverse}, e.value
}

func (s Sequence[V]) takeLast() (Sequence[V], V) {
	v := s.last.value
	if s.length == 1 {
		return Sequence[V]{}, v
	}
	return Sequence[V]{s.last.prev, s.length - 1, (s.hash - hashOf(v)) * inverse, s.power * inverse}, v
}

func (s Sequence[V]) equal(t Sequence[V]) bool {
	if s.length != t.length || s.hash != t.hash {
		return false
	}
	for a, b, n := s.last, t.last, s.length; n > 0 && a != b; a, b, n = a.prev, b.prev, n-1 {
		if a.value != b.value {
			return false
		}
	}
	return true
}

// values returns the elements, from the one that was added first.
func (s Sequence[V]) values() []V {
	values := make([]V, s.length)
	for e, i := s.last, s.length-1; i >= 0; e, i = e.prev, i-1 {
		values[i] = e.value
	}
	return values
}

// begins reports whether a list starts with the elements of s.
func (s Sequence[V]) begins(list []V) bool {
	if s.length > len(list) {
		return false
	}
	for e, i := s.last, s.length-1; i >= 0; e, i = e.prev, i-1 {
		if list[i] != e.value {
			return false
		}
	}
	return true
}
