package network

import "bytes"

// An inbox holds what has been sent to a socket and not yet read.
type inbox struct {
	data bytes.Buffer
	// messages divides data, unless the socket is a stream.
	messages []message
}

type message struct {
	size int
	from address
}

func (b *inbox) empty() bool { return b.size() == 0 }

// size counts a byte for each message too, so that empty ones take room.
func (b *inbox) size() int { return b.data.Len() + len(b.messages) }

func (b *inbox) addBytes(p []byte) { b.data.Write(p) }

func (b *inbox) addMessage(p []byte, from address) {
	b.data.Write(p)
	b.messages = append(b.messages, message{len(p), from})
}

// takeBytes copies to p, and removes what it copied unless peek is set.
func (b *inbox) takeBytes(p []byte, peek bool) int {
	n := copy(p, b.data.Bytes())
	if !peek {
		b.data.Next(n)
	}
	return n
}

// takeMessage copies to p what fits of the first message, and removes all of it unless peek is set.
func (b *inbox) takeMessage(p []byte, peek bool) message {
	m := b.messages[0]
	copy(p, b.data.Bytes()[:m.size])
	if !peek {
		b.data.Next(m.size)
		b.messages = b.messages[1:]
	}
	return m
}
