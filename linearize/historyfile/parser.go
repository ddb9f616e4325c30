package historyfile

import (
	"bytes"
	"slices"
	"unicode"
)

// maxDepth is the most levels of nesting in a value.
const maxDepth = 64

// A parser reads EDN (edn.go) or JSON (json.go), and writes values in the canonical
// form of [Value]. Reading is most of the time that a long history takes to check, so
// it makes one pass, and allocates only for a value that it has not met lately.
type parser struct {
	text  []byte
	at    int
	json  bool
	depth int

	// flaw is the first reason why a value that was read has no one meaning, such as a
	// key that it has twice. That is an error only if the value counts.
	flaw error

	out     []byte                  // the canonical text of the value that is being read
	members []member                // of the maps and sets in it that are open
	recent  *[recentValues]spelling // may be nil

	lines, counted int // the line breaks in text[:counted]
}

// A spelling is the text of a value, with the value.
type spelling struct {
	text  string
	value Value
}

const recentValues = 4096

// newParser returns a parser that remembers values, as pays for a whole file.
func newParser(text []byte, line int, json bool) *parser {
	return &parser{text: text, json: json, lines: line - 1, recent: new([recentValues]spelling)}
}

// restart has p read one line of a file.
func (p *parser) restart(line []byte, number int) {
	p.text, p.at, p.flaw = line, 0, nil
	p.lines, p.counted = number-1, 0
}

// line returns the line of p.at.
func (p *parser) line() int {
	p.lines += bytes.Count(p.text[p.counted:p.at], []byte("\n"))
	p.counted = p.at
	return p.lines + 1
}

func (p *parser) errorf(format string, args ...any) error {
	return errorAt(p.line(), format, args...)
}

func (p *parser) noteFlaw(format string, args ...any) {
	if p.flaw == nil {
		p.flaw = p.errorf(format, args...)
	}
}

// truncated blames the last line that has anything on it.
func (p *parser) truncated(what string) error {
	blank := p.text[len(bytes.TrimRightFunc(p.text, unicode.IsSpace)):]
	return errorAt(p.line()-bytes.Count(blank, []byte("\n")), "the text ends in the middle of %s", what)
}

// rest returns what is left of the line, for a message.
func (p *parser) rest() string {
	line, _, _ := bytes.Cut(p.text[p.at:], []byte("\n"))
	return excerpt(line)
}

// The classes of bytes, as bits.
const (
	jsonSpace = 1 << iota
	ednSpace
	delimiter // ends a token
	plain     // in a token, needs no quoting
)

var classes = func() (classes [256]uint8) {
	for c := '!'; c <= '~'; c++ {
		classes[c] = plain
	}
	for _, c := range `()[]{}";` {
		classes[c] = delimiter
	}
	for _, c := range " \t\r\n,\v\f" {
		classes[c] = delimiter | ednSpace
	}
	for _, c := range " \t\r\n" {
		classes[c] |= jsonSpace
	}
	return classes
}()

// more skips white space and comments, and reports whether any text is left.
func (p *parser) more() bool {
	return p.at < len(p.text) && classes[p.text[p.at]]&delimiter == 0 || p.skipSpace()
}

// skipSpace is the part of more that is too long to inline.
func (p *parser) skipSpace() bool {
	space := uint8(ednSpace)
	if p.json {
		space = jsonSpace
	}
	text, at := p.text, p.at
	for ; at < len(text); at++ {
		if classes[text[at]]&space != 0 {
			continue
		}
		if text[at] != ';' || p.json {
			break
		}
		for at+1 < len(text) && text[at+1] != '\n' {
			at++
		}
	}
	p.at = at
	return at < len(text)
}

// skip passes over c, if that comes next.
func (p *parser) skip(c byte) bool {
	if p.at == len(p.text) || p.text[p.at] != c {
		return false
	}
	p.at++
	return true
}

// token reads up to the next delimiter.
func (p *parser) token() []byte {
	text, start, at := p.text, p.at, p.at+1
	if text[start] == '\\' && at < len(text) && text[at] > ' ' {
		at++ // a character, which may be a delimiter
	}
	for at < len(text) && classes[text[at]]&delimiter == 0 {
		at++
	}
	p.at = at
	return text[start:at]
}

// value reads a value that is not within another.
func (p *parser) value() (Value, error) {
	if !p.more() {
		return "", p.truncated("a value")
	}
	start := p.at
	var known *spelling
	text, hash := p.guessText()
	if text != nil {
		known = &p.recent[hash%recentValues]
		if known.text == string(text) {
			p.at += len(text)
			return known.value, nil
		}
	}
	p.out, p.members = p.out[:0], p.members[:0]
	if err := p.appendValue(); err != nil {
		return "", err
	}
	v := Value(p.out)
	if known != nil && p.at == start+len(text) && p.flaw == nil {
		known.text, known.value = string(v), v
		if known.text != string(text) {
			known.text = string(text)
		}
	}
	return v, nil
}

