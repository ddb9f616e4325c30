package historyfile

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// appendAtom appends the canonical form of a token.
func appendAtom(out, token []byte) []byte {
	switch {
	case isPlainInteger(token):
		return append(out, token...)
	case len(token) > 0 && token[0] == '\\':
		return appendOddToken(out, canonicalCharacter(string(token)))
	case !isPrintable(token):
		return appendOddToken(out, string(token))
	case isNumber(token):
		return append(out, canonicalNumber(string(token))...)
	}
	return append(out, token...)
}

// appendOddToken quotes a token, so that it can neither split a list nor reach a terminal.
func appendOddToken(out []byte, token string) []byte {
	return strconv.AppendQuote(append(out, "#token"...), token)
}

func isPrintable(token []byte) bool {
	for _, c := range token {
		if classes[c] != plain {
			return !bytes.ContainsFunc(token, func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError })
		}
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNumber(token []byte) bool {
	if len(token) > 1 && (token[0] == '-' || token[0] == '+') {
		token = token[1:]
	}
	return len(token) > 0 && isDigit(token[0])
}

// isPlainInteger reports whether a token is an integer that is canonical as it stands.
func isPlainInteger(token []byte) bool {
	digits := bytes.TrimPrefix(token, []byte("-"))
	for _, c := range digits {
		if !isDigit(c) {
			return false
		}
	}
	return len(digits) > 0 && len(digits) <= mostZeros && (digits[0] != '0' || len(token) == 1)
}

var (
	decimal = regexp.MustCompile(`^([-+]?)(\d+)(?:\.(\d*))?(?:[eE]([-+]?\d{1,9}))?[NM]?$`)
	ratio   = regexp.MustCompile(`^([-+]?)0*(\d+)/0*(\d+)$`)
	radix   = regexp.MustCompile(`^([-+]?)(?:0[xX]([[:xdigit:]]+)N?|(\d\d?)[rR]([[:alnum:]]+))$`)
)

// canonicalNumber writes a number exactly, as a decimal if it is one and else as a ratio in
// its lowest terms. It leaves alone a token that only starts like a number.
func canonicalNumber(token string) string {
	if parts := decimal.FindStringSubmatch(token); parts != nil {
		exponent, _ := strconv.Atoi(parts[4]) // zero if there is none
		return canonicalDecimal(strings.TrimPrefix(parts[1], "+"), parts[2]+parts[3], exponent-len(parts[3]))
	}
	const longest = 1000 // the arithmetic below is quadratic
	if len(token) > longest {
		return token
	}
	if parts := ratio.FindStringSubmatch(token); parts != nil {
		r, ok := new(big.Rat).SetString(parts[1] + parts[2] + "/" + parts[3])
		if !ok {
			return token
		}
		if digits, exact := r.FloatPrec(); exact {
			return canonicalNumber(r.FloatString(digits))
		}
		return r.String()
	}
	if parts := radix.FindStringSubmatch(token); parts != nil {
		base, _ := strconv.Atoi(cmp.Or(parts[3], "16"))
		if base < 2 || base > 36 {
			return token
		}
		if n, ok := new(big.Int).SetString(parts[1]+parts[2]+parts[4], base); ok {
			return canonicalNumber(n.String())
		}
	}
	return token
}

// mostZeros is the most zeros that are written in place of an exponent.
const mostZeros = 30

// canonicalDecimal writes digits times a power of ten, with no needless zero or exponent.
func canonicalDecimal(sign, digits string, exponent int) string {
	digits = strings.TrimLeft(digits, "0")
	short := strings.TrimRight(digits, "0")
	exponent += len(digits) - len(short)
	switch point := len(short) + exponent; {
	case short == "":
		return "0"
	case exponent >= 0 && exponent <= mostZeros:
		return sign + short + strings.Repeat("0", exponent)
	case exponent < 0 && point > 0:
		return sign + short[:point] + "." + short[point:]
	case exponent < 0 && point > -mostZeros:
		return sign + "0." + strings.Repeat("0", -point) + short
	}
	return sign + short + "e" + strconv.Itoa(exponent)
}

var characterNames = map[string]rune{
	"newline": '\n', "return": '\r', "space": ' ', "tab": '\t', "formfeed": '\f', "backspace": '\b',
}

// canonicalCharacter writes a character that is given by its name or its number as itself.
func canonicalCharacter(token string) string {
	name := token[1:]
	if r, ok := characterNames[name]; ok {
		return `\` + string(r)
	}
	base := 0
	switch {
	case len(name) == len("u0000") && name[0] == 'u':
		base = 16
	case len(name) > 1 && name[0] == 'o':
		base = 8
	default:
		return token
	}
	n, err := strconv.ParseUint(name[1:], base, 16)
	if err != nil || utf16.IsSurrogate(rune(n)) {
		return token
	}
	return `\` + string(rune(n))
}

// instant is RFC 3339, of which Clojure lets all but the year be left out.
var instant = regexp.MustCompile(
	`^"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:T(\d\d)(?::(\d\d)(?::(\d\d)(\.\d+)?)?)?)?)?)?(Z|[-+]\d\d:\d\d)?"$`)

// canonicalTagged returns the canonical form of the string that follows a tag.
func canonicalTagged(tag, quoted string) string {
	if tag == "#uuid" {
		return strings.ToLower(quoted)
	}
	if tag != "#inst" {
		return quoted
	}
	parts := instant.FindStringSubmatch(strings.ToUpper(quoted))
	if parts == nil {
		return quoted
	}
	t, err := time.Parse(time.RFC3339, fmt.Sprintf("%s-%s-%sT%s:%s:%s%s%s",
		parts[1], cmp.Or(parts[2], "01"), cmp.Or(parts[3], "01"),
		cmp.Or(parts[4], "00"), cmp.Or(parts[5], "00"), cmp.Or(parts[6], "00"), parts[7], cmp.Or(parts[8], "Z")))
	if err != nil {
		return quoted
	}
	return strconv.Quote(t.UTC().Format(time.RFC3339Nano))
}
