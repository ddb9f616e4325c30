package network

// This file shows messages to whatever injects faults, and does them the harm that it asks for.

import "time"

// A Message is one write of TCP or UDP from one host to another. In an execution with no nodes, any is.
type Message struct {
	// From and To are the numbers of hosts, and Port is that of the server among them.
	From, To, Port int
	// Answer says that it is the server's.
	Answer   bool
	Datagram bool
	Data     []byte
	// Sent says that it has just been sent. Otherwise it is about to be.
	Sent bool

	socket *socket
}

// Watch is called, muted, before and after each message is sent, if it is set. It may give up the turn.
var Watch func(m Message)

// A Harm is done to a message that is about to be sent.
type Harm struct {
	Delay time.Duration
	// Split lets the first half of a stream's bytes arrive unharmed.
	Split bool
	// Lose drops a datagram, or resets a connection in place of sending. Double sends a datagram
	// at once, and again after the delay.
	Lose, Double bool
}

// Harm does harm to the message. Once that has been sent, all that can be done is to reset its connection.
func (m Message) Harm(h Harm) {
	if s := m.socket; !m.Sent {
		s.harm = h
	} else if h.Lose && s.peer != nil {
		s.sever()
	}
}

func (s *socket) takeHarm() Harm {
	h := s.harm
	s.harm = Harm{}
	return h
}

// announce shows what s sends to a port of a host to [Watch].
func (s *socket) announce(data []byte, to *host, toPort int, sent bool) {
	if Watch == nil || s.unix() || len(data) == 0 || to == s.host && len(nodes) > 0 {
		return
	}
	Watch(Message{
		From: s.host.number, To: to.number, Port: min(s.local.port, toPort), Answer: s.local.port < toPort,
		Datagram: !s.tcp(), Data: data, Sent: sent, socket: s,
	})
}

func (s *socket) announceToPeer(data []byte, sent bool) {
	if s.peer != nil && !s.closed && !s.writing.shut {
		s.announce(data, s.peer.host, s.remote.port, sent)
	}
}

// postBytes sends bytes to the peer.
func (s *socket) postBytes(data []byte) {
	harm := s.takeHarm()
	if half := len(data) / 2; harm.Split && half > 0 {
		s.post(packet{to: s.peer, data: data[:half]}, 0)
		data = data[half:]
	}
	switch {
	case s.peer == nil: // the first half was answered with a reset
	case harm.Lose:
		s.sever()
	default:
		s.post(packet{to: s.peer, data: data}, int64(harm.Delay))
	}
}

// postDatagram sends a datagram of UDP from an address of s.
func (s *socket) postDatagram(data []byte, source address, to *socket, harm Harm) {
	p := packet{kind: datagramPacket, to: to, data: data, source: source}
	if harm.Double {
		s.post(p, 0)
	}
	if !harm.Lose {
		s.post(p, int64(harm.Delay))
	}
}
