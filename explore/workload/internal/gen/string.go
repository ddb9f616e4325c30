package gen

import (
	"slices"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/value"
)

// String gives a match of Pattern.
type String struct {
	At      *Site
	Pattern Pattern
}

// Draw implements [Generator].
func (g *String) Draw(src Source) (value.Value, *Missing) {
	m := &match{src: src, at: g.At}
	m.text = m.room[:0]
	g.Pattern.write(m)
	return types.String(m.text), nil
}

// Size implements [Generator].
func (g *String) Size() float64 { return g.Pattern.size() }

// A match is a string being drawn.
type match struct {
	src  Source
	at   *Site
	text []byte
	room [256]byte // most strings need no second allocation
}

// A Pattern is a regular expression that can write its matches.
type Pattern interface {
	write(*match)
	size() float64
}

type sequence []Pattern

func (p sequence) write(m *match) {
	for _, part := range p {
		part.write(m)
	}
}

func (p sequence) size() (size float64) {
	for _, part := range p {
		size += part.size()
	}
	return max(size, 1)
}

type alternatives []Pattern

func (p alternatives) write(m *match) { p[m.src.Int(m.at, 0, int64(len(p)-1))].write(m) }

func (p alternatives) size() (size float64) {
	for _, part := range p {
		size = max(size, part.size())
	}
	return size
}

type repetition struct {
	body   Pattern
	lo, hi int
}

func (p *repetition) write(m *match) { m.src.Repeat(m.at, p.lo, p.hi, func() { p.body.write(m) }) }
func (p *repetition) size() float64  { return max(float64(p.hi), 1) * p.body.size() }

// A class is a non-empty set of characters, numbered from 0.
type class struct {
	spans []span
	count int64
}

// A span is a run of characters whose numbers end before end.
type span struct {
	end   int64
	shift int64 // added to a number, it gives the character
}

// newClass returns the characters in ranges, which holds sorted pairs of
// inclusive bounds. Numbering starts at "a", so that shrunk text is readable.
func newClass(ranges []rune) *class {
	c := new(class)
	order := [][2]rune{
		{'a', 'z'}, {'0', '9'}, {'A', 'Z'},
		{' ', '/'}, {':', '@'}, {'[', '`'}, {'{', 0xD7FF},
		{0xE000, utf8.MaxRune}, // the gap holds the surrogates, which are not characters
		{0, ' ' - 1},
	}
	for _, part := range order {
		for r := range slices.Chunk(ranges, 2) {
			if lo, hi := max(r[0], part[0]), min(r[1], part[1]); lo <= hi {
				shift := int64(lo) - c.count
				c.count += int64(hi-lo) + 1
				c.spans = append(c.spans, span{c.count, shift})
			}
		}
	}
	return c
}

func (c *class) write(m *match) {
	var n int64
	if c.count > 1 {
		n = m.src.Int(m.at, 0, c.count-1)
	}
	for _, s := range c.spans {
		if n < s.end {
			m.text = utf8.AppendRune(m.text, rune(n+s.shift))
			return
		}
	}
}

func (*class) size() float64 { return 1 }
