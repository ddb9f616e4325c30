package historyfile

import (
	"bytes"
	"regexp"
)

var (
	// An event stands alone on its line, as in history.txt, or ends a line of
	// a log.
	bareEvent = regexp.MustCompile(`\A(?:\d+|:\S+)\s+:`)
	// To skip a damaged event could hide a violation, so whatever looks like
	// one, or follows the name of their logger as one would, is taken for one.
	loggedEvent = regexp.MustCompile(`\bjepsen\.(?:util|print)\b(?::\s|[\s-])*([\d:]|\z)|(\S+)\s+:(?:invoke|ok|fail|info)\s+:`)
	anEvent     = regexp.MustCompile(`(?:\A|\d\s+):(?:invoke|ok|fail|info)\s+:`)
	// Any other message has a level near its start, and may go on for lines.
	logMessage = regexp.MustCompile(`\A.{0,48}\b(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\b`)
)

// eventStart returns where the event on a line starts, or -1.
func eventStart(line []byte) int {
	// Nearly every line has tabs between its fields, which is quicker to see.
	if before, after, _ := bytes.Cut(line, []byte("\t:")); len(before) > 0 && isDigit(before[len(before)-1]) {
		if kind, _, _ := bytes.Cut(after, []byte("\t:")); string(kind) == "invoke" || string(kind) == "ok" {
			return bytes.LastIndexAny(before, " \t") + 1
		}
	}
	if bareEvent.Match(line) {
		return 0
	}
	if at := loggedEvent.FindSubmatchIndex(line); at != nil {
		return max(at[2], at[4])
	}
	return -1
}

// readLog reads events that each take a line: the process, the type, :f and
// the value, and perhaps an error, separated by white space.
func (j *jepsen) readLog(data []byte) error {
	p := &parser{interned: make(map[string]Value)}
	number, events, inMessage := 0, 0, false
	for raw := range bytes.Lines(data) {
		number++
		line := bytes.TrimSpace(raw)
		start := eventStart(line)
		switch {
		case start >= 0:
		case len(line) == 0:
			continue
		case !inMessage && !logMessage.Match(line):
			return errorAt(number, "expected an event such as \"0 :invoke :read nil\", but found %s", excerpt(line))
		case raw[len(raw)-1] != '\n' && !inMessage && events > 0:
			return errorAt(number, "the log ends in the middle of a line")
		default:
			inMessage = true
			continue
		}

		*p = parser{text: line[start:], lines: number - 1, interned: p.interned}
		e := event{line: number}
		for _, field := range []*Value{&e.process, &e.kind, &e.f, &e.value} {
			if !p.more() {
				return errorAt(number, "an event needs a process, a type, a function and a value, but this is %s", excerpt(line[start:]))
			}
			var err error
			if *field, err = p.value(); err != nil {
				return err
			}
			if e.process == ":nemesis" { // whose values are free text
				break
			}
		}
		if p.more() && e.process != ":nemesis" && anEvent.Match(p.text[p.at:]) {
			return errorAt(number, "the line has more than one event")
		}
		if err := j.add(e); err != nil {
			return err
		}
		events++
		inMessage = p.more() // an error, which may go on for lines
	}
	if events == 0 {
		return errorAt(number, "the log has no events such as \"0 :invoke :read nil\"")
	}
	return nil
}
