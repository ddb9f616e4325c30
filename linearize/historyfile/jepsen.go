package historyfile

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/unravel-go/unravel/linearize"
)

// An Invocation is the input of a call in a Jepsen history. The output of the
// call is the :value of its completion, or zero if that has none.
type Invocation struct {
	F     string // the name of :f
	Key   Value  // :key, or zero
	Value Value  // :value, or zero
}

var startOfEDN = regexp.MustCompile(`\A(?:[\s,]|;[^\r\n]*)*(?:\z|[{#]|[\[(](?:[\s,]|;[^\r\n]*)*(?:\z|[{#\])]))`)

// ParseJepsen reads a Jepsen history: EDN maps, on their own or in one list, or
// the lines of history.txt or of a log.
//
// The place of an event in the file is its time. A call that ends in :fail had
// no effect, and is left out. One that ends in :info, or never ends, timed
// out. What the nemesis does is skipped.
func ParseJepsen(data []byte) (*File[Invocation, Value], error) {
	data, err := content(data)
	if err != nil {
		return nil, err
	}
	j := jepsen{File: newFile[Invocation, Value](data, ":invoke"), open: make(map[Value]int), clients: make(map[Value]int)}
	read := j.readLog
	if startOfEDN.Match(data) {
		read = j.readEDN
	}
	if err := read(data); err != nil {
		return nil, err
	}

	// Compact the history in place.
	f := &File[Invocation, Value]{History: j.History[:0], Lines: j.Lines[:0], Failed: slices.Grow(j.Failed, j.failures)}
	for i, line := range j.Lines {
		if line != failed {
			f.History, f.Lines = append(f.History, j.History[i]), append(f.Lines, line)
		} else {
			f.Failed = append(f.Failed, j.History[i])
		}
	}
	return f, nil
}

// failed takes the place of the line of a call that ended in :fail.
const failed = -1

// An event is the start or the end of a call.
type event struct {
	line                         int
	process, kind, f, key, value Value
}

// A jepsen pairs events into calls.
type jepsen struct {
	*File[Invocation, Value]
	clock    int64
	failures int
	open     map[Value]int // the call that each process has in flight
	clients  map[Value]int // numbers for the processes that have names
}

func (j *jepsen) add(e event) error {
	switch {
	case e.process == "":
		return errorAt(e.line, "the event has no :process")
	case e.process.Name() == "nemesis":
		return nil
	case e.kind == "":
		return errorAt(e.line, "the event has no :type")
	case e.f == "":
		return errorAt(e.line, "the event has no :f")
	}
	j.clock++
	i, inFlight := j.open[e.process]
	switch kind := e.kind.Name(); {
	case kind == "invoke" && inFlight:
		return errorAt(e.line, "process %s starts a call before its call on line %d has ended", excerpt(e.process), j.Lines[i])
	case kind == "invoke":
		j.open[e.process] = len(j.History)
		j.Lines = append(j.Lines, e.line)
		j.History = append(j.History, linearize.Call[Invocation, Value]{
			Client: j.client(e.process), Input: Invocation{e.f.Name(), e.key, e.value}, Start: j.clock, TimedOut: true,
		})
		return nil
	case kind != "ok" && kind != "fail" && kind != "info":
		return errorAt(e.line, "the type %s is none of :invoke, :ok, :fail and :info", excerpt(e.kind))
	case !inFlight && kind == "info": // a note
		return nil
	case !inFlight:
		return errorAt(e.line, "process %s ends a call that it never started", excerpt(e.process))
	case j.History[i].Input.F != e.f.Name():
		return errorAt(e.line, "process %s ends %s, but on line %d it started %s",
			excerpt(e.process), excerpt(e.f.Name()), j.Lines[i], excerpt(j.History[i].Input.F))
	case e.key != "" && e.key != j.History[i].Input.Key:
		return errorAt(e.line, "process %s ends a call with the :key %s, which it did not start with on line %d",
			excerpt(e.process), excerpt(e.key), j.Lines[i])
	case kind != "info":
		c := &j.History[i]
		c.Output, c.End, c.TimedOut, j.Lines[i] = e.value, j.clock, false, e.line
		if kind == "fail" {
			j.failures, j.Lines[i] = j.failures+1, failed
		}
	}
	delete(j.open, e.process)
	return nil
}

func (j *jepsen) client(process Value) int {
	if n, ok := process.Int(); ok {
		return int(n)
	}
	if _, ok := j.clients[process]; !ok {
		j.clients[process] = len(j.clients)
	}
	return j.clients[process]
}

func (j *jepsen) readEDN(data []byte) error {
	p := &parser{text: data, interned: make(map[string]Value)}
	closing := ""
	if p.more(); p.skip("[") {
		closing = "]"
	} else if p.skip("(") {
		closing = ")"
	}
	err := p.each(closing, "the list of events", func() error {
		e, err := p.event()
		if err != nil {
			return err
		}
		return j.add(e)
	})
	if err == nil && p.more() {
		return p.errorf("unexpected %s after the list of events", excerpt(p.text[p.at:]))
	}
	return err
}

// event reads a map, which may have the tag of a record.
func (p *parser) event() (event, error) {
	e := event{line: p.line()}
	if p.text[p.at] == '#' && len(p.token()) == 1 {
		p.at--
	}
	if p.more(); !p.skip("{") {
		found, _, _ := bytes.Cut(p.text[p.at:], []byte("\n"))
		return e, p.errorf("expected a map with :process, :type and :f, but found %s", excerpt(found))
	}
	err := p.entries(func(key, value Value) error {
		var field *Value
		switch key {
		case ":process":
			field = &e.process
		case ":type":
			field = &e.kind
		case ":f":
			field = &e.f
		case ":key":
			field = &e.key
		case ":value":
			field = &e.value
		default:
			return nil
		}
		if *field != "" {
			return p.errorf("the event has %s twice", key)
		}
		*field = value
		return nil
	})
	return e, err
}
