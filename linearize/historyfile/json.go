package historyfile

import (
	"bytes"
	"encoding/json"
)

// This file reads JSON. Package encoding/json would take most of the time of a check. It
// also lets the last of two equal keys win, and reads each unpaired surrogate as U+FFFD,
// either of which can make a wrong result look right.

// hasJSONElement reports whether another element of an array or an object comes next,
// and passes over the comma before it or else over the closing bracket.
func (p *parser) hasJSONElement(closing byte, first bool) (bool, error) {
	switch {
	case !p.more() && closing == ']':
		return false, p.truncated("an array")
	case p.at == len(p.text):
		return false, p.truncated("an object")
	case p.skip(closing):
		return false, nil
	case first || p.skip(','):
		return true, nil
	}
	return false, p.errorf("expected ',' or %q, but found %s", closing, p.rest())
}

// appendJSONKey reads the name of a member, and the colon after it.
func (p *parser) appendJSONKey() error {
	if p.more() && p.text[p.at] != '"' {
		return p.errorf("expected a name in quotes, but found %s", p.rest())
	}
	if err := p.appendValue(); err != nil {
		return err
	}
	if !p.more() {
		return p.truncated("an object")
	}
	if !p.skip(':') {
		return p.errorf("expected ':', but found %s", p.rest())
	}
	return nil
}

// jsonMembers reads the rest of an object, and has a function read the value of each member.
func (p *parser) jsonMembers(read func(name []byte) error) error {
	for first := true; ; first = false {
		if found, err := p.hasJSONElement('}', first); !found {
			return err
		}
		name := p.plainJSONKey()
		if name == nil {
			p.out = p.out[:0]
			if err := p.appendJSONKey(); err != nil {
				return err
			}
			name = bytes.Clone(p.out[1 : len(p.out)-1])
		}
		if err := read(name); err != nil {
			return err
		}
	}
}

// plainJSONKey is a short cut for a name with no escape, and with the colon straight after
// it. For any other it reads nothing, and returns nil.
func (p *parser) plainJSONKey() []byte {
	if !p.more() || p.text[p.at] != '"' {
		return nil
	}
	text, start := p.text, p.at+1
	end := start
	for end < len(text) && classes[text[end]] == plain && text[end] != '\\' {
		end++
	}
	if end+1 >= len(text) || text[end] != '"' || text[end+1] != ':' {
		return nil
	}
	p.at = end + len(`":`)
	return text[start:end]
}

func (p *parser) appendJSONCompound() error {
	if p.skip('[') {
		return p.appendList(']')
	}
	if !p.skip('{') {
		return p.errorf("unexpected %q", p.text[p.at])
	}
	p.out = append(p.out, '{')
	for start, first := len(p.out), len(p.members); ; {
		if found, err := p.hasJSONElement('}', len(p.out) == start); !found {
			p.closeMembers(first, "an object has the member %s twice")
			return err
		}
		p.separate(start)
		key := len(p.out)
		if err := p.appendJSONKey(); err != nil {
			return err
		}
		keyEnd := len(p.out)
		p.out = append(p.out, ' ')
		if err := p.appendValue(); err != nil {
			return err
		}
		p.members = append(p.members, member{key, keyEnd, len(p.out)})
	}
}

func (p *parser) appendJSONToken() error {
	switch token := p.token(); {
	case string(token) == "null":
		p.out = append(p.out, Nil...)
	case isPlainInteger(token) || string(token) == "true" || string(token) == "false":
		p.out = append(p.out, token...)
	case json.Valid(token):
		p.out = appendAtom(p.out, token)
	case p.at == len(p.text) && p.depth > 0:
		return p.truncated("a value")
	default:
		return p.errorf("%s is not a value in JSON", excerpt(token))
	}
	return nil
}

func (p *parser) jsonEvent(e *event) error {
	if !p.more() {
		return p.truncated("an array")
	}
	if !p.skip('{') {
		return p.errorf(`expected an object with "process", "type" and "f", but found %s`, p.rest())
	}
	return p.jsonMembers(func(name []byte) error { return p.eventField(e, bytes.TrimPrefix(name, []byte(":"))) })
}

// scanJSON visits events that stand on their own, or in one array.
func scanJSON(data []byte, line int, visit func(*event) error) error {
	p, e := newParser(data, line, true), new(event)
	inArray := p.more() && p.skip('[')
	for first := true; inArray || p.more(); first = false {
		if inArray {
			found, err := p.hasJSONElement(']', first)
			if err == nil && !found && p.more() {
				return p.errorf("unexpected %s after the array of events", p.rest())
			}
			if !found {
				return err
			}
		}
		if err := p.event(e); err != nil {
			return err
		}
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}
