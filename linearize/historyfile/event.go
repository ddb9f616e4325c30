package historyfile

import "strings"

// An event is the start or the end of a call in a Jepsen history.
type event struct {
	line                         int
	process, kind, f, key, value Value
	index, time                  int64 // or absent
	// flaw is why the value or the key has no one meaning. See parser.flaw.
	flaw error
}

// absent is the index or time of an event that has none. Jepsen itself writes it so.
const absent = -1

// event reads an event in EDN or JSON into e.
func (p *parser) event(e *event) (err error) {
	p.more()
	*e, p.flaw = event{line: p.line(), index: absent, time: absent}, nil
	if p.json {
		err = p.jsonEvent(e)
	} else {
		err = p.ednEvent(e)
	}
	e.flaw = p.flaw
	return err
}

// eventField reads the value of the field of that name.
func (p *parser) eventField(e *event, name []byte) (err error) {
	var field *Value
	switch string(name) {
	case "process":
		field = &e.process
	case "type":
		field = &e.kind
	case "f":
		field = &e.f
	case "key":
		field = &e.key
	case "value":
		field = &e.value
	case "index":
		return p.eventNumber(&e.index, name)
	case "time":
		return p.eventNumber(&e.time, name)
	default:
		return p.skipValue()
	}
	if *field != "" {
		return p.errorf("the event has :%s twice", name)
	}
	*field, err = p.value()
	return err
}

func (p *parser) eventNumber(field *int64, name []byte) error {
	if *field != absent {
		return p.errorf("the event has :%s twice", name)
	}
	n, ok, err := p.integer()
	if ok && n >= 0 {
		*field = n
	}
	return err
}

// keyword returns the name of a keyword, which in JSON is a string with or without the colon.
func keyword(v Value) string { return strings.TrimPrefix(v.Name(), ":") }

// isNemesis reports whether an event is that of the process that makes faults.
func (e *event) isNemesis() bool {
	return e.process != "" && !isDigit(e.process[0]) && keyword(e.process) == "nemesis"
}
