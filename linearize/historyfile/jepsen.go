package historyfile

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/linearize"
)

// An Invocation is the input of a call in a Jepsen history. The output of the
// call is the :value of its completion, or zero if that has none.
type Invocation struct {
	F     string // the name of :f
	Key   Value  // :key, or zero
	Value Value  // :value, or zero
}

var (
	startOfJSON = regexp.MustCompile(`\A\s*(?:\[\s*)?\{\s*"`)
	startOfEDN  = regexp.MustCompile(`\A(?:[\s,]|;[^\r\n]*)*(?:\z|[{#]|[\[(](?:[\s,]|;[^\r\n]*)*(?:\z|[{#\])]))`)
)

// ParseJepsen reads a Jepsen history: EDN maps or JSON objects, on their own or in
// one list, or the lines of history.txt or of a log.
//
// The place of an event in the file is its time, unless :index puts the events in
// another order. A call that ends in :fail had no effect, and is left out. One that
// ends in :info, or never ends, timed out. What the nemesis does is skipped.
func ParseJepsen(data []byte) (*File[Invocation, Value], error) {
	data, err := content(data)
	if err != nil {
		return nil, err
	}
	var scan scanner[event] = scanLog
	switch {
	case startOfJSON.Match(data):
		scan = scanJSON
	case startOfEDN.Match(data):
		scan = scanEDN
	}
	if bytes.HasPrefix(data, []byte("{")) { // so the events are not in a list
		scan = inChunks(scan)
	}

	// The events are nearly always in order, so they are paired as they are read. If they
	// do not pair up, that is a fault only once they have turned out to be in order.
	events := max(bytes.Count(data, []byte("\n")), bytes.Count(data, []byte("{")))
	p := newPairing(newFile[Invocation, Value](data, events/2+1))
	var unpaired error
	lastIndex, inOrder := int64(absent), true
	err = scan(data, 1, func(e *event) error {
		if e.index != absent && !e.isNemesis() {
			inOrder, lastIndex = inOrder && e.index >= lastIndex, e.index
		}
		if unpaired == nil {
			unpaired = p.add(e)
		}
		return nil
	})
	if !inOrder && err == nil {
		p = newPairing(&File[Invocation, Value]{History: p.file.History[:0], Lines: p.file.Lines[:0]})
		err = scanByIndex(data, scan, p.add)
	} else if inOrder && unpaired != nil {
		err = unpaired
	}
	if err != nil {
		return nil, err
	}
	return p.finish(), nil
}

// scanByIndex visits the events of the clients in the order of their indexes.
func scanByIndex(data []byte, scan scanner[event], visit func(*event) error) error {
	const unknownOrder = "the file is not in the order of :index, and %s, so the order of its events is not known"
	var events []event
	err := scan(data, 1, func(e *event) error {
		if e.isNemesis() {
			return visit(e)
		}
		if e.index == absent {
			return errorAt(e.line, unknownOrder, "this event has none")
		}
		events = append(events, *e)
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.index, b.index) })
	for i := 1; i < len(events); i++ {
		if events[i].index == events[i-1].index {
			return errorAt(events[i].line, unknownOrder, "this event has the same one as an earlier event")
		}
	}
	for i := range events {
		if err := visit(&events[i]); err != nil {
			return err
		}
	}
	return nil
}

// A pairing makes calls of events.
type pairing struct {
	file      *File[Invocation, Value]
	clock     int64
	lastEnd   int64 // the latest :time at which a call has ended
	failures  int
	processes map[Value]*process
	// oneProcess means that no event has a :process, as in the examples of Elle.
	oneProcess bool
	named      int // how many processes have names, and not numbers
}

type process struct {
	client int
	call   int // the one that is in flight, or idle
}

const (
	idle = -1
	// failed takes the place of the line of a call that ended in :fail.
	failed = -1
)

