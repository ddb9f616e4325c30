package network

// This file carries packets from one socket to another. They arrive at once, unless a fault is in their way.

import (
	"bytes"
	"slices"
)

// A HostSet has a bit for each host's number.
type HostSet uint64

// Has reports whether a host is in the set.
func (s HostSet) Has(host int) bool { return s>>host&1 != 0 }

// A Cut stops what the hosts of From send to those of To, and unless it is OneWay their answers too.
type Cut struct {
	From, To HostSet
	OneWay   bool
}

func (c Cut) stops(from, to int) bool {
	return c.From.Has(from) && c.To.Has(to) || !c.OneWay && c.From.Has(to) && c.To.Has(from)
}

var cuts []Cut

// Partition makes a cut. TCP holds on to what is sent across it, and datagrams are lost.
func Partition(c Cut) { cuts = append(cuts, c) }

// Heal undoes one call of Partition. What it held up is then due for [Deliver].
func Heal(c Cut) {
	at := slices.Index(cuts, c)
	cuts = slices.Delete(cuts, at, at+1)
}

// reaches reports whether what h sends gets to another host.
func (h *host) reaches(to *host) bool {
	for _, c := range cuts {
		if h != to && c.stops(h.number, to.number) {
			return false
		}
	}
	return true
}

type packetKind uint8

const (
	bytesPacket packetKind = iota
	finishPacket
	resetPacket
	datagramPacket
)

type packet struct {
	kind     packetKind
	from, to *socket
	data     []byte
	// source is the address that a datagram comes from.
	source address
	due    int64
}

// inTransit has the packets that have yet to arrive, in the order that they were sent.
var inTransit []packet

// An outbox counts what one end of a connection has in transit.
type outbox struct {
	packets, bytes int
	// due is that of the last packet, which later ones may not overtake.
	due int64
}

// post sends a packet, which takes so many nanoseconds at least.
func (s *socket) post(p packet, delay int64) {
	p.from = s
	inOrder := p.kind == datagramPacket || s.sent.packets == 0
	if delay == 0 && inOrder && s.host.reaches(p.to.host) {
		p.arrive()
		return
	}
	p.data, p.due = bytes.Clone(p.data), now()+delay
	if p.kind != datagramPacket {
		p.due = max(p.due, s.sent.due)
		s.sent = outbox{packets: s.sent.packets + 1, bytes: s.sent.bytes + len(p.data), due: p.due}
	}
	inTransit = append(inTransit, p)
}

func (p *packet) arrive() {
	to := p.to
	switch {
	case p.kind == datagramPacket:
		if !to.gone && to.inbox.size() < to.options.receiveBuffer {
			to.deliver(p.data, p.source)
		}
	case p.kind == bytesPacket:
		to.arrive(p.data, p.from)
	case to.peer == nil: // it has been reset already
	case p.kind == finishPacket:
		to.finish()
	default:
		to.reset()
	}
}

func (p *packet) canPass() bool { return p.from.host.reaches(p.to.host) }

// extract takes packets out of transit, and returns them.
func extract(wanted func(p *packet) bool) (taken []packet) {
	inTransit = slices.DeleteFunc(inTransit, func(p packet) bool {
		if !wanted(&p) {
			return false
		}
		taken = append(taken, p)
		return true
	})
	for _, p := range taken {
		if p.kind != datagramPacket {
			p.from.sent.packets--
			p.from.sent.bytes -= len(p.data)
		}
	}
	return taken
}

// Deliver lets the packets arrive that are due by a time and that no cut stops, and reports whether there were any.
func Deliver(by int64) bool {
	if len(inTransit) == 0 {
		return false
	}
	due := extract(func(p *packet) bool { return p.due <= by && p.canPass() })
	for _, p := range due {
		if p.from.sent.packets == 0 {
			p.from.sent.due = 0
		}
		p.arrive()
	}
	return len(due) > 0
}

// NextDelivery returns when Deliver will next have something to do, or 0.
func NextDelivery() (when int64) {
	for i := range inTransit {
		if p := &inTransit[i]; (when == 0 || p.due < when) && p.canPass() {
			when = p.due
		}
	}
	return when
}

// sever resets both ends of a connection, and loses what is on its way between them.
func (s *socket) sever() {
	peer := s.peer
	extract(func(p *packet) bool { return p.from == s || p.from == peer })
	if peer.peer != nil {
		peer.reset()
	}
	s.reset()
}

func forgetTransit() {
	clear(inTransit)
	inTransit, cuts = inTransit[:0], cuts[:0]
}
