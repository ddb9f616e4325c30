package linearize

import "strings"

// A bits is a set of small numbers. It is a value: == compares two sets, and
// changing a copy leaves the original alone. Numbers below 64 cost no memory.
type bits struct {
	low  uint64
	high string // eight numbers a byte, with no trailing zero byte
}

func (b *bits) has(i int32) bool {
	if i < 64 {
		return b.low&(1<<uint(i)) != 0
	}
	at := int(i-64) >> 3
	return at < len(b.high) && b.high[at]&(1<<(i&7)) != 0
}

// flip adds i if it is absent, and removes it if it is present.
func (b *bits) flip(i int32) {
	if i < 64 {
		b.low ^= 1 << uint(i)
		return
	}
	b.flipHigh(i)
}

func (b *bits) flipHigh(i int32) {
	at := int(i-64) >> 3
	high := make([]byte, max(len(b.high), at+1))
	copy(high, b.high)
	high[at] ^= 1 << (i & 7)
	b.high = strings.TrimRight(string(high), "\x00")
}

func (b *bits) subsetOf(c *bits) bool {
	if b.low&^c.low != 0 || len(b.high) > len(c.high) {
		return false
	}
	for at := range len(b.high) {
		if b.high[at]&^c.high[at] != 0 {
			return false
		}
	}
	return true
}
