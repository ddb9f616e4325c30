package historyfile

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// appendString reads a string.
func (p *parser) appendString() error {
	text, end, asItStands := p.text, p.at+1, true
	for ; end < len(text) && text[end] != '"'; end++ {
		c := text[end]
		if c < ' ' && p.json {
			return p.errorf("a string has the control character %q, which JSON must escape", c)
		}
		asItStands = asItStands && c != '\\' && ' ' <= c && c <= '~'
		if c == '\\' {
			end++
		}
	}
	if end >= len(text) {
		return p.errorf("a string starts here and never ends")
	}
	raw := text[p.at : end+1]
	if asItStands {
		p.out, p.at = append(p.out, raw...), end+1
		return nil
	}
	meaning, ok := p.unescape(raw[1 : len(raw)-1])
	if !ok && p.json {
		return p.errorf("the string %s has an escape that JSON does not", cut(raw))
	}
	if !ok { // a regular expression of Clojure's, or the like
		meaning = raw[1 : len(raw)-1]
	}
	p.out, p.at = strconv.AppendQuote(p.out, string(meaning)), end+1
	return nil
}

// unescape reports false if text has an unknown escape. A byte that is not UTF-8 stays
// what it is, so that two of them differ.
func (p *parser) unescape(text []byte) (meaning []byte, ok bool) {
	for {
		before, after, found := bytes.Cut(text, []byte(`\`))
		meaning = append(meaning, before...)
		if !found {
			return meaning, true
		}
		r, length := p.escape(after)
		if length == 0 {
			return nil, false
		}
		meaning, text = utf8.AppendRune(meaning, r), after[length:]
	}
}

// escape returns the meaning and the length of what follows a backslash. The length is
// zero if it has no meaning.
func (p *parser) escape(text []byte) (r rune, length int) {
	if i := strings.IndexByte(`"\/bfnrt`, text[0]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 1
	}
	for ; !p.json && length < min(3, len(text)) && '0' <= text[length] && text[length] <= '7'; length++ {
		r = 8*r + rune(text[length]-'0')
	}
	if length > 0 {
		return r, length
	}
	r, ok := codeUnit(text, "u")
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, len("u0000")
	}
	low, _ := codeUnit(text[len("u0000"):], `\u`)
	if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
		return pair, len(`u0000\u0000`)
	}
	p.noteFlaw(`a string has the unpaired surrogate \u%04x, which is no character`, r)
	return utf8.RuneError, len("u0000")
}

// codeUnit reads a prefix and four hexadecimal digits.
func codeUnit(text []byte, prefix string) (rune, bool) {
	digits, ok := bytes.CutPrefix(text, []byte(prefix))
	if !ok || len(digits) < 4 {
		return 0, false
	}
	n, err := strconv.ParseUint(string(digits[:4]), 16, 16)
	return rune(n), err == nil
}
