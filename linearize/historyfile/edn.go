package historyfile

import (
	"bytes"
	"slices"
)

// This file reads EDN (https://github.com/edn-format/edn), and what else Clojure prints.

// endOfText is the closing bracket of elements that have none.
const endOfText = 0

// hasElement passes over what is to be discarded, and reports whether an element comes
// next. If not, it passes over the closing bracket.
func (p *parser) hasElement(closing byte, what string) (bool, error) {
	// This short cut is for a token, which most elements are.
	at := p.at
	for at < len(p.text) && classes[p.text[at]]&ednSpace != 0 {
		at++
	}
	p.at = at
	if at < len(p.text) && classes[p.text[at]] == plain && p.text[at] != '#' {
		return true, nil
	}
	for p.more() {
		if closing != endOfText && p.skip(closing) {
			return false, nil
		}
		if p.text[p.at] != '#' || !bytes.HasPrefix(p.text[p.at:], []byte("#_")) {
			return true, nil
		}
		if err := p.discard(); err != nil {
			return false, err
		}
	}
	if closing == endOfText {
		return false, nil
	}
	return false, p.truncated(what)
}

// discard reads #_ and the value after it.
func (p *parser) discard() error {
	kept, flaw := len(p.out), p.flaw
	p.at += len("#_")
	err := p.appendValue()
	p.out, p.flaw = p.out[:kept], flaw
	return err
}

// needValue checks that the key of a map, which has just been read, has a value.
func (p *parser) needValue(key []byte) error {
	found, err := p.hasElement('}', "a map")
	if err == nil && !found {
		return p.errorf("a map ends with the key %s and no value", excerpt(key))
	}
	return err
}

func (p *parser) appendEDNCompound() error {
	switch rest := p.text[p.at:]; {
	case p.skip('['):
		return p.appendList(']')
	case p.skip('('):
		return p.appendList(')')
	case p.skip('{'):
		return p.appendMap(nil)
	case bytes.HasPrefix(rest, []byte("#{")):
		p.at += len("#{")
		return p.appendSet()
	case bytes.HasPrefix(rest, []byte("#_")):
		if err := p.discard(); err != nil {
			return err
		}
		return p.appendValue()
	}
	return p.appendTagged(p.token())
}

func (p *parser) appendSet() error {
	p.out = append(p.out, "#{"...)
	for start, first := len(p.out), len(p.members); ; {
		if found, err := p.hasElement('}', "a set"); !found {
			p.closeMembers(first, "a set has the element %s twice")
			return err
		}
		p.separate(start)
		element := len(p.out)
		if err := p.appendValue(); err != nil {
			return err
		}
		p.members = append(p.members, member{element, len(p.out), len(p.out)})
	}
}

// appendMap reads the rest of a map. If it has a namespace, as in #:a{:b 1}, that is
// written into its keys, as in {:a/b 1}.
func (p *parser) appendMap(namespace []byte) error {
	p.out = append(p.out, '{')
	for start, first := len(p.out), len(p.members); ; {
		if found, err := p.hasElement('}', "a map"); !found {
			p.closeMembers(first, "a map has the key %s twice")
			return err
		}
		p.separate(start)
		key := len(p.out)
		if err := p.appendValue(); err != nil {
			return err
		}
		if namespace != nil {
			p.qualify(key, namespace)
		}
		keyEnd := len(p.out)
		if err := p.needValue(p.out[key:]); err != nil {
			return err
		}
		p.out = append(p.out, ' ')
		if err := p.appendValue(); err != nil {
			return err
		}
		p.members = append(p.members, member{key, keyEnd, len(p.out)})
	}
}

// qualify gives a namespace to the key at p.out[key:], if it is a keyword or a symbol that
// has none. The namespace _ says that a key is to have none.
func (p *parser) qualify(key int, namespace []byte) {
	switch text := p.out[key:]; {
	case text[0] == ':':
		key++
	case classes[text[0]]&delimiter != 0 || text[0] == '#' || isNumber(text):
		return
	case slices.Contains([]string{"nil", "true", "false"}, string(text)):
		return
	}
	if name := p.out[key:]; bytes.HasPrefix(name, []byte("_/")) {
		p.out = slices.Delete(p.out, key, key+len("_/"))
	} else if !bytes.Contains(name, []byte("/")) {
		p.out = slices.Insert(p.out, key, slices.Concat(namespace, []byte("/"))...)
	}
}

// appendTagged reads what follows a token that starts with #.
func (p *parser) appendTagged(tag []byte) error {
	if bytes.HasPrefix(tag, []byte("##")) || bytes.HasPrefix(tag, []byte("#'")) { // ##Inf, or a Clojure var
		p.out = appendAtom(p.out, tag)
		return nil
	}
	if namespace, ok := bytes.CutPrefix(tag, []byte("#:")); ok && p.more() && p.skip('{') {
		return p.appendMap(appendAtom([]byte{}, namespace))
	}
	p.out = appendAtom(p.out, tag)
	start := len(p.out)
	if err := p.appendValue(); err != nil {
		return err
	}
	// No space may part a tag from its value, since spaces part the elements of a list.
	switch p.out[start] {
	case '"':
		p.out = append(p.out[:start], canonicalTagged(string(tag), string(p.out[start:]))...)
	case '[', '{':
	default:
		p.out = append(slices.Insert(p.out, start, '('), ')')
	}
	return nil
}

// ednEvent reads a map, which may have the tag of a record.
func (p *parser) ednEvent(e *event) error {
	if p.text[p.at] == '#' && len(p.token()) == 1 {
		p.at--
	}
	if !p.more() || !p.skip('{') {
		return p.errorf("expected a map with :process, :type and :f, but found %s", p.rest())
	}
	for {
		if found, err := p.hasElement('}', "a map"); !found {
			return err
		}
		start := p.at
		if p.text[start] == ':' {
			p.token()
		} else if err := p.skipValue(); err != nil {
			return err
		}
		key := p.text[start:p.at]
		if err := p.needValue(key); err != nil {
			return err
		}
		if key[0] != ':' {
			key = key[:1] // which leaves no name
		}
		if err := p.eventField(e, key[1:]); err != nil {
			return err
		}
	}
}

// scanEDN visits events that stand on their own, or in one list.
func scanEDN(data []byte, line int, visit func(*event) error) error {
	p := newParser(data, line, false)
	closing := byte(endOfText)
	switch {
	case p.more() && p.skip('['):
		closing = ']'
	case p.skip('('):
		closing = ')'
	}
	for e := new(event); ; {
		found, err := p.hasElement(closing, "the list of events")
		if err == nil && !found && p.more() {
			return p.errorf("unexpected %s after the list of events", p.rest())
		}
		if !found {
			return err
		}
		if err := p.event(e); err != nil {
			return err
		}
		if err := visit(e); err != nil {
			return err
		}
	}
}
