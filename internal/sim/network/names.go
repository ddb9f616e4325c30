package network

import (
	"os"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// canonical returns a name in lower case, without the dot of the root.
func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// within reports whether a canonical name is a top-level domain, or lies under it.
func within(name, domain string) bool { return name == domain || strings.HasSuffix(name, "."+domain) }

// namePort stands for a name in a note, which goes when a node takes that name.
func namePort(name string) port { return port{kind: -1, name: name} }

// hostname returns the name of the real machine, which the test's own host goes by.
func hostname() string {
	link := hook.Runtime
	lineage := &link.State(link.Self()).Lineage
	node := lineage.Node
	lineage.Node = 0 // or package os would give the node's
	name, err := os.Hostname()
	lineage.Node = node
	if err != nil {
		return "localhost"
	}
	return canonical(name)
}

func (simulator) HostIP() [16]byte { return currentHost().ip() }

func (simulator) Lookup(name string) [][16]byte {
	mute()
	defer unmute()
	switch name := canonical(name); {
	case within(name, "localhost"):
		return [][16]byte{loopback4(), loopback6()}
	case nodeNamed(name) != nil:
		return [][16]byte{nodeNamed(name).ip()}
	case name == hostname():
		return [][16]byte{localhost.ip()}
	}
	return nil
}

func (simulator) Names(address [16]byte) []string {
	mute()
	defer unmute()
	switch ip(address) {
	case loopback4(), loopback6():
		return []string{"localhost"}
	case localhost.ip():
		return []string{hostname()}
	}
	if h := hostAt(address); h != nil {
		return []string{h.name}
	}
	return nil
}

func (simulator) Unresolved(name string) {
	mute()
	defer unmute()
	// No real name server knows these domains either (RFC 6761).
	if name := canonical(name); !within(name, "invalid") && !within(name, "test") && !within(name, "example") {
		remember(namePort(name), "looked up "+name+", a name outside the simulation")
	}
}