// guessText returns the text that the next value seems to have, with a hash of it, or
// nil if that is long. A wrong guess does no harm: only the text of a whole value is
// ever remembered, and a token is guessed exactly.
func (p *parser) guessText() ([]byte, uint32) {
	const longest = 96
	text := p.text[p.at:min(len(p.text), p.at+longest)]
	if p.recent == nil || text[0] == '#' || text[0] == '\\' {
		return nil, 0
	}
	hash, depth := uint32(0), 0
	for i, c := range text {
		if classes[c]&delimiter != 0 {
			switch {
			case classes[text[0]]&delimiter == 0:
				return text[:i], hash
			case c == '[' || c == '{' || c == '(':
				depth++
			case c == ']' || c == '}' || c == ')':
				depth--
			}
			if depth == 0 && i > 0 && c != ' ' {
				return text[:i+1], hash
			}
		}
		hash = hash*31 + uint32(c)
	}
	if classes[text[0]]&delimiter == 0 && len(text) < longest { // a token at the end of the text
		return text, hash
	}
	return nil, 0
}

// skipValue passes over a value that does not count, whatever its flaws.
func (p *parser) skipValue() error {
	flaw := p.flaw
	p.out, p.members = p.out[:0], p.members[:0]
	err := p.appendValue()
	p.flaw = flaw
	return err
}

// integer reads a value, and reports whether it is an integer that fits.
func (p *parser) integer() (n int64, ok bool, err error) {
	const safeDigits = 18
	p.more()
	text, at := p.text, p.at
	for ; at < len(text) && isDigit(text[at]); at++ {
		n = 10*n + int64(text[at]-'0')
	}
	if digits := at - p.at; 0 < digits && digits <= safeDigits && at < len(text) && classes[text[at]]&delimiter != 0 {
		p.at = at
		return n, true, nil
	}
	err = p.skipValue()
	n, ok = Value(p.out).Int()
	return n, ok, err
}

// appendValue reads a value, and appends it to p.out.
func (p *parser) appendValue() error {
	if !p.more() {
		return p.truncated("a value")
	}
	switch c := p.text[p.at]; {
	case c == '"':
		return p.appendString()
	case c == ']' || c == ')' || c == '}' || c == ',' || c == ';':
		return p.errorf("unexpected %q", c)
	case c != '[' && c != '(' && c != '{' && c != '#' && p.json:
		return p.appendJSONToken()
	case c != '[' && c != '(' && c != '{' && c != '#':
		p.out = appendAtom(p.out, p.token())
		return nil
	case p.depth == maxDepth:
		return p.errorf("a value is nested deeper than the limit of %d", maxDepth)
	}
	p.depth++
	defer func() { p.depth-- }()
	if p.json {
		return p.appendJSONCompound()
	}
	return p.appendEDNCompound()
}

// appendList reads the rest of a list, a vector or an array.
func (p *parser) appendList(closing byte) error {
	p.out = append(p.out, '[')
	for start := len(p.out); ; {
		var found bool
		var err error
		if p.json {
			found, err = p.hasJSONElement(closing, len(p.out) == start)
		} else {
			found, err = p.hasElement(closing, "a list")
		}
		if !found {
			p.out = append(p.out, ']')
			return err
		}
		p.separate(start)
		if err := p.appendValue(); err != nil {
			return err
		}
	}
}

// separate appends the space before an element, unless it is the first after start.
func (p *parser) separate(start int) {
	if len(p.out) > start {
		p.out = append(p.out, ' ')
	}
}

// A member is the place in parser.out of an entry of a map, or an element of a set.
type member struct{ start, keyEnd, end int }

// closeMembers ends a map or a set, whose members are p.members[first:], and puts them
// in order.
func (p *parser) closeMembers(first int, twice string) {
	members := p.members[first:]
	p.members = p.members[:first]
	if len(members) > 1 {
		start, end := members[0].start, len(p.out)
		slices.SortFunc(members, func(a, b member) int {
			return bytes.Compare(p.out[a.start:a.end], p.out[b.start:b.end])
		})
		var previous []byte
		for _, m := range members {
			key := p.out[m.start:m.keyEnd]
			if bytes.Equal(key, previous) {
				p.noteFlaw(twice, cut(key))
			}
			previous = key
			p.separate(end)
			p.out = append(p.out, p.out[m.start:m.end]...)
		}
		p.out = append(p.out[:start], p.out[end:]...)
	}
	p.out = append(p.out, '}')
}
