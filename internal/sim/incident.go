package sim

// This file describes faults and messages for the report of a traced execution.

import (
	"fmt"
	"strings"

	"github.com/unravel-go/unravel/internal/sim/network"
)

// An IncidentKind says what an [Incident] is.
type IncidentKind uint8

// The kinds of incident.
const (
	FaultBegins IncidentKind = iota
	FaultEnds
	// ClientMessage is between a node and the test, and NodeMessage between two nodes.
	ClientMessage
	NodeMessage
)

// An Incident is something that happened to a node or on the network.
type Incident struct {
	Kind IncidentKind
	// Position is among the events, and At is the virtual time.
	Position int
	At       int64
	// Node is the one that it is about, or "".
	Node string
	Text string
	// Quote is the first line of its message, if that is text.
	Quote string
	// Stack is where a goroutine stood that a fault stopped.
	Stack Stack
	// Span numbers a fault that lasts, from 1. Its beginning and its end have the same.
	Span int
}

// circumstances say how things stood as a fault began. They are empty unless the execution is traced.
type circumstances struct {
	node        *Node
	stack       Stack
	text, quote string
}

func (r *Run) circumstances(m *network.Message) circumstances {
	if !r.config.Trace {
		return circumstances{}
	}
	c := circumstances{node: r.current.node}
	if m == nil {
		if !r.current.ours {
			c.stack = r.stack(r.current)
		}
		return c
	}
	c.text, c.quote = ", just before "+r.describeMessage(m), firstLine(m.Data)
	if m.Sent {
		c.text = ", just after " + r.describeMessage(m)
	}
	return c
}

func (r *Run) note(kind IncidentKind, where circumstances, n *Node, text string) {
	if !r.config.Trace {
		return
	}
	incident := Incident{
		Kind: kind, Position: r.Position(), At: r.Now(), Text: text, Quote: where.quote, Stack: where.stack,
	}
	if n != nil {
		incident.Node = n.name
	}
	r.Incidents = append(r.Incidents, incident)
}

// noteLasting notes the beginning of a fault that lasts, and returns the function that notes its end.
func (r *Run) noteLasting(where circumstances, n *Node, text string) (noteEnd func(text string)) {
	span := len(r.Incidents) + 1
	note := func(kind IncidentKind, where circumstances, text string) {
		r.note(kind, where, n, text)
		if r.config.Trace {
			r.Incidents[len(r.Incidents)-1].Span = span
		}
	}
	note(FaultBegins, where, text)
	return func(text string) { note(FaultEnds, circumstances{}, text) }
}

// noteMessage notes one that has been sent. Those between nodes are many, so only the first are kept.
func (r *Run) noteMessage(m *network.Message) {
	const manyIncidents = 2000
	where := circumstances{quote: firstLine(m.Data)}
	switch to := r.hostNames(1 << m.To); {
	case m.From == m.To:
	case m.From == 0:
		r.note(ClientMessage, where, r.nodeNumbered(m.To), "the test sends it "+sizeOf(m))
	case m.To == 0:
		r.note(ClientMessage, where, r.nodeNumbered(m.From), "sends the test "+sizeOf(m))
	case len(r.Incidents) < manyIncidents:
		r.note(NodeMessage, where, r.nodeNumbered(m.From), "sends "+to+" "+sizeOf(m))
	}
}

func sizeOf(m *network.Message) string {
	if len(m.Data) == 1 {
		return "1 byte"
	}
	return fmt.Sprintf("%d bytes", len(m.Data))
}

func (r *Run) describeMessage(m *network.Message) string {
	what, size := "a message", sizeOf(m)
	switch {
	case m.Datagram:
		what = "a datagram"
	case m.Answer:
		what = "an answer"
	}
	if m.From == m.To {
		return what + " of " + size
	}
	return fmt.Sprintf("%s of %s from %s to %s", what, size, r.hostNames(1<<m.From), r.hostNames(1<<m.To))
}

func (r *Run) describeHarm(f Fault, m *network.Message) string {
	message := r.describeMessage(m)
	switch {
	case f.Kind == Reset && m.Sent:
		return "the connection is reset just after " + message
	case f.Kind == Reset && f.Split:
		return "the connection is reset halfway through " + message
	case f.Kind == Reset:
		return "the connection is reset, which loses " + message
	case f.Lose:
		return message + " is lost"
	case f.Double:
		return fmt.Sprintf("%s arrives again after %v", message, f.Length)
	case f.Split:
		return fmt.Sprintf("the second half of %s is %v late", message, f.Length)
	}
	return fmt.Sprintf("%s is %v late", message, f.Length)
}

func (r *Run) hostNames(hosts network.HostSet) string {
	var names []string
	for _, n := range r.cluster.nodes {
		if hosts.Has(n.number) {
			names = append(names, n.name)
		}
	}
	if hosts.Has(0) {
		names = append(names, "the test")
	}
	if len(names) == 1 {
		return names[0]
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// firstLine returns the start of a message, or "" if that is not text.
func firstLine(data []byte) string {
	const most = 60
	line, _, _ := strings.Cut(string(data[:min(len(data), most)]), "\n")
	line = strings.TrimSuffix(line, "\r")
	if strings.ContainsFunc(line, func(c rune) bool { return c < ' ' || c > '~' }) {
		return ""
	}
	return line
}
