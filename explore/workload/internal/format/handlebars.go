package format

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxBlocks = 100 // the deepest nesting

// A part of a template is a literal, a *placeholder or a *block.
type part interface{ isPart() }

type literal string

type placeholder struct {
	source string // as written, braces included
	helper string // "", "json" or "sql"
	path   []string
}

// A block renders body if its path is truthy, or for each item of it.
type block struct {
	each            bool
	path            []string
	body, otherwise []part
}

func (literal) isPart()      {}
func (*placeholder) isPart() {}
func (*block) isPart()       {}

var (
	tagPattern = regexp.MustCompile(`(?s)^\{\{(~?)(?:(!--.*?--|!.*?)|\{([^{}]*)\}|([^{}]*?))(~?)\}\}`)
	// A call is a path, after a helper or not.
	callPattern = regexp.MustCompile(`^(?:(\w+)\s+)?(@?` + segment + `(?:\.` + segment + `)*)$`)
	segments    = regexp.MustCompile(`@?` + segment)
)

const segment = `(?:\[[^\]]*\]|[\pL\pN_$:?-]+)`

// A token is a tag and the literal text before it. The last has no tag.
type token struct {
	before       string
	source, body string
}

// lex splits source into tokens and applies Handlebars' rules for white space.
func lex(source string) ([]token, error) {
	var tokens []token
	var text strings.Builder
	for at := 0; ; {
		before, _, found := strings.Cut(source[at:], "{{")
		if !found {
			return append(tokens, token{before: text.String() + before}), nil
		}
		start := at + len(before)
		before, escaped := strings.CutSuffix(before, `\`)
		text.WriteString(before)
		if escaped && !strings.HasSuffix(before, `\`) {
			text.WriteString("{{")
			at = start + 2
			continue
		}
		m := tagPattern.FindStringSubmatch(source[start:])
		if m == nil {
			return nil, fmt.Errorf("the tag at %.20q is not closed", source[start:])
		}
		t := token{text.String(), m[0], strings.TrimSpace(m[2] + m[3] + m[4])}
		text.Reset()
		at = start + len(m[0])

		// A tag that prints nothing and stands alone takes its line with it.
		left := strings.TrimRight(source[:start], " \t")
		right := strings.TrimLeft(source[at:], " \t\r")
		silent := strings.IndexAny(t.body, "#/!") == 0 || t.body == "else" || strings.HasPrefix(t.body, "else ")
		if silent && (left == "" || strings.HasSuffix(left, "\n")) && (right == "" || right[0] == '\n') {
			t.before = strings.TrimRight(t.before, " \t")
			at = len(source) - len(strings.TrimPrefix(right, "\n"))
		}
		if m[1] == "~" {
			t.before = strings.TrimRight(t.before, " \t\r\n")
		}
		if m[5] == "~" {
			at = len(source) - len(strings.TrimLeft(source[at:], " \t\r\n"))
		}
		tokens = append(tokens, t)
	}
}

func parse(source string) ([]part, error) {
	tokens, err := lex(source)
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	parts, end, err := p.parts()
	if err == nil && end.source != "" {
		err = fmt.Errorf("%s is outside any block", end.source)
	}
	return parts, err
}

type parser struct {
	tokens       []token
	depth, loops int
}

// parts parses up to an else, a closing tag or the end, and returns that too.
func (p *parser) parts() (parts []part, end token, err error) {
	for {
		t := p.tokens[0]
		p.tokens = p.tokens[1:]
		parts = append(parts, literal(t.before))
		var next part
		switch {
		case t.source == "", t.body == "else", strings.HasPrefix(t.body, "else "), strings.HasPrefix(t.body, "/"):
			return parts, t, nil
		case strings.HasPrefix(t.body, "!"):
			continue
		case strings.HasPrefix(t.body, "#"):
			next, err = p.block(t, t.body[1:], "")
		default:
			h := &placeholder{source: t.source}
			h.helper, h.path, err = p.call(t, t.body, "", "json", "sql")
			next = h
		}
		if err != nil {
			return nil, t, err
		}
		parts = append(parts, next)
	}
}

// block parses what follows the tag open. After an "else if", closer names the
// block that began the chain.
func (p *parser) block(open token, call, closer string) (*block, error) {
	helper, path, err := p.call(open, call, "if", "unless", "each")
	if err != nil {
		return nil, err
	}
	p.depth++
	if p.depth > maxBlocks {
		return nil, fmt.Errorf("blocks nest more than %d deep", maxBlocks)
	}
	if closer == "" {
		closer = helper
	}
	b := &block{each: helper == "each", path: path}
	loops := p.loops
	if b.each {
		p.loops++
	}
	var end token
	b.body, end, err = p.parts()
	p.loops = loops
	chained, isChain := strings.CutPrefix(end.body, "else ")
	switch {
	case err != nil:
	case isChain:
		var next *block
		next, err = p.block(end, chained, closer)
		b.otherwise = []part{next}
	case end.body == "else":
		b.otherwise, end, err = p.parts()
	}
	if err == nil && !isChain && end.body != "/"+closer {
		err = fmt.Errorf("%s has no matching {{/%s}}", open.source, closer)
	}
	if helper == "unless" {
		b.body, b.otherwise = b.otherwise, b.body
	}
	p.depth--
	return b, err
}

func (p *parser) call(t token, text string, helpers ...string) (helper string, path []string, err error) {
	m := callPattern.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil || !slices.Contains(helpers, m[1]) {
		return "", nil, errors.New(t.source +
			" is not supported: use {{a.b}}, {{json a}}, {{sql a}}, #if, #unless or #each")
	}
	for _, name := range segments.FindAllString(m[2], -1) {
		path = append(path, strings.TrimSuffix(strings.TrimPrefix(name, "["), "]"))
	}
	switch root := path[0]; {
	case p.loops > 0 && (root[:min(len(root), 1)] != "@" || slices.Contains(loopVariables, root)):
	case !slices.Contains([]string{"id", "effect", "timestamp", "data", "this", "@root"}, root):
		return "", nil, fmt.Errorf("%s: unknown name %q; an input has id, effect.key, timestamp and data",
			t.source, root)
	}
	return m[1], path, nil
}
