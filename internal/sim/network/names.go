package network

import (
	"os"
	"strings"
)

// canonical returns a name in lower case, without the dot of the root.
func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// within reports whether a canonical name is a top-level domain, or lies under it.
func within(name, domain string) bool { return name == domain || strings.HasSuffix(name, "."+domain) }

// hostname returns the name of the real machine, which the simulated host goes by.
func hostname() string {
	name, err := os.Hostname()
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
	case name == hostname():
		return [][16]byte{currentHost().ip()}
	}
	return nil
}

func (simulator) Names(address [16]byte) []string {
	mute()
	defer unmute()
	switch ip(address) {
	case loopback4(), loopback6():
		return []string{"localhost"}
	case currentHost().ip():
		return []string{hostname()}
	}
	return nil
}

func (simulator) Unresolved(name string) {
	mute()
	defer unmute()
	// No real name server knows these domains either (RFC 6761).
	if name := canonical(name); !within(name, "invalid") && !within(name, "test") && !within(name, "example") {
		remember(port{}, "looked up "+name+", a name outside the simulation")
	}
}
