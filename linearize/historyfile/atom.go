package historyfile

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// atom returns the value of a token. A file repeats the same few, so the first
// ones are remembered.
func (p *parser) atom(token []byte) Value {
	if v, ok := p.interned[string(token)]; ok {
		return v
	}
	v := Value(token)
	switch {
	case p.json && v == "null":
		return Nil
	case token[0] == '\\' || bytes.ContainsFunc(token, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }):
		// Quoted, so that it can neither split a list nor reach a terminal.
		v = Value("#token" + strconv.Quote(string(token)))
	case isDigit(token[0]) || len(token) > 1 && (token[0] == '-' || token[0] == '+') && isDigit(token[1]):
		v = canonicalNumber(v)
	}
	if p.interned != nil && len(p.interned) < 1024 {
		p.interned[string(token)] = v
	}
	return v
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

var decimal = regexp.MustCompile(`^([-+]?)(\d+)(?:\.(\d*))?(?:[eE]([-+]?\d{1,3}))?[NM]?$`)

// canonicalNumber writes a decimal exactly, with no needless zero, sign or
// exponent. It leaves other numbers, such as ratios, as they are.
func canonicalNumber(v Value) Value {
	if v == "0" || v[0] != '0' && !strings.ContainsFunc(string(v), func(r rune) bool { return r < '0' || r > '9' }) {
		return v
	}
	parts := decimal.FindStringSubmatch(string(v))
	if parts == nil {
		return v
	}
	exponent, _ := strconv.Atoi(parts[4]) // zero if there is none
	const widest = 30
	digits := strings.TrimLeft(parts[2]+parts[3], "0")
	exponent -= len(parts[3])
	short := strings.TrimRight(digits, "0")
	exponent += len(digits) - len(short)
	sign := strings.TrimPrefix(parts[1], "+")
	switch point := len(short) + exponent; {
	case short == "":
		return "0"
	case exponent >= 0 && exponent <= widest:
		return Value(sign + short + strings.Repeat("0", exponent))
	case exponent < 0 && point > 0:
		return Value(sign + short[:point] + "." + short[point:])
	case exponent < 0 && point > -widest:
		return Value(sign + "0." + strings.Repeat("0", -point) + short)
	}
	return Value(sign + short + "e" + strconv.Itoa(exponent))
}

// rawControls are legal in a string in EDN, but not in JSON.
var rawControls = func() *strings.Replacer {
	var pairs []string
	for c := range byte(' ') {
		escaped, _ := json.Marshal(string(c))
		pairs = append(pairs, string(c), string(escaped[1:len(escaped)-1]))
	}
	return strings.NewReplacer(pairs...)
}()

// quoted reads a string.
func (p *parser) quoted() (Value, error) {
	start, plain := p.at, true
	for p.at++; p.at < len(p.text) && p.text[p.at] != '"'; p.at++ {
		c := p.text[p.at]
		plain = plain && c != '\\' && ' ' <= c && c <= '~'
		if c == '\\' && p.at+1 < len(p.text) {
			p.at++
		}
	}
	if p.at == len(p.text) {
		p.at = start
		return "", p.errorf("a string starts here and never ends")
	}
	p.at++
	raw := string(p.text[start:p.at])
	if plain {
		return Value(raw), nil
	}
	// The escapes are JSON's. A string with others is a Clojure regular
	// expression, or the like, and is taken as it stands.
	text := raw[1 : len(raw)-1]
	if utf8.ValidString(raw) {
		_ = json.Unmarshal([]byte(rawControls.Replace(raw)), &text)
	}
	return Value(strconv.Quote(text)), nil
}
