package gen

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	extraRepeats = 100 // how many repeats *, + and {n,} may add
	maxGroups    = 100 // the deepest nesting
)

var (
	groupOpening = regexp.MustCompile(`^\((?:\?P?<\w+>|\?([imsU-]*)([:)]))?`)
	quantifier   = regexp.MustCompile(`^(?:([*+?])|\{ *(\d*) *(, *(\d*) *)?\})\??`)
	// An atom is a bracketed class, an escape or one character.
	atom = regexp.MustCompile(`^(?s:\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|` +
		`\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)|.)`)
)

// ParsePattern parses a regular expression in Go's syntax.
//
// Only the atoms go to regexp/syntax. Given a whole expression, it refuses
// counts above 1,000, and it factors GET|POST|PUT into GET|P(OST|UT), which
// would make GET as likely as the other two together.
func ParsePattern(source string) (Pattern, error) {
	p := patternParser{rest: source, atoms: map[string]Pattern{}}
	pattern, err := p.group("", 0)
	if err == nil && p.rest != "" {
		err = errors.New("unexpected )")
	}
	return pattern, err
}

type patternParser struct {
	rest  string
	atoms map[string]Pattern
}

// group parses up to a closing parenthesis or the end. Flags holds the flag
// groups in force, such as "(?i)".
func (p *patternParser) group(flags string, depth int) (Pattern, error) {
	if depth > maxGroups {
		return nil, fmt.Errorf("groups nest more than %d deep", maxGroups)
	}
	var options alternatives
	var parts sequence
	for p.rest != "" && p.rest[0] != ')' {
		if p.skip("|") {
			options, parts = append(options, parts), nil
			continue
		}
		var part Pattern
		var err error
		if open := groupOpening.FindStringSubmatch(p.rest); open == nil {
			part, err = p.atom(flags)
		} else {
			p.skip(open[0])
			inner := flags
			if open[1] != "" {
				inner += "(?" + open[1] + ")"
			}
			if open[2] == ")" {
				flags = inner
				continue
			}
			if strings.HasPrefix(p.rest, "?") {
				return nil, errors.New("look-around and other (?…) groups are not supported")
			}
			part, err = p.group(inner, depth+1)
			if err == nil && !p.skip(")") {
				err = errors.New("missing closing )")
			}
		}
		if err == nil {
			part, err = p.repeated(part)
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if options == nil {
		return parts, nil
	}
	return append(options, parts), nil
}

func (p *patternParser) skip(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *patternParser) atom(flags string) (Pattern, error) {
	if q := p.quantifier(); q != nil {
		return nil, fmt.Errorf("%s has nothing to repeat", q[0])
	}
	text := atom.FindString(p.rest)
	p.skip(text)
	if known, ok := p.atoms[flags+text]; ok {
		return known, nil
	}
	re, err := syntax.Parse(flags+text, syntax.Perl)
	if bad := (*syntax.Error)(nil); errors.As(err, &bad) {
		return nil, fmt.Errorf("%s: %s", bad.Code, bad.Expr)
	}
	var ranges []rune
	switch re.Op {
	case syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText:
		return sequence{}, nil
	case syntax.OpLiteral:
		r := re.Rune[0]
		ranges = []rune{r, r}
		for f := unicode.SimpleFold(r); f != r && re.Flags&syntax.FoldCase != 0; f = unicode.SimpleFold(f) {
			ranges = append(ranges, f, f)
		}
		slices.Sort(ranges)
	case syntax.OpCharClass, syntax.OpNoMatch:
		ranges = re.Rune
	case syntax.OpAnyCharNotNL:
		ranges = []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
	case syntax.OpAnyChar:
		ranges = []rune{0, unicode.MaxRune}
	default:
		return nil, fmt.Errorf("%s is not supported", text)
	}
	c := newClass(ranges)
	if c.count == 0 {
		return nil, fmt.Errorf("%s matches no character", text)
	}
	p.atoms[flags+text] = c
	return c, nil
}

// quantifier returns the submatches of the quantifier that comes next, if any.
func (p *patternParser) quantifier() []string {
	q := quantifier.FindStringSubmatch(p.rest)
	if q == nil || q[1]+q[2]+q[4] == "" { // {} and {,} are text
		return nil
	}
	return q
}

// repeated applies the quantifier that comes next, if any, to body.
func (p *patternParser) repeated(body Pattern) (Pattern, error) {
	q := p.quantifier()
	if q == nil {
		return body, nil
	}
	p.skip(q[0])
	count := func(digits string) int {
		n, _ := strconv.ParseInt("0"+digits, 10, 31) // saturates; the limit on size refuses it later
		return int(n)
	}
	lo, hi := count(q[2]), count(q[4])
	switch {
	case q[1] == "?":
		hi = 1
	case q[1] == "+":
		lo, hi = 1, 1+extraRepeats
	case q[1] == "" && q[3] == "":
		hi = lo
	case q[4] == "":
		hi = lo + extraRepeats
	}
	if lo > hi {
		return nil, fmt.Errorf("%s counts backwards", q[0])
	}
	return &repetition{body, lo, hi}, nil
}
