package methods

import "math/bits"

// A callSet is a set of calls of one scenario, by their numbers.
type callSet uint64

func only(call int) callSet { return 1 << call }

func (s callSet) has(call int) bool { return s&only(call) != 0 }

func (s callSet) size() int { return bits.OnesCount64(uint64(s)) }

// all yields the calls in order.
func (s callSet) all(yield func(call int) bool) {
	for s != 0 && yield(bits.TrailingZeros64(uint64(s))) {
		s &= s - 1
	}
}

// subsets yields every subset of s, the empty one first.
func (s callSet) subsets(yield func(callSet) bool) {
	for subset := callSet(0); yield(subset) && subset != s; {
		subset = (subset - s) & s
	}
}
