package historyfile

import (
	"bytes"
	"regexp"
)

// A log is messages, each of which starts with a line that has a level near its start and
// may go on for lines. Among those lines are the whole test and its results, which quote
// events. An event itself ends the first line of a message, or in history.txt has a line
// to itself.
//
// To skip a damaged event could hide a violation, so whatever looks like one in such a
// place is taken for one.
var (
	messageStart = regexp.MustCompile(`\A.{0,48}\b(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\b`)
	// loggedEvent has the start of the process as one of its groups.
	loggedEvent = regexp.MustCompile(`\bjepsen\.(?:util|print)\b(?::\s|[\s-])*(\d+\s+\S+\s+:|[\d:]\S*\s*\S*\z|\z)` +
		`|(\S+)\s+:(?:invoke|ok|fail|info)\s+:`)
	bareEvent = regexp.MustCompile(`\A(?:\d+|:\S+)\s+:`)
	// eventAfterError is a bare event where a line might also continue a message.
	eventAfterError = regexp.MustCompile(`\A(?:\d+\s+:[^\s,]+\s+:|[\w:-]+\s+:(?:invoke|ok|fail|info)\s+:)`)
	anotherEvent    = regexp.MustCompile(`(?:\A|\d\s+):(?:invoke|ok|fail|info)\s+:`)
	// colour matches what a console adds to a log, or as its group a string, which is to stay as it is.
	colour = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|\x1b\[[\d;]*m`)
)

// startOfRun is what Jepsen logs just before the first event of a test.
const startOfRun = "Relative time begins now"

// A logScanner tells the events of a log from its other lines.
type logScanner struct {
	events    int
	nextRun   int   // the line at which another test starts, or zero
	inMessage bool  // the next line may continue a message, or an event's error
	hasLogger bool  // an event has come as a message, so a bare line is only a quotation
	preamble  error // a line before the first event that is neither that nor a message
}

// scanLog visits events that each take a line: the process, the type, :f and the value,
// and perhaps an error, separated by white space.
func scanLog(data []byte, first int, visit func(*event) error) error {
	var s logScanner
	p, e, number := newParser(nil, first, false), new(event), first-1
	for raw := range bytes.Lines(data) {
		number++
		if bytes.IndexByte(raw, '\x1b') >= 0 {
			raw = colour.ReplaceAll(raw, []byte("$1"))
		}
		line := bytes.TrimSpace(raw)
		if len(line) == 0 {
			continue
		}
		start := s.eventStart(line)
		if start < 0 {
			if err := s.skip(raw, number); err != nil {
				return err
			}
			continue
		}
		if s.nextRun > 0 {
			return errorAt(s.nextRun, "a second test starts here; give each test a file of its own")
		}
		// Before a log may come whatever started Jepsen, but history.txt has only events.
		if s.events == 0 && start == 0 && s.preamble != nil {
			return s.preamble
		}
		p.restart(line[start:], number)
		if err := p.loggedEvent(e, number); err != nil {
			return err
		}
		if err := visit(e); err != nil {
			return err
		}
		s.events++
		s.hasLogger = s.hasLogger || start > 0
		s.inMessage = p.more()
	}
	switch {
	case s.events > 0:
		return nil
	case s.preamble != nil && !s.inMessage:
		return s.preamble
	}
	return errorAt(number, `the log has no events such as "0 :invoke :read nil"`)
}

// eventStart returns where the event on a line starts, or -1.
func (s *logScanner) eventStart(line []byte) int {
	start := tabbedEventStart(line)
	if start > 0 || start == 0 && !s.hasLogger {
		return start
	}
	namesLogger := bytes.Contains(line, []byte("jepsen.")) && anotherEvent.Match(line)
	if s.inMessage && !namesLogger && !messageStart.Match(line) {
		if !s.hasLogger && eventAfterError.Match(line) && !bytes.HasPrefix(line, []byte(":type")) {
			return 0
		}
		return -1
	}
	if bareEvent.Match(line) {
		return 0
	}
	at := loggedEvent.FindSubmatchIndex(line)
	if at == nil || at[4] >= 0 && bytes.HasSuffix(line[at[4]:at[5]], []byte(":type")) { // a printed map
		return -1
	}
	return max(at[2], at[4])
}

// tabbedEventStart is a short cut for an event as Jepsen writes it, with tabs between its fields.
func tabbedEventStart(line []byte) int {
	before, after, _ := bytes.Cut(line, []byte("\t:"))
	if len(before) == 0 || !isDigit(before[len(before)-1]) {
		return -1
	}
	switch kind, _, _ := bytes.Cut(after, []byte("\t")); string(kind) {
	case "invoke", "ok", "fail", "info":
		start := len(before)
		for start > 0 && before[start-1] != ' ' && before[start-1] != '\t' {
			start--
		}
		return start
	}
	return -1
}

// skip passes over a line that is no event, if it has a place in a log.
func (s *logScanner) skip(raw []byte, number int) error {
	line := bytes.TrimSpace(raw)
	if s.events > 0 && bytes.HasSuffix(line, []byte(startOfRun)) {
		s.nextRun = number
	}
	switch {
	case s.inMessage:
		return nil
	case messageStart.Match(line):
		if raw[len(raw)-1] != '\n' && s.events > 0 {
			return errorAt(number, "the log ends in the middle of a line")
		}
		s.inMessage = true
		return nil
	}
	err := errorAt(number, `expected an event such as "0 :invoke :read nil", but found %s`, excerpt(line))
	if s.events > 0 {
		return err
	}
	if s.preamble == nil {
		s.preamble = err
	}
	return nil
}

// loggedEvent reads the fields of an event from its line.
func (p *parser) loggedEvent(e *event, line int) (err error) {
	*e = event{line: line, index: absent, time: absent}
	for _, field := range [...]*Value{&e.process, &e.kind, &e.f, &e.value} {
		if !p.more() {
			return errorAt(line, "an event needs a process, a type, a function and a value, but this is %s",
				excerpt(p.text))
		}
		*field, err = p.value()
		if err != nil || e.process == ":nemesis" { // whose values are free text
			return err
		}
	}
	if p.more() && anotherEvent.Match(p.text[p.at:]) {
		return errorAt(line, "the line has more than one event")
	}
	e.flaw = p.flaw
	return nil
}
