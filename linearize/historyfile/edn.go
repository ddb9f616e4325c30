package historyfile

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

// maxDepth is the most levels of nesting in a value.
const maxDepth = 64

// A parser reads EDN (https://github.com/edn-format/edn) as Clojure prints it,
// or JSON that is known to be valid.
type parser struct {
	text  []byte
	at    int
	json  bool
	depth int

	lines, counted int // the line breaks in text[:counted]
	interned       map[string]Value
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

// truncated blames the last line that has anything on it.
func (p *parser) truncated(what string) error {
	blank := p.text[len(bytes.TrimRightFunc(p.text, unicode.IsSpace)):]
	return errorAt(p.line()-bytes.Count(blank, []byte("\n")), "the text ends in the middle of %s", what)
}

// more skips white space and comments, and reports whether any text is left.
func (p *parser) more() bool {
	for ; p.at < len(p.text); p.at++ {
		switch c := p.text[p.at]; {
		case c == ';':
			for p.at+1 < len(p.text) && p.text[p.at+1] != '\n' {
				p.at++
			}
		case !p.isSpace(c):
			return true
		}
	}
	return false
}

func (p *parser) isSpace(c byte) bool {
	return c == ' ' || c == ',' || '\t' <= c && c <= '\r' || c == ':' && p.json
}

func (p *parser) skip(prefix string) bool {
	rest := p.text[p.at:]
	if len(rest) < len(prefix) || string(rest[:len(prefix)]) != prefix {
		return false
	}
	p.at += len(prefix)
	return true
}

// each calls element until the closing bracket, or if that is "" until the end
// of the text.
func (p *parser) each(closing, what string, element func() error) error {
	for {
		var err error
		switch more := p.more(); {
		case !more && closing == "", closing != "" && p.skip(closing):
			return nil
		case !more:
			return p.truncated(what)
		case p.skip("#_"):
			_, err = p.value()
		default:
			err = element()
		}
		if err != nil {
			return err
		}
	}
}

// entries reads the rest of a map.
func (p *parser) entries(entry func(key, value Value) error) error {
	var key Value
	err := p.each("}", "a map", func() error {
		v, err := p.value()
		if err != nil || key == "" {
			key = v
			return err
		}
		err, key = entry(key, v), ""
		return err
	})
	if err == nil && key != "" {
		return p.errorf("a map ends with the key %s and no value", excerpt(key))
	}
	return err
}

func (p *parser) value() (Value, error) {
	if !p.more() {
		return "", p.truncated("a value")
	}
	switch p.text[p.at] {
	case '"':
		return p.quoted()
	case ']', ')', '}':
		return "", p.errorf("unexpected %q", p.text[p.at])
	case '[', '(', '{', '#':
		if p.depth == maxDepth {
			return "", p.errorf("a value is nested deeper than the limit of %d", maxDepth)
		}
		p.depth++
		v, err := p.compound()
		p.depth--
		return v, err
	}
	return p.atom(p.token()), nil
}

func (p *parser) compound() (Value, error) {
	items := make([]string, 0, 4)
	item := func() error {
		v, err := p.value()
		items = append(items, string(v))
		return err
	}
	join := func(opening, closing string, err error) (Value, error) {
		if closing == "}" {
			slices.Sort(items)
		}
		return Value(opening + strings.Join(items, " ") + closing), err
	}
	switch {
	case p.skip("["):
		return join("[", "]", p.each("]", "a list", item))
	case p.skip("("):
		return join("[", "]", p.each(")", "a list", item))
	case p.skip("#{"):
		return join("#{", "}", p.each("}", "a set", item))
	case p.skip("{"):
		return join("{", "}", p.entries(func(key, value Value) error {
			items = append(items, string(key+" "+value))
			return nil
		}))
	case p.skip("#_"):
		if _, err := p.value(); err != nil {
			return "", err
		}
		return p.value()
	}
	tag := p.token()
	if bytes.HasPrefix(tag, []byte("##")) || bytes.HasPrefix(tag, []byte("#'")) { // ##Inf, or a Clojure var
		return p.atom(tag), nil
	}
	v, err := p.value()
	if err == nil && !strings.ContainsAny(string(v[:1]), `"[{`) {
		v = "[" + v + "]"
	}
	return p.atom(tag) + v, err
}

// token reads up to the next delimiter.
func (p *parser) token() []byte {
	start := p.at
	if p.text[p.at] == '\\' && p.at+1 < len(p.text) && p.text[p.at+1] > ' ' {
		p.at++ // a character, which may be a delimiter
	}
	for p.at++; p.at < len(p.text); p.at++ {
		switch c := p.text[p.at]; c {
		case '(', ')', '[', ']', '{', '}', '"', ';':
			return p.text[start:p.at]
		default:
			if p.isSpace(c) {
				return p.text[start:p.at]
			}
		}
	}
	return p.text[start:]
}