func newPairing(f *File[Invocation, Value]) *pairing {
	return &pairing{file: f, lastEnd: absent, processes: make(map[Value]*process)}
}

func (p *pairing) add(e *event) error {
	if e.isNemesis() {
		p.file.Skipped++
		return nil
	}
	if e.f == "" && strings.HasPrefix(string(e.value), "[[") {
		e.f = ":txn" // which Elle's histories may leave out
	}
	if p.clock == 0 {
		p.oneProcess = e.process == ""
	}
	if p.oneProcess && e.process == "" {
		e.process = "0"
	} else if p.oneProcess {
		return errorAt(e.line, "the event has a :process, but the first has none")
	}
	switch {
	case e.process == "":
		return errorAt(e.line, "the event has no :process")
	case e.kind == "":
		return errorAt(e.line, "the event has no :type")
	case e.f == "":
		return errorAt(e.line, "the event has no :f")
	}
	p.clock++
	switch kind := keyword(e.kind); kind {
	case "invoke":
		return p.start(e)
	case "ok", "fail", "info":
		return p.end(e, kind)
	}
	return errorAt(e.line, "the type %s is none of :invoke, :ok, :fail and :info", excerpt(e.kind))
}

func (p *pairing) start(e *event) error {
	f, caller := p.file, p.process(e.process)
	if caller.call != idle {
		return errorAt(e.line, "process %s starts a call before its call on line %d has ended",
			excerpt(e.process), f.Lines[caller.call])
	}
	if e.time != absent && e.time < p.lastEnd {
		f.EarlyStarts = append(f.EarlyStarts, p.clock)
	}
	caller.call = len(f.History)
	f.Lines = append(f.Lines, e.line)
	f.History = append(f.History, linearize.Call[Invocation, Value]{
		Client: caller.client, Input: Invocation{keyword(e.f), e.key, e.value}, Start: p.clock, TimedOut: true,
	})
	return e.flaw
}

func (p *pairing) end(e *event, kind string) error {
	f, caller := p.file, p.processes[e.process]
	if caller == nil || caller.call == idle {
		if kind == "info" { // a note
			f.Skipped++
			return nil
		}
		return errorAt(e.line, "process %s ends a call that it never started", excerpt(e.process))
	}
	call, line := &f.History[caller.call], &f.Lines[caller.call]
	caller.call = idle
	switch {
	case call.Input.F != keyword(e.f):
		return errorAt(e.line, "process %s ends %s, but on line %d it started %s",
			excerpt(e.process), excerpt(keyword(e.f)), *line, excerpt(call.Input.F))
	case e.key != "" && e.key != call.Input.Key:
		return errorAt(e.line, "process %s ends a call with the :key %s, which it did not start with on line %d",
			excerpt(e.process), excerpt(e.key), *line)
	case kind == "info":
		return nil
	}
	call.Output, call.End, call.TimedOut = e.value, p.clock, false
	if kind == "fail" {
		p.failures++
		*line = failed
		return nil
	}
	*line, p.lastEnd = e.line, max(p.lastEnd, e.time)
	return e.flaw
}

func (p *pairing) process(name Value) *process {
	if known := p.processes[name]; known != nil {
		return known
	}
	number, ok := name.Int()
	if !ok {
		number = int64(p.named)
		p.named++
	}
	p.processes[name] = &process{client: int(number), call: idle}
	return p.processes[name]
}

// finish moves the calls that failed out of the history.
func (p *pairing) finish() *File[Invocation, Value] {
	f := p.file
	if p.failures == 0 {
		return f
	}
	f.Failed = make(linearize.History[Invocation, Value], 0, p.failures)
	kept := 0
	for i, line := range f.Lines {
		if line == failed {
			f.Failed = append(f.Failed, f.History[i])
			continue
		}
		f.History[kept], f.Lines[kept] = f.History[i], line
		kept++
	}
	f.History, f.Lines = f.History[:kept], f.Lines[:kept]
	return f
}
